#include "darshan-runtime/interpose/exports.h"
#include "darshan-runtime/interpose/loaded-objects.h"

#include <stdatomic.h>
#include <string.h>

enum { MAX_EXPORTS = 600 };

const struct drt_export *drt_get_exports(void)
{
    static struct drt_export exports[MAX_EXPORTS + 1];
    static _Atomic bool is_initialized;
    if (is_initialized)
        return exports;
    const struct drt_elf_object *runtime = drt_get_runtime_object();
    size_t symbol_count = drt_elf_count_symbols(runtime), export_count = 0;
    for (Elf64_Sym *symbol = runtime->symbols; symbol_count-- && export_count < MAX_EXPORTS; symbol++) {
        const char *name = runtime->strings + symbol->st_name;
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
            exports[export_count++] = (struct drt_export){symbol, name, drt_elf_hash_name(name)};
    }
    is_initialized = true;
    return exports;
}

static bool needs_library(const struct drt_elf_object *object, void *context)
{
    const struct drt_elf_object *library = context;
    return drt_elf_needs_library(object, library->soname) || drt_elf_needs_library(object, library->path) ||
           drt_elf_needs_library(object, basename(library->path));
}

/* A library that no object needs was preloaded, for the purpose of interposing. A linked interposer, such as
 * a sanitizer, defines several of the names, and looks up libc's definitions. */
size_t drt_count_interposed_functions(const struct drt_elf_object *object)
{
    size_t count = 0;
    for (const struct drt_export *export = drt_get_exports(); export->name; export ++)
        count += drt_find_export(object, export) != NULL;
    if (count >= 2 && (drt_elf_imports_symbol(object, "dlsym") || drt_elf_imports_symbol(object, "dlvsym")))
        return count;
    return count && !drt_visit_objects(needs_library, (void *)object) ? count : 0;
}
