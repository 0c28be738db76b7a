#include "darshan-runtime/interpose/libraries.h"
#include "darshan-runtime/interpose/attributes.h"
#include "darshan-runtime/interpose/loaded-objects.h"
#include "darshan-runtime/interpose/redirect.h"
#include "darshan-runtime/interpose/symbols.h"

#include <string.h>

extern struct drt_library_recognizer __start_drt_recognizers[] HIDDEN, __stop_drt_recognizers[] HIDDEN;
extern struct drt_lazy_symbol __start_drt_lazy_symbols[] HIDDEN, __stop_drt_lazy_symbols[] HIDDEN;
extern const struct drt_lazy_wrapper __start_drt_lazy_wrappers[] HIDDEN, __stop_drt_lazy_wrappers[] HIDDEN;

bool drt_is_same_library(const struct drt_library *library, const struct drt_elf_object *object)
{
    return library->function_name && library->symbols == object->symbols &&
           drt_elf_contains_address(drt_get_runtime_object(),
                                    drt_elf_find_address(object, library->function_name));
}

static bool match_library(const struct drt_elf_object *object, void *library)
{
    return drt_is_same_library(library, object);
}

bool drt_is_library_loaded(const struct drt_library *library)
{
    return library->function_name && drt_visit_objects(match_library, (void *)library);
}

static bool has_any_prefix(const char *name, const char *const prefixes[])
{
    while (*prefixes && (*name != **prefixes || strncmp(name, *prefixes, strlen(*prefixes)) != 0))
        prefixes++;
    return *prefixes != NULL;
}

bool drt_attach_library(struct drt_library *library, const struct drt_elf_object *object,
                        const char *const prefixes[])
{
    if (drt_is_library_loaded(library) || !drt_begin_redirection(object))
        return false;
    *library = (struct drt_library){object->symbols};
    for (struct drt_lazy_symbol *symbol = __start_drt_lazy_symbols; symbol < __stop_drt_lazy_symbols;
         symbol++)
        if (has_any_prefix(symbol->name, prefixes))
            symbol->address = drt_elf_find_address(object, symbol->name);
    for (const struct drt_lazy_wrapper *wrapper = __start_drt_lazy_wrappers;
         wrapper < __stop_drt_lazy_wrappers; wrapper++)
        if (has_any_prefix(wrapper->name, prefixes) &&
            drt_redirect_function(object, wrapper->name, (char *)wrapper + wrapper->offset))
            library->function_name = wrapper->name;
    drt_end_redirection(object);
    return true;
}

/* The main program is skipped, because its calls to its own functions do not use the symbol table. */
static bool run_recognizers(const struct drt_elf_object *object, void *context)
{
    (void)context;
    for (const struct drt_library_recognizer *recognizer = __start_drt_recognizers;
         object->index && recognizer < __stop_drt_recognizers; recognizer++)
        if (drt_elf_find_address(object, recognizer->marker))
            recognizer->recognize(object);
    return false;
}

void drt_recognize_new_libraries(void)
{
    drt_visit_new_objects(run_recognizers, NULL);
}
