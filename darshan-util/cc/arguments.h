/* Classification of a compiler's command line: whether it links an executable, and how. */
#ifndef DARSHAN_UTIL_CC_ARGUMENTS_H
#define DARSHAN_UTIL_CC_ARGUMENTS_H

#include <stdbool.h>

/* An option that makes an MPI compiler wrapper print how it would link, instead of linking. */
enum cc_query { CC_NO_QUERY, CC_SHOW_COMMAND, CC_SHOW_FLAGS };

struct cc_invocation {
    bool has_link_input;   /* an argument names a source file, object file or library */
    bool has_stream_input; /* an input can be read only once, so the command cannot be repeated */
    /* The compiler stops before linking, or its output is not an executable that can contain the profiler. */
    bool is_not_profilable;
    bool is_static;
    bool has_static_mpi; /* MPICH's option -static-mpi is present */
    bool has_profiler;   /* the profiler's link flags are already present */
    enum cc_query query;
};

/* `arguments` is NULL-terminated, and excludes the compiler's name. Response files (@FILE) are read. */
struct cc_invocation cc_parse_arguments(char **arguments);

/* Returns whether `text` matches the extended glob `pattern`. */
bool cc_matches_glob(const char *pattern, const char *text);

#endif
