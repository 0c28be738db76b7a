/* Rewrites a compiler command so that an executable is linked with the profiler. */
#ifndef DARSHAN_UTIL_CC_LINK_COMMAND_H
#define DARSHAN_UTIL_CC_LINK_COMMAND_H

#include "darshan-util/support/error.h"

#include <stddef.h>

/* The action that replaces the original compiler command. */
struct cc_action {
    /* If not NULL, the command was a query such as `mpicc -show`: print this text, and run nothing. */
    char *query_output;
    /* Otherwise run this NULL-terminated command. It equals the original unless that links an executable. */
    char **arguments;
    size_t argument_count;
    /* If not 0, the command is a static link for cc_run_static_link, and this argument is its response file.
     */
    size_t static_options_index;
    bool out_of_memory;
};

/* `command` is NULL-terminated and not empty. With `force_static`, libdarshan.a is used even in a dynamic
 * link. This may run an MPI or HDF5 compiler wrapper to query its flags. Call cc_free_action even if it
 * fails. */
bool cc_plan_action(struct cc_action *action, char **command, bool force_static, struct dlog_error *error);
void cc_free_action(struct cc_action *action);

#endif
