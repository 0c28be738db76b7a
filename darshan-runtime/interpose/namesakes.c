#include "darshan-runtime/interpose/namesakes.h"
#include "darshan-runtime/interpose/exports.h"
#include "darshan-runtime/interpose/loaded-objects.h"
#include "darshan-runtime/interpose/redirect.h"
#include "darshan-runtime/interpose/symbols.h"

#include <string.h>

/* An interposer of this many functions is assumed to cover whole families, such as printf with vprintf. */
enum { MIN_COMPLETE_INTERPOSER_SIZE = 32 };

/* True once the examination has passed libc, whose unversioned namesakes in later objects are never used. */
static bool has_passed_libc;
static bool has_hidden_exports;

static bool is_hidden(const struct drt_export *export)
{
    return ELF64_ST_BIND(export->symbol->st_info) == STB_LOCAL;
}

/* `is_writable` becomes true when the first export is hidden. */
static void hide_export(const struct drt_export *export, bool *is_writable)
{
    const struct drt_elf_object *runtime = drt_get_runtime_object();
    if (is_hidden(export) || !(*is_writable = *is_writable || drt_begin_redirection(runtime)))
        return;
    drt_hide_function(runtime, export->symbol);
    has_hidden_exports = true;
}

/* Returns whether the wrapper `export` would take calls from `definition` and not forward them to it. The
 * wrapper of printf, for example, has no real function of its own: it forwards to vprintf. */
static bool is_conflict(const struct drt_elf_object *object, const Elf64_Sym *definition,
                        const struct drt_export *export, size_t interposed_count)
{
    if (has_passed_libc)
        return strncmp(drt_elf_get_symbol_version(object, definition) ?: "GLIBC_", "GLIBC_", 6) != 0;
    return !interposed_count || ELF64_ST_TYPE(definition->st_info) == STT_GNU_IFUNC ||
           (interposed_count < MIN_COMPLETE_INTERPOSER_SIZE && !drt_find_libc_symbol(export->name));
}

static bool hide_namesakes(const struct drt_elf_object *object, void *is_writable)
{
    if (drt_elf_is_glibc(object)) {
        has_passed_libc |= drt_elf_is_libc(object);
        return false;
    }
    /* The definitions of an earlier object take precedence over the exports. */
    if (object->index <= drt_get_runtime_object()->index || (has_passed_libc && !object->version_definitions))
        return false;
    size_t interposed_count = has_passed_libc ? 0 : drt_count_interposed_functions(object);
    for (const struct drt_export *export = drt_get_exports(); export->name; export ++) {
        const Elf64_Sym *definition = drt_find_export(object, export);
        if (definition && is_conflict(object, definition, export, interposed_count))
            hide_export(export, is_writable);
    }
    return false;
}

/* No program probes for a name that starts with two underscores: only glibc's headers generate references to
 * those, with a version that the loader checks. Skipping them saves the start-up cost on a current glibc. */
static void hide_absent_functions(bool *is_writable)
{
    for (const struct drt_symbol *symbol = __start_drt_symbols; symbol < __stop_drt_symbols; symbol++) {
        if (symbol->address || !strncmp(symbol->name, "__", 2))
            continue;
        for (const struct drt_export *export = drt_get_exports(); export->name; export ++)
            if (!strcmp(export->name, symbol->name))
                hide_export(export, is_writable);
    }
}

/* Before glibc 2.34, POSIX AIO is in librt, which dlopen can load after those exports were hidden as absent.
 */
static bool redirect_late_glibc_library(const struct drt_elf_object *object, void *context)
{
    (void)context;
    if (strcmp(object->soname, "librt.so.1") != 0 || !drt_begin_redirection(object))
        return false;
    for (const struct drt_export *export = drt_get_exports(); export->name; export ++) {
        void *function = is_hidden(export) ? drt_elf_find_address(object, export->name) : NULL;
        struct drt_symbol *symbol = function ? drt_find_libc_symbol(export->name) : NULL;
        if (symbol && drt_elf_contains_address(object, function)) {
            symbol->address = function;
            drt_redirect_function(object, export->name,
                                  drt_elf_get_symbol_address(drt_get_runtime_object(), export->symbol));
        }
    }
    drt_end_redirection(object);
    return true;
}

void drt_hide_conflicting_exports(void)
{
    bool is_writable = false;
    if (!has_passed_libc)
        hide_absent_functions(&is_writable);
    else if (has_hidden_exports)
        drt_visit_new_objects(redirect_late_glibc_library, NULL);
    drt_visit_new_objects(hide_namesakes, &is_writable);
    /* The wrappers depend on glibc's structures, so with another libc none of them may be called. */
    for (const struct drt_export *export = has_passed_libc ? NULL : drt_get_exports(); export && export->name;
         export ++)
        hide_export(export, &is_writable);
    if (is_writable)
        drt_end_redirection(drt_get_runtime_object());
}
