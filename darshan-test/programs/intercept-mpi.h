/* Interposes a function between the profiler and the MPI library. An exported definition would be above the
 * profiler, so the library's own symbol is redirected before the profiler examines it. The caller must be a
 * constructor of a library that is linked with -nostartfiles and -z initfirst, and with elf-object.c,
 * loaded-objects.c and redirect.c of darshan-runtime/interpose. */
#ifndef DARSHAN_TEST_PROGRAMS_INTERCEPT_MPI_H
#define DARSHAN_TEST_PROGRAMS_INTERCEPT_MPI_H

#include "darshan-runtime/interpose/loaded-objects.h"
#include "darshan-runtime/interpose/redirect.h"

static inline bool copy_mpi_library(const struct drt_elf_object *object, void *copy)
{
    *(struct drt_elf_object *)copy = *object;
    return drt_elf_find_address(object, "PMPI_Comm_rank") != NULL;
}

/* Returns the MPI library's own function `name`. */
static inline void *intercept_mpi_function(const char *name, void *replacement)
{
    struct drt_elf_object library;
    if (!drt_visit_objects(copy_mpi_library, &library) || !drt_begin_redirection(&library))
        __builtin_trap();
    void *original = drt_elf_find_address(&library, name);
    drt_redirect_function(&library, name, replacement);
    drt_end_redirection(&library);
    return original;
}

#endif
