/* Runs a static link: first a probe without the profiler, then the link with the options that the probe
 * selects. */
#ifndef DARSHAN_UTIL_CC_STATIC_LINK_H
#define DARSHAN_UTIL_CC_STATIC_LINK_H

#include "darshan-util/cc/link-command.h"

enum cc_link_status {
    CC_PROBE_FAILED, /* the linker was not reached or printed no symbols, so no link was attempted */
    CC_LINKED,
    CC_LINKED_WITH_LIBC_ONLY, /* the link failed with the wrappers of other libraries */
    CC_LINK_FAILED,
};

struct cc_link_result {
    enum cc_link_status status;
    char *messages; /* allocated: the stderr of the last link with the profiler, or NULL */
};

/* `action` is the result of cc_plan_action for `original_command`, and has a `static_options_index`. */
bool cc_run_static_link(const struct cc_action *action, char **original_command,
                        struct cc_link_result *result, struct dlog_error *error);

#endif
