#include "darshan-util/cc/wrap-options.h"

#include "darshan-util/cc/arguments.h"
#include "darshan-util/support/array.h"

enum option_kind { WRAP, FORCE_WRAPPER, FORCE_SYMBOL, OPTION_KIND_COUNT };
static const char *const option_prefixes[] = {
    [WRAP] = "--wrap=", [FORCE_WRAPPER] = "--undefined=__wrap_", [FORCE_SYMBOL] = "--undefined="};

struct cc_linker_option {
    enum option_kind kind;
    char *symbol;
    bool is_omitted;
};

struct cc_traced_symbol {
    const char *name;
    const char *defining_file; /* an archive's path has no member name; NULL for a reference */
};

/* All patterns are extended globs. */
static const struct wrapped_library {
    const char *symbol_pattern;
    const char *file_pattern;
    /* The library is the file that defines one of these symbols, which stubs and other ABIs lack. */
    const char *markers[4];
} libraries[] = {
    {"?(P)MPI_*", "!(*mpi_abi*)", {"ompi_mpi_comm_world", "MPIR_Dup_fn", "MPIR_Process"}},
    {"H5*", "*", {"H5get_libversion"}},
    {"ncmpi_*", "*", {"ncmpi_open"}},
    {"?(__)io_uring_*", "*", {"__io_uring_sqring_wait"}},
    {"io_*", "*libaio.*", {"io_submit"}},
    /* libc is last. A sanitizer's interceptors behave like the functions that they replace. */
    {"*", "?(*/)lib@(c|pthread|rt|?san|clang_rt.*).@(a|so*)", {NULL}},
};
static const struct wrapped_library *const libc = &libraries[DLOG_ARRAY_LENGTH(libraries) - 1];

/* The wrappers of `dependents` call the real function of `symbols`, so they are omitted if that is foreign.
 */
static const struct {
    const char *symbols, *dependents;
} wrapper_dependencies[] = {
    {"*v?(f)?(w)printf*", "!(*d)printf*"},
    {"*vdprintf*", "*dprintf*"},
    {"*v?(f)?(w)scanf", "*scanf"},
    {"execv*", "execl*"},
    {"__getdelim", "getline"},
    {"PMPI_*", "?(P)MPI_*"},
    {"H5*", "H5*"},
    {"ncmpi_*", "ncmpi_*"},
};

static bool add_option(struct cc_wrap_plan *plan, const char *line)
{
    for (enum option_kind kind = 0; kind < OPTION_KIND_COUNT; kind++) {
        size_t prefix_length = strlen(option_prefixes[kind]);
        if (strncmp(line, option_prefixes[kind], prefix_length) != 0)
            continue;
        struct cc_linker_option option = {kind, strdup(line + prefix_length)};
        if (option.symbol && DLOG_ARRAY_APPEND(plan->options, plan->option_count, option))
            return true;
        free(option.symbol);
        return false;
    }
    return true;
}

bool cc_load_wrap_options(struct cc_wrap_plan *plan, const char *path, struct dlog_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return dlog_set_error(error, "cannot read %s: %m", path);
    char line[256];
    bool ok = true;
    while (ok && fscanf(file, "%255s", line) == 1)
        ok = add_option(plan, line);
    fclose(file);
    return ok || dlog_set_out_of_memory(error, "the linker options");
}

/* The forced symbols are included, because they can extract a namesake from one of the program's archives. */
void cc_write_probe_options(const struct cc_wrap_plan *plan, FILE *file)
{
    for (const struct cc_linker_option *option = plan->options; option < plan->options + plan->option_count;
         option++)
        if (option->kind != FORCE_WRAPPER)
            fprintf(file, "--%s=%s\n", option->kind == WRAP ? "trace-symbol" : "undefined", option->symbol);
    for (const struct wrapped_library *library = libraries; library < libc; library++)
        for (const char *const *marker = library->markers; *marker; marker++)
            fprintf(file, "--trace-symbol=%s\n", *marker);
}

/* Parses "[LINKER: ]FILE[(MEMBER)]: [KIND ]definition of NAME" or "...: reference to NAME". lld's lazy
 * definitions are archive members that it has not extracted. */
static bool parse_trace_line(char *line, struct cc_traced_symbol *symbol)
{
    char *separator = strrchr(line, ':');
    if (!separator ||
        !cc_matches_glob(": @(?(common |shared )definition of|reference to) +([! ])", separator))
        return false;
    *symbol = (struct cc_traced_symbol){.name = strrchr(separator, ' ') + 1};
    if (strstr(separator, "definition of ")) {
        *separator = '\0';
        char *member = strrchr(line, '(');
        if (member && separator[-1] == ')')
            *member = '\0';
        symbol->defining_file = line;
    }
    return true;
}

