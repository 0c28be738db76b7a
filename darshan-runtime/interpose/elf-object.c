#include "darshan-runtime/interpose/elf-object.h"

#include <string.h>

enum { HIDDEN_VERSION = 0x8000 };

/* glibc adds the load bias to the addresses in a dynamic section only if the section is writable. */
static void *get_entry_address(const struct drt_elf_object *object, const Elf64_Dyn *entry)
{
    return (void *)(entry->d_un.d_ptr < object->base ? object->base + entry->d_un.d_ptr : entry->d_un.d_ptr);
}

static void read_dynamic_section(struct drt_elf_object *object)
{
    size_t soname_offset = 0, relative_count = 0;
    for (const Elf64_Dyn *entry = object->dynamic_entries; entry->d_tag != DT_NULL; entry++) {
        void *address = get_entry_address(object, entry);
        size_t value = entry->d_un.d_val;
        // clang-format off
        switch (entry->d_tag) {
        case DT_SYMTAB:    object->symbols = address; break;
        case DT_STRTAB:    object->strings = address; break;
        case DT_GNU_HASH:  object->gnu_hash_table = address; break;
        case DT_HASH:      object->sysv_hash_table = address; break;
        case DT_VERSYM:    object->version_indices = address; break;
        case DT_VERDEF:    object->version_definitions = address; break;
        case DT_VERNEED:   object->version_requirements = address; break;
        case DT_RELA:      object->relocations[0].entries = address; break;
        case DT_RELASZ:    object->relocations[0].count = value / sizeof(Elf64_Rela); break;
        case DT_JMPREL:    object->relocations[1].entries = address; break;
        case DT_PLTRELSZ:  object->relocations[1].count = value / sizeof(Elf64_Rela); break;
        case DT_RELACOUNT: relative_count = value; break;
        case DT_SONAME:    soname_offset = value; break;
        default:           break;
        }
        // clang-format on
    }
    if (relative_count && relative_count <= object->relocations[0].count) {
        object->relocations[0].entries += relative_count;
        object->relocations[0].count -= relative_count;
    }
    if (object->strings)
        object->soname = object->strings + soname_offset;
}

void drt_elf_read_object(struct drt_elf_object *object, const struct dl_phdr_info *info, size_t index)
{
    *object = (struct drt_elf_object){.index = index,
                                      .base = info->dlpi_addr,
                                      .path = info->dlpi_name ?: "",
                                      .soname = "",
                                      .segments = info->dlpi_phdr,
                                      .segment_count = info->dlpi_phnum};
    for (const Elf64_Phdr *segment = object->segments; segment < object->segments + object->segment_count;
         segment++) {
        uintptr_t start = object->base + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC && segment->p_filesz) {
            object->dynamic_entries = (const void *)start;
        } else if (segment->p_type == PT_LOAD) { /* These are sorted by address. */
            object->start = object->end ? object->start : start;
            object->end = start + segment->p_memsz;
        }
    }
    if (object->dynamic_entries)
        read_dynamic_section(object);
}

uint32_t drt_elf_hash_name(const char *name)
{
    uint32_t hash = 5381;
    while (*name)
        hash = hash * 33 + (unsigned char)*name++;
    return hash;
}

