/* Runs a compiler as a child process, and captures what it prints. */
#ifndef DARSHAN_UTIL_CC_SUBPROCESS_H
#define DARSHAN_UTIL_CC_SUBPROCESS_H

#include "darshan-util/support/error.h"

enum cc_capture_mode {
    CC_CAPTURE_STDOUT,       /* stderr is discarded */
    CC_CAPTURE_STDERR,       /* stdout is inherited */
    CC_CAPTURE_UNTRANSLATED, /* both streams, with messages in English */
};

struct cc_process_result {
    bool succeeded; /* the command was started, and exited with status 0 */
    char *output;   /* allocated; never NULL after a successful call */
};

/* `command` is NULL-terminated. A command that fails or cannot be started is not an error. */
bool cc_run_process(char **command, enum cc_capture_mode mode, struct cc_process_result *result,
                    struct dlog_error *error);

#endif