bool cc_parse_probe_output(struct cc_wrap_plan *plan, char *output, struct dlog_error *error)
{
    struct cc_traced_symbol symbol;
    for (char *line; (line = strsep(&output, "\n"));)
        if (parse_trace_line(line, &symbol) && !DLOG_ARRAY_APPEND(plan->symbols, plan->symbol_count, symbol))
            return dlog_set_out_of_memory(error, "the linker's output");
    return true;
}

static const struct wrapped_library *get_library(const char *symbol)
{
    const struct wrapped_library *library = libraries;
    while (!cc_matches_glob(library->symbol_pattern, symbol))
        library++;
    return library;
}

/* Returns the file in which the probe link found `library`, or NULL. */
static const char *find_library_file(const struct cc_wrap_plan *plan, const struct wrapped_library *library)
{
    for (const struct cc_traced_symbol *symbol = plan->symbols; symbol < plan->symbols + plan->symbol_count;
         symbol++)
        for (const char *const *marker = library->markers; *marker && symbol->defining_file; marker++)
            if (!strcmp(symbol->name, *marker) &&
                cc_matches_glob(library->file_pattern, symbol->defining_file))
                return symbol->defining_file;
    return NULL;
}

struct symbol_status {
    bool is_referenced, is_defined;
    bool is_foreign; /* a file other than the library defines it */
};

/* `library_file` is NULL for libc. */
static struct symbol_status get_symbol_status(const struct cc_wrap_plan *plan, const char *name,
                                              const char *library_file)
{
    struct symbol_status status = {0};
    for (const struct cc_traced_symbol *symbol = plan->symbols; symbol < plan->symbols + plan->symbol_count;
         symbol++) {
        if (strcmp(symbol->name, name) != 0)
            continue;
        const char *file = symbol->defining_file;
        status.is_referenced |= !file;
        status.is_defined |= file != NULL;
        if (file)
            status.is_foreign |=
                library_file ? strcmp(file, library_file) != 0 : !cc_matches_glob(libc->file_pattern, file);
    }
    /* gold prints a common symbol as a reference. */
    status.is_foreign |= !library_file && status.is_referenced && !status.is_defined;
    return status;
}

static void omit_options(struct cc_wrap_plan *plan, const char *symbol_pattern)
{
    for (size_t i = 0; i < plan->option_count; i++)
        plan->options[i].is_omitted |= cc_matches_glob(symbol_pattern, plan->options[i].symbol);
}

static void omit_foreign_symbol(struct cc_wrap_plan *plan, const char *symbol)
{
    omit_options(plan, symbol);
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(wrapper_dependencies); i++)
        if (cc_matches_glob(wrapper_dependencies[i].symbols, symbol))
            omit_options(plan, wrapper_dependencies[i].dependents);
}

static void write_library_options(struct cc_wrap_plan *plan, const struct wrapped_library *library,
                                  const char *library_file, FILE *file)
{
    const struct cc_linker_option *end = plan->options + plan->option_count;
    for (const struct cc_linker_option *option = plan->options; option < end; option++)
        if (option->kind == WRAP && get_library(option->symbol) == library &&
            get_symbol_status(plan, option->symbol, library_file).is_foreign)
            omit_foreign_symbol(plan, option->symbol);
    for (const struct cc_linker_option *option = plan->options; option < end; option++) {
        if (get_library(option->symbol) != library)
            continue;
        if (option->is_omitted) {
            /* The unused wrapper can be in the same archive member as a used one. */
            if (option->kind == WRAP)
                fprintf(file, "--defsym=__real_%s=drt_reject_unwrapped_call\n", option->symbol);
            continue;
        }
        fprintf(file, "%s%s\n", option_prefixes[option->kind], option->symbol);
        /* A weak reference would not extract the wrapper, and would become null. */
        struct symbol_status status = get_symbol_status(plan, option->symbol, library_file);
        if (option->kind == WRAP && status.is_referenced && status.is_defined)
            fprintf(file, "%s%s\n", option_prefixes[FORCE_WRAPPER], option->symbol);
    }
}

void cc_write_link_options(struct cc_wrap_plan *plan, bool libc_only, FILE *file)
{
    fprintf(file, "%sdrt_reject_unwrapped_call\n", option_prefixes[FORCE_SYMBOL]);
    write_library_options(plan, libc, NULL, file);
    for (const struct wrapped_library *library = libraries; library < libc && !libc_only; library++) {
        const char *library_file = find_library_file(plan, library);
        if (library_file)
            write_library_options(plan, library, library_file, file);
    }
}

void cc_free_wrap_plan(struct cc_wrap_plan *plan)
{
    for (size_t i = 0; i < plan->option_count; i++)
        free(plan->options[i].symbol);
    free(plan->options);
    free(plan->symbols);
}
