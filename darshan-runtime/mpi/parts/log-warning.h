/* The warning for an MPI job whose log could not be written. */
#ifndef DARSHAN_RUNTIME_MPI_PARTS_LOG_WARNING_H
#define DARSHAN_RUNTIME_MPI_PARTS_LOG_WARNING_H

#include "darshan-log/base/sys.h"
#include "darshan-runtime/process/warning.h"

/* `error` is an errno value. */
static inline void drt_warn_of_unwritten_log(int64_t rank, const char *log_path, int error)
{
    drt_print_warning(
        "rank %d cannot write %s: %s; run `darshan recover` on each host to build the log from the "
        "state files",
        (int)rank, log_path, dlog_get_error_text(error));
}

#endif
