/* Recognizes the libraries other than libc whose calls are counted, and attaches wrappers to them.
 *
 * libdarshan.so exports no wrapper of such a library. A library is redirected to the wrappers (see
 * redirect.h) only after its module has recognized the ABI. Calls to a stub, a translation layer or an
 * unknown version therefore never enter the runtime, and a weak reference to an absent library stays null. */
#ifndef DARSHAN_RUNTIME_INTERPOSE_LIBRARIES_H
#define DARSHAN_RUNTIME_INTERPOSE_LIBRARIES_H

#include "darshan-runtime/interpose/elf-object.h"

struct drt_library_recognizer {
    const char *marker;
    void (*recognize)(const struct drt_elf_object *object);
};

#ifdef DRT_STATIC

/* The linker chooses the static runtime's real functions, so this macro expands to a declaration without
 * effect. */
#define DRT_RECOGNIZE_BY_SONAME(...) struct drt_library

#else

/* Calls `recognize` for each new shared object that defines the symbol `marker`, before the constructors of
 * any new object run. `recognize` can be called again for the same object. It must not call into the object.
 */
#define DRT_RECOGNIZE_LIBRARY(marker, recognize) \
    static struct drt_library_recognizer recognizer_##recognize \
        __attribute__((section("drt_recognizers"), used, aligned(16))) = {marker, recognize}

/* Defines the recognizer of a library whose ABI follows from its soname, which is `soname_prefix`*.so.N with
 * N from `min_major` to `max_major`. The remaining arguments are the `prefixes` of drt_attach_library. */
#define DRT_RECOGNIZE_BY_SONAME(marker, soname_prefix, min_major, max_major, ...) \
    static void recognize_##marker(const struct drt_elf_object *object) \
    { \
        static struct drt_library library; \
        int major = drt_elf_get_major_version(object, soname_prefix); \
        if (major >= (min_major) && major <= (max_major)) \
            drt_attach_library(&library, object, (const char *const[]){__VA_ARGS__, NULL}); \
    } \
    DRT_RECOGNIZE_LIBRARY(#marker, recognize_##marker)

#endif

/* Identifies a library that has been redirected. It starts zero-initialized. */
struct drt_library {
    const Elf64_Sym *symbols;
    const char *function_name; /* one redirected function, which tells the library from a reloaded copy */
};

/* Returns whether `library` is `object`, and has not been unloaded since it was redirected. */
bool drt_is_same_library(const struct drt_library *library, const struct drt_elf_object *object);
/* Returns whether `library` has been redirected, and has not been unloaded since. */
bool drt_is_library_loaded(const struct drt_library *library);

/* Makes `object` the `library`, unless that is still loaded. For each name that starts with one of the
 * null-terminated `prefixes`, REAL(name) then calls the object's function, and the object's function leads to
 * the LAZY_WRAPPER of that name. Returns whether `object` was attached. */
bool drt_attach_library(struct drt_library *library, const struct drt_elf_object *object,
                        const char *const prefixes[]);

/* Runs the recognizers on the objects that drt_select_new_objects has selected. */
void drt_recognize_new_libraries(void);

#endif
