/* Recovery: collects the jobs that terminated without writing their logs. */
#ifndef DARSHAN_UTIL_COLLECT_RECOVERY_H
#define DARSHAN_UTIL_COLLECT_RECOVERY_H

#include "darshan-util/collect/collect.h"

/* Collects the calling user's state files in `root`/darshan-UID and in `root` itself. Then removes those in
 * the first directory whose process terminated more than `retention_days` ago. If `root` is not local, the
 * directory that the runtime uses instead is recovered too.
 *
 * If the caller is root, the same is done for every other user that has a directory under `root`, in a child
 * process with that user's credentials. The callbacks of `options` are then called in the child.
 *
 * Returns false if there was an error. Each error is passed to `options->error_handler`. */
bool collect_recover_jobs(const struct collect_options *options, const char *root, double retention_days);

#endif
