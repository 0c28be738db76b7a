#include "darshan-runtime/interpose/symbols.h"
#include "darshan-runtime/interpose/exports.h"
#include "darshan-runtime/interpose/loaded-objects.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

static long fail_with_enosys(void)
{
    errno = ENOSYS;
    return -1;
}

/* glibc precedes the runtime if the runtime is loaded by dlopen, or as the dependency of a library. An
 * interposer that precedes the runtime or follows libc is not in the chain of calls. */
static bool resolve_symbols_in_object(const struct drt_elf_object *object, void *context)
{
    bool *has_passed_libc = context;
    if (!drt_elf_is_glibc(object) && (*has_passed_libc || object->index <= drt_get_runtime_object()->index ||
                                      !drt_count_interposed_functions(object)))
        return false;
    for (struct drt_symbol *symbol = __start_drt_symbols; symbol < __stop_drt_symbols; symbol++)
        if (!symbol->address)
            symbol->address = drt_elf_find_address(object, symbol->name);
    *has_passed_libc |= drt_elf_is_libc(object);
    return false;
}

void drt_resolve_libc_symbols(void)
{
    static _Atomic bool is_resolved;
    if (!is_resolved) {
        drt_visit_objects(resolve_symbols_in_object, &(bool){false});
        is_resolved = true;
    }
}

COLD void *drt_resolve_symbol(void *const *address)
{
    drt_resolve_libc_symbols();
    return *address ?: (void *)fail_with_enosys;
}

struct drt_symbol *drt_find_libc_symbol(const char *name)
{
    for (struct drt_symbol *symbol = __start_drt_symbols; symbol < __stop_drt_symbols; symbol++)
        if (!strcmp(symbol->name, name))
            return symbol;
    return NULL;
}

struct symbol_query {
    const char *name;
    void *address;
};

static bool find_next_definition(const struct drt_elf_object *object, void *context)
{
    struct symbol_query *query = context;
    return object->index > drt_get_runtime_object()->index &&
           (query->address = drt_elf_find_address(object, query->name));
}

void *drt_find_symbol(const char *name)
{
    struct symbol_query query = {name};
    drt_visit_objects(find_next_definition, &query);
    return query.address;
}
