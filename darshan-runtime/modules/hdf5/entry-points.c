#include "darshan-runtime/modules/hdf5/entry-points.h"
#include "darshan-runtime/interpose/libraries.h"
#include "darshan-runtime/interpose/redirect.h"

struct drt_h5_library drt_h5_libraries[H5_MAX_LIBRARIES];

#ifdef DRT_STATIC

/* The references are weak, because a build of HDF5 lacks some of the symbols. */
#define DECLARE_QUERY(type, name, parameters, reason) extern type name parameters __attribute__((weak));
#define DECLARE_VARIABLE(name) extern char name[] __attribute__((weak));
#define GET_QUERY(type, name, parameters, reason) .name = name,
#define GET_VARIABLE(name) .name = name,
H5_QUERIES(DECLARE_QUERY)
H5_VARIABLES(DECLARE_VARIABLE)

/* This runs before the program's constructors, and so before any thread can call HDF5. */
__attribute__((constructor(101))) static void init_linked_library(void)
{
    drt_h5_init_library(drt_h5_libraries,
                        &(struct drt_h5_symbols){H5_QUERIES(GET_QUERY) H5_VARIABLES(GET_VARIABLE)});
}

#else

__thread unsigned drt_h5_called_index;

extern const struct drt_h5_wrapper __start_drt_h5_wrappers[] HIDDEN, __stop_drt_h5_wrappers[] HIDDEN;
_Static_assert(sizeof(struct drt_h5_wrapper) == 64, "H5_DEFINE_WRAPPER emits entries of 64 bytes");

static struct drt_library redirected_libraries[H5_MAX_LIBRARIES];

static void redirect_library(const struct drt_elf_object *object, unsigned index)
{
    if (!drt_begin_redirection(object))
        return;
    redirected_libraries[index] = (struct drt_library){object->symbols};
    for (const struct drt_h5_wrapper *wrapper = __start_drt_h5_wrappers; wrapper < __stop_drt_h5_wrappers;
         wrapper++) {
        void **real_functions = (void **)((char *)wrapper + wrapper->real_functions_offset);
        real_functions[index] = drt_elf_find_address(object, wrapper->name);
        if (drt_redirect_function(object, wrapper->name,
                                  (char *)wrapper + wrapper->entry_point_offsets[index]))
            redirected_libraries[index].function_name = wrapper->name;
    }
    drt_end_redirection(object);
}

#define FIND_QUERY(type, name, parameters, reason) .name = drt_elf_find_address(object, #name),
#define FIND_VARIABLE(name) .name = drt_elf_find_variable(object, #name),

/* The index of a library that has been unloaded is used again. */
static void recognize_hdf5(const struct drt_elf_object *object)
{
    for (unsigned index = 0; index < H5_MAX_LIBRARIES; index++)
        if (drt_is_same_library(&redirected_libraries[index], object))
            return;
    unsigned index = 0;
    while (index < H5_MAX_LIBRARIES && drt_is_library_loaded(&redirected_libraries[index]))
        index++;
    struct drt_h5_symbols symbols = {H5_QUERIES(FIND_QUERY) H5_VARIABLES(FIND_VARIABLE)};
    /* The version is that of the library's own string, even if the loader binds the name to another one. */
    symbols.H5_lib_vers_info_g = drt_elf_find_address(object, "H5_lib_vers_info_g");
    if (index < H5_MAX_LIBRARIES && drt_h5_init_library(&drt_h5_libraries[index], &symbols))
        redirect_library(object, index);
}
DRT_RECOGNIZE_LIBRARY("H5_lib_vers_info_g", recognize_hdf5);

#endif
