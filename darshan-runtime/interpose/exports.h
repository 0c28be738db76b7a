/* The libc functions that libdarshan.so exports, and the other objects that define the same names. Such an
 * object is either an interposer, whose function has libc's prototype, or has a namesake: an unrelated
 * function, such as the getline(char *, int) of older C programs. */
#ifndef DARSHAN_RUNTIME_INTERPOSE_EXPORTS_H
#define DARSHAN_RUNTIME_INTERPOSE_EXPORTS_H

#include "darshan-runtime/interpose/elf-object.h"

struct drt_export {
    Elf64_Sym *symbol;
    const char *name;
    uint32_t hash;
};

/* Returns the exports, followed by an entry whose `name` is null. Hidden ones are included. */
const struct drt_export *drt_get_exports(void);

/* Returns the definition of the name of `export` in `object`, or null. */
static inline Elf64_Sym *drt_find_export(const struct drt_elf_object *object, const struct drt_export *export)
{
    return drt_elf_find_hashed_symbol(object, export->name, export->hash, NULL);
}

/* Returns how many of the exported names `object` interposes: 0 unless it is known to be an interposer. */
size_t drt_count_interposed_functions(const struct drt_elf_object *object);

#endif