static uint32_t compute_sysv_hash(const char *name)
{
    uint32_t hash = 0;
    while (*name) {
        hash = (hash << 4) + (unsigned char)*name++;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

struct gnu_hash_table {
    uint32_t bucket_count, first_symbol, filter_size, filter_shift;
    uint64_t filter[]; /* a Bloom filter, followed by the buckets and the chains */
};

static const uint32_t *get_buckets(const struct gnu_hash_table *table)
{
    return (const uint32_t *)(table->filter + table->filter_size);
}

/* Returns the hash of the symbol at `index`. Its lowest bit is replaced by a mark for the end of a chain. */
static uint32_t get_chain_word(const struct gnu_hash_table *table, uint32_t index)
{
    return get_buckets(table)[table->bucket_count + index - table->first_symbol];
}

/* Returns the index of the next symbol after `previous` that can have `name`, or 0. `previous` starts at 0.
 */
static inline uint32_t find_next_candidate(const struct drt_elf_object *object, const char *name,
                                           uint32_t hash, uint32_t previous)
{
    const struct gnu_hash_table *table = (const void *)object->gnu_hash_table;
    const uint32_t *sysv_table = object->sysv_hash_table;
    if (!table)
        return !sysv_table || !sysv_table[0] ? 0
               : previous                    ? sysv_table[2 + sysv_table[0] + previous]
                                             : sysv_table[2 + compute_sysv_hash(name) % sysv_table[0]];
    if (previous)
        return get_chain_word(table, previous) & 1 ? 0 : previous + 1;
    if (!table->bucket_count)
        return 0;
    uint64_t filter_word = table->filter[hash / 64 & (table->filter_size - 1)];
    return filter_word >> hash % 64 & filter_word >> (hash >> table->filter_shift) % 64 & 1
               ? get_buckets(table)[hash % table->bucket_count]
               : 0;
}

Elf64_Sym *drt_elf_find_hashed_symbol(const struct drt_elf_object *object, const char *name, uint32_t hash,
                                      const char *version)
{
    Elf64_Sym *hidden_symbol = NULL;
    for (uint32_t index = 0; (index = find_next_candidate(object, name, hash, index));) {
        if (object->gnu_hash_table &&
            (get_chain_word((const void *)object->gnu_hash_table, index) ^ hash) > 1)
            continue;
        Elf64_Sym *symbol = &object->symbols[index];
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
            strcmp(object->strings + symbol->st_name, name) != 0)
            continue;
        if (version) {
            if (!strcmp(drt_elf_get_symbol_version(object, symbol) ?: version, version))
                return symbol;
        } else if (object->version_indices && object->version_indices[index] & HIDDEN_VERSION) {
            hidden_symbol = symbol;
        } else {
            return symbol;
        }
    }
    return hidden_symbol;
}

void *drt_elf_find_address(const struct drt_elf_object *object, const char *name)
{
    const Elf64_Sym *symbol = drt_elf_find_hashed_symbol(object, name, drt_elf_hash_name(name), NULL);
    return symbol && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC
               ? drt_elf_get_symbol_address(object, symbol)
               : NULL;
}

size_t drt_elf_count_symbols(const struct drt_elf_object *object)
{
    const struct gnu_hash_table *table = (const void *)object->gnu_hash_table;
    if (!table)
        return object->sysv_hash_table ? object->sysv_hash_table[1] : 0;
    /* The chains are stored in the order of their buckets, so the last chain ends with the last symbol. */
    uint32_t index = 0;
    for (uint32_t bucket = table->bucket_count; bucket && !index; bucket--)
        index = get_buckets(table)[bucket - 1];
    if (!index)
        return table->first_symbol;
    while (!(get_chain_word(table, index) & 1))
        index++;
    return index + 1;
}

static const char *find_defined_version(const struct drt_elf_object *object, unsigned version_index)
{
    for (const char *cursor = object->version_definitions; cursor;) {
        const Elf64_Verdef *definition = (const void *)cursor;
        if (definition->vd_ndx == version_index)
            return object->strings + ((const Elf64_Verdaux *)(cursor + definition->vd_aux))->vda_name;
        cursor = definition->vd_next ? cursor + definition->vd_next : NULL;
    }
    return NULL;
}

static const char *find_required_version(const struct drt_elf_object *object, unsigned version_index)
{
    for (const char *cursor = object->version_requirements; cursor;) {
        const Elf64_Verneed *library = (const void *)cursor;
        const Elf64_Vernaux *version = (const void *)(cursor + library->vn_aux);
        for (int i = 0; i < library->vn_cnt; i++) {
            if ((version->vna_other & ~HIDDEN_VERSION) == version_index)
                return object->strings + version->vna_name;
            version = (const void *)((const char *)version + version->vna_next);
        }
        cursor = library->vn_next ? cursor + library->vn_next : NULL;
    }
    return NULL;
}

const char *drt_elf_get_symbol_version(const struct drt_elf_object *object, const Elf64_Sym *symbol)
{
    unsigned index = object->version_indices ? object->version_indices[symbol - object->symbols] : 0;
    index &= ~HIDDEN_VERSION;
    return index <= VER_NDX_GLOBAL ? NULL
                                   : find_defined_version(object, index) ?: find_required_version(object, index);
}

void *drt_elf_find_variable(const struct drt_elf_object *object, const char *name)
{
    for (size_t i = 0; i < object->relocations[0].count; i++) {
        const Elf64_Rela *relocation = &object->relocations[0].entries[i];
        const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
        if (!relocation->r_addend && !strcmp(object->strings + symbol->st_name, name))
            return *(void *const *)(object->base + relocation->r_offset);
    }
    return drt_elf_find_address(object, name);
}

bool drt_elf_imports_symbol(const struct drt_elf_object *object, const char *name)
{
    size_t symbol_count = drt_elf_count_symbols(object);
    for (const Elf64_Sym *symbol = object->symbols; symbol_count--; symbol++)
        if (symbol->st_shndx == SHN_UNDEF && !strcmp(object->strings + symbol->st_name, name))
            return true;
    return false;
}

bool drt_elf_needs_library(const struct drt_elf_object *object, const char *soname)
{
    for (const Elf64_Dyn *entry = object->dynamic_entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && !strcmp(object->strings + entry->d_un.d_val, soname))
            return true;
    return false;
}

bool drt_elf_is_glibc(const struct drt_elf_object *object)
{
    return drt_elf_is_libc(object) || !strcmp(object->soname, "libpthread.so.0") ||
           !strcmp(object->soname, "librt.so.1");
}

bool drt_elf_is_libc(const struct drt_elf_object *object)
{
    return !strcmp(object->soname, "libc.so.6");
}

int drt_elf_get_major_version(const struct drt_elf_object *object, const char *prefix)
{
    const char *suffix =
        strncmp(object->soname, prefix, strlen(prefix)) ? NULL : strstr(object->soname, ".so.");
    int major = -1;
    for (const char *digit = suffix ? suffix + 4 : ""; *digit >= '0' && *digit <= '9' && major < 100000;
         digit++)
        major = (major < 0 ? 0 : major * 10) + *digit - '0';
    return major;
}
