/* Reads the dynamic section of a loaded ELF object. The runtime uses this instead of dlsym, which allocates,
 * changes the result of dlerror, can be replaced by another tool, and is not in libc before glibc 2.34. */
#ifndef DARSHAN_RUNTIME_INTERPOSE_ELF_OBJECT_H
#define DARSHAN_RUNTIME_INTERPOSE_ELF_OBJECT_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The pointers are valid while the object stays loaded. */
struct drt_elf_object {
    size_t index;               /* its position in load order; the main program has index 0 */
    uintptr_t base, start, end; /* the load bias, and the address range of its segments */
    const char *path, *soname;  /* empty if there is none */
    const Elf64_Phdr *segments;
    size_t segment_count;
    const Elf64_Dyn *dynamic_entries;
    Elf64_Sym *symbols; /* null if the object has no dynamic symbols */
    const char *strings;
    const uint32_t *gnu_hash_table, *sysv_hash_table;
    const uint16_t *version_indices;
    const char *version_definitions, *version_requirements;
    /* The relocations of data, without the leading relative ones, and those of the procedure linkage table.
     */
    struct {
        const Elf64_Rela *entries;
        size_t count;
    } relocations[2];
};

void drt_elf_read_object(struct drt_elf_object *object, const struct dl_phdr_info *info, size_t index);

static inline bool drt_elf_contains_address(const struct drt_elf_object *object, const void *address)
{
    return (uintptr_t)address - object->start < object->end - object->start;
}

static inline void *drt_elf_get_symbol_address(const struct drt_elf_object *object, const Elf64_Sym *symbol)
{
    return (void *)(object->base + symbol->st_value);
}

uint32_t drt_elf_hash_name(const char *name);
/* Returns the global definition of `name` that a reference to `version` would bind to, or null. If `version`
 * is null, the default version is preferred. `hash` is drt_elf_hash_name(name). */
Elf64_Sym *drt_elf_find_hashed_symbol(const struct drt_elf_object *object, const char *name, uint32_t hash,
                                      const char *version);
/* Returns the address of the default version of the function or variable `name`, or null. */
void *drt_elf_find_address(const struct drt_elf_object *object, const char *name);

size_t drt_elf_count_symbols(const struct drt_elf_object *object);
/* Returns the version that `symbol` defines or requires, or null. */
const char *drt_elf_get_symbol_version(const struct drt_elf_object *object, const Elf64_Sym *symbol);
/* Returns the address to which the loader has bound the object's references to the variable `name`, or else
 * the object's own definition, or null. The two differ if the program has a copy relocation. */
void *drt_elf_find_variable(const struct drt_elf_object *object, const char *name);
bool drt_elf_imports_symbol(const struct drt_elf_object *object, const char *name);
bool drt_elf_needs_library(const struct drt_elf_object *object, const char *soname);
/* Returns whether the object is libc, or libpthread or librt, which have some of its functions before
 * glibc 2.34. */
bool drt_elf_is_glibc(const struct drt_elf_object *object);
bool drt_elf_is_libc(const struct drt_elf_object *object);

/* Returns N if the soname has the form PREFIX*.so.N*, and otherwise -1. Wheels and distributions insert text
 * after the prefix, as in liburing-1a2b3c4d.so.2.5. */
int drt_elf_get_major_version(const struct drt_elf_object *object, const char *prefix);

#endif
