/* The tables of the functions to which the shared library's wrappers forward calls. The names are arrays,
 * because a pointer would need a relocation at every process start. */
#ifndef DARSHAN_RUNTIME_INTERPOSE_SYMBOLS_H
#define DARSHAN_RUNTIME_INTERPOSE_SYMBOLS_H

#include "darshan-runtime/interpose/attributes.h"

#include <stdint.h>

/* A function of libc. */
struct drt_symbol {
    void *address;
    char name[24];
};
extern struct drt_symbol __start_drt_symbols[] HIDDEN, __stop_drt_symbols[] HIDDEN;

/* A function of another library. drt_attach_library sets its address. */
struct drt_lazy_symbol {
    void *address;
    char name[40];
};

/* The wrapper of a drt_lazy_symbol. DEFINE_LAZY_WRAPPER emits this layout in assembly. */
struct drt_lazy_wrapper {
    int32_t offset; /* from this structure to the wrapper's code */
    char name[44];
};

/* Sets each drt_symbol to the next definition after the runtime's that belongs to glibc or to an interposer.
 * Only the first call has an effect. */
void drt_resolve_libc_symbols(void);
/* Returns `*address`, which belongs to one of the tables. If the function does not exist, returns one that
 * sets errno to ENOSYS and returns -1. */
void *drt_resolve_symbol(void *const *address);
/* Returns the entry of `name`, or null. */
struct drt_symbol *drt_find_libc_symbol(const char *name);
/* Returns the first definition of `name` after the runtime's, or null. */
void *drt_find_symbol(const char *name);

#endif
