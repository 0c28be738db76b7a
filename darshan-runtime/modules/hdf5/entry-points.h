/* Connects the wrappers to the HDF5 libraries of a process.
 *
 *     H5_DEFINE_WRAPPER(type, name, parameters, arguments) { ... }    defines a wrapper
 *     H5_DECLARE_OPTIONAL(name)    marks a wrapped function that some HDF5 builds lack
 *     drt_h5_get_called_index()    the index in drt_h5_libraries of the library that was called
 *     H5_REAL(index, name)         that library's own definition
 *
 * In the shared runtime, each wrapper has one entry point for each library, and the library's symbol is
 * redirected to it. The dynamic loader thus decides which library a caller reaches. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_ENTRY_POINTS_H
#define DARSHAN_RUNTIME_MODULES_HDF5_ENTRY_POINTS_H

#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/hdf5/library.h"

#ifdef DRT_STATIC

enum { H5_MAX_LIBRARIES = 1 };

#define H5_DEFINE_WRAPPER(type, name, parameters, arguments) \
    DECLARE_LAZY_REAL(type, name, parameters); \
    DEFINE_WRAPPER(type, name, parameters)
/* A weak reference extracts no member from libhdf5.a. That is sufficient, because each optional function is
 * in the same object file as a function that this module requires. */
#define H5_DECLARE_OPTIONAL(name) extern __typeof__(drt_real_##name) drt_real_##name __attribute__((weak))
#define H5_REAL(index, name) drt_real_##name

ALWAYS_INLINE unsigned drt_h5_get_called_index(void)
{
    return 0;
}

#else

enum { H5_MAX_LIBRARIES = 6 };

/* H5_DEFINE_WRAPPER emits this layout in assembly, because addresses would need relocations at every process
 * start. The offsets are relative to the structure. */
struct drt_h5_wrapper {
    int32_t real_functions_offset; /* to an array with one address for each library */
    int32_t entry_point_offsets[H5_MAX_LIBRARIES];
    char name[36];
};

/* An entry point stores its library's index here and jumps to the wrapper, which resets the variable. The
 * entry point of the first library is the wrapper itself. */
extern __thread unsigned drt_h5_called_index HIDDEN __attribute__((tls_model("initial-exec")));

ALWAYS_INLINE unsigned drt_h5_get_called_index(void)
{
    unsigned index = drt_h5_called_index;
    drt_h5_called_index = 0;
    return index;
}

#define H5_FOR_EACH_LATER_INDEX(X, ...) \
    X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(5, __VA_ARGS__)
#define H5_DEFINE_ENTRY_POINT(index, type, name, parameters, arguments) \
    HIDDEN __attribute__((used, cold)) type drt_enter_##index##_##name parameters; \
    type drt_enter_##index##_##name parameters \
    { \
        drt_h5_called_index = index; \
        return drt_wrap_##name arguments; \
    }
#define H5_ENTRY_POINT_OFFSET(index, name) ".long drt_enter_" #index "_" #name " - 0b;"
// clang-format off
#define H5_DEFINE_WRAPPER(type, name, parameters, arguments) \
    typedef type drt_type_##name parameters; \
    HIDDEN __attribute__((used)) void *drt_real_functions_##name[H5_MAX_LIBRARIES]; \
    HIDDEN __attribute__((used, noinline)) type drt_wrap_##name parameters; \
    H5_FOR_EACH_LATER_INDEX(H5_DEFINE_ENTRY_POINT, type, name, parameters, arguments) \
    __asm__(".pushsection drt_h5_wrappers, \"a\"; .balign 64;" \
            "0: .long drt_real_functions_" #name " - 0b; .long drt_wrap_" #name " - 0b;" \
            H5_FOR_EACH_LATER_INDEX(H5_ENTRY_POINT_OFFSET, name) \
            ".asciz \"" #name "\"; .org 0b + 64; .popsection"); \
    type drt_wrap_##name parameters
// clang-format on
/* A function that a library lacks is not redirected, so this expands to a declaration without effect. */
#define H5_DECLARE_OPTIONAL(name) struct drt_h5_library
#define H5_REAL(index, name) ((drt_type_##name *)drt_real_functions_##name[index])

#endif

extern struct drt_h5_library drt_h5_libraries[H5_MAX_LIBRARIES] HIDDEN;

#endif
