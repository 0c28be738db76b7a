/* The entry point of darshan replay. */
#ifndef DARSHAN_UTIL_REPLAY_STAGES_H
#define DARSHAN_UTIL_REPLAY_STAGES_H

#include "darshan-util/replay/context.h"

enum replay_result {
    REPLAY_SUCCEEDED,
    REPLAY_FAILED,           /* `error` is set; all other processes return REPLAY_FAILED_ELSEWHERE */
    REPLAY_FAILED_ELSEWHERE, /* another process has the error message */
    /* `error` is set. A step failed, and the other processes may be blocked in a collective call, so the
     * caller must exit without MPI_Finalize. */
    REPLAY_ABORTED,
};

/* Replays the trace in `options->log_path`. All processes of `communicator` must call it. It changes the
 * current directory to the replay directory, ignores SIGXFSZ and raises the limit on open files. */
enum replay_result replay_job(const struct replay_options *options,
                              const struct replay_communicator *communicator, struct dlog_error *error);

#endif
