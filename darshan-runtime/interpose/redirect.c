#include "darshan-runtime/interpose/redirect.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/interpose/loaded-objects.h"

#include <string.h>

/* The functions that the current redirection has changed. PnetCDF has the most, about 850. */
enum { MAX_CHANGES = 1024 };
static struct change {
    const char *name;
    void *original, *replacement; /* `replacement` is null for a hidden function */
} changes[MAX_CHANGES];
static size_t change_count;

/* Returns the segment of the type `type` that contains `address`, or null. */
static const Elf64_Phdr *find_segment(const struct drt_elf_object *object, Elf64_Word type,
                                      const void *address)
{
    for (const Elf64_Phdr *segment = object->segments; segment < object->segments + object->segment_count;
         segment++)
        if (segment->p_type == type &&
            (uintptr_t)address - (object->base + segment->p_vaddr) < segment->p_memsz)
            return segment;
    return NULL;
}

static uintptr_t round_down_to_page(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

static bool set_protection(uintptr_t start, uintptr_t end, int protection)
{
    start = round_down_to_page(start);
    return syscall(SYS_mprotect, start, end - start, protection) == 0;
}

/* The segment can contain code, so it stays executable throughout. */
static bool set_symbols_writable(const struct drt_elf_object *library, bool is_writable)
{
    const Elf64_Phdr *segment = find_segment(library, PT_LOAD, library->symbols);
    if (!segment || segment->p_flags & PF_W)
        return segment && !find_segment(library, PT_GNU_RELRO, library->symbols);
    return set_protection(
        (uintptr_t)library->symbols, (uintptr_t)(library->symbols + drt_elf_count_symbols(library)),
        PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) | (is_writable ? PROT_WRITE : 0));
}

bool drt_begin_redirection(const struct drt_elf_object *library)
{
    change_count = 0;
    return set_symbols_writable(library, true);
}

static bool add_change(const struct drt_elf_object *library, const Elf64_Sym *symbol, void *replacement)
{
    if (change_count == MAX_CHANGES)
        return false;
    changes[change_count++] = (struct change){library->strings + symbol->st_name,
                                              drt_elf_get_symbol_address(library, symbol), replacement};
    return true;
}

bool drt_redirect_function(const struct drt_elf_object *library, const char *name, void *replacement)
{
    Elf64_Sym *symbol = drt_elf_find_hashed_symbol(library, name, drt_elf_hash_name(name), NULL);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !add_change(library, symbol, replacement))
        return false;
    /* The loader adds the base address, with wraparound. */
    __atomic_store_n(&symbol->st_value, (uintptr_t)replacement - library->base, __ATOMIC_RELEASE);
    return true;
}

void drt_hide_function(const struct drt_elf_object *library, Elf64_Sym *symbol)
{
    if (add_change(library, symbol, NULL))
        symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
}

struct definition_query {
    const char *name, *version;
    size_t first_index; /* of the objects to search */
    void *address;
};

static bool find_definition(const struct drt_elf_object *object, void *context)
{
    struct definition_query *query = context;
    const Elf64_Sym *symbol =
        drt_elf_find_hashed_symbol(object, query->name, drt_elf_hash_name(query->name), query->version);
    if (symbol && object->index >= query->first_index)
        query->address = drt_elf_get_symbol_address(object, symbol);
    return query->address != NULL;
}

/* Returns the new target of a reference to `symbol` that is bound to `target`. */
static void *select_target(const struct drt_elf_object *object, const Elf64_Sym *symbol, void *target)
{
    const char *name = object->strings + symbol->st_name;
    for (const struct change *change = changes; change < changes + change_count; change++) {
        if (change->original != target || strcmp(change->name, name) != 0)
            continue;
        if (change->replacement)
            return change->replacement;
        struct definition_query query = {name, drt_elf_get_symbol_version(object, symbol)};
        drt_visit_objects(find_definition, &query);
        return query.address;
    }
    return target;
}

/* The loader has made the whole pages of the RELRO segment read-only. `relro_pages` is their range once this
 * function has made them writable. Returns false for an address in a read-only segment. */
static bool make_writable(const struct drt_elf_object *object, const void *address, uintptr_t relro_pages[2])
{
    const Elf64_Phdr *relro = find_segment(object, PT_GNU_RELRO, address);
    if (relro && !relro_pages[1]) {
        uintptr_t start = object->base + relro->p_vaddr, end = round_down_to_page(start + relro->p_memsz);
        if (!set_protection(start, end, PROT_READ | PROT_WRITE))
            return false;
        relro_pages[0] = start;
        relro_pages[1] = end;
    }
    const Elf64_Phdr *segment = find_segment(object, PT_LOAD, address);
    return segment && segment->p_flags & PF_W;
}

/* If the program's variable `symbol` is the copy of a hidden function, returns the library variable that the
 * loader would have copied otherwise. */
static const void *find_copy_source(const struct drt_elf_object *program, const Elf64_Sym *symbol)
{
    struct definition_query query = {program->strings + symbol->st_name,
                                     drt_elf_get_symbol_version(program, symbol), .first_index = 1};
    for (const struct change *change = changes; change < changes + change_count; change++)
        if (!change->replacement && !strcmp(change->name, query.name))
            drt_visit_objects(find_definition, &query);
    return query.address;
}

static void rebind_reference(const struct drt_elf_object *object, const Elf64_Rela *relocation,
                             const struct drt_elf_object *library, uintptr_t relro_pages[2])
{
    void **reference = (void **)(object->base + relocation->r_offset);
    const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
    if (!object->index && symbol->st_value == relocation->r_offset) { /* a copy relocation */
        const void *source = find_copy_source(object, symbol);
        if (source && make_writable(object, reference, relro_pages))
            memcpy(reference, source, symbol->st_size);
    } else if (relocation->r_offset % sizeof *reference == 0 &&
               drt_elf_contains_address(library, *reference)) {
        void *target = select_target(object, symbol, *reference);
        if (target != *reference && make_writable(object, reference, relro_pages))
            __atomic_store_n(reference, target, __ATOMIC_RELEASE);
    }
}

static bool rebind_references(const struct drt_elf_object *object, void *library)
{
    uintptr_t relro_pages[2] = {0};
    for (int table = 0; table < 2; table++)
        for (size_t i = 0; i < object->relocations[table].count; i++)
            if (ELF64_R_SYM(object->relocations[table].entries[i].r_info))
                rebind_reference(object, &object->relocations[table].entries[i], library, relro_pages);
    if (relro_pages[1])
        set_protection(relro_pages[0], relro_pages[1], PROT_READ);
    return false;
}

void drt_end_redirection(const struct drt_elf_object *library)
{
    set_symbols_writable(library, false);
    drt_visit_new_objects(rebind_references, (void *)library);
}
