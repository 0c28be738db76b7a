/* Selects the linker's --wrap options for one static link.
 *
 * --wrap matches by name, so it would also capture a program's own `getline` or the MPI_Init of a stub
 * library. A probe link without the profiler therefore prints which file defines each symbol, and only the
 * functions of recognized libraries are wrapped. */
#ifndef DARSHAN_UTIL_CC_WRAP_OPTIONS_H
#define DARSHAN_UTIL_CC_WRAP_OPTIONS_H

#include "darshan-util/support/error.h"

#include <stdio.h>

struct cc_linker_option;
struct cc_traced_symbol;

/* Must be zero-initialized. */
struct cc_wrap_plan {
    struct cc_linker_option *options; /* the installed options, which wrap everything */
    size_t option_count;
    struct cc_traced_symbol *symbols; /* the definitions and references that the probe link printed */
    size_t symbol_count;
};

/* Reads the installed options from the response file `path`. */
bool cc_load_wrap_options(struct cc_wrap_plan *plan, const char *path, struct dlog_error *error);
/* Writes the response file for the probe link. */
void cc_write_probe_options(const struct cc_wrap_plan *plan, FILE *file);
/* Parses the output of the probe link. `plan` keeps pointers into `output`, which is modified. */
bool cc_parse_probe_output(struct cc_wrap_plan *plan, char *output, struct dlog_error *error);
/* Writes the response file for the final link. With `libc_only`, no other library is wrapped. */
void cc_write_link_options(struct cc_wrap_plan *plan, bool libc_only, FILE *file);
void cc_free_wrap_plan(struct cc_wrap_plan *plan);

#endif
