/* Detects performance regressions: compares each run with the previous runs that have the same user, program
 * and number of ranks. */
#ifndef DARSHAN_UTIL_ARCHIVE_QUERY_SLOW_RUNS_H
#define DARSHAN_UTIL_ARCHIVE_QUERY_SLOW_RUNS_H

#include <sqlite3.h>
#include <stdbool.h>

/* Defines the SQL function baseline_if_slow(user, program, nprocs, run_seconds, bytes, io_seconds). It must
 * be called exactly once for each run, in the order of their start times. It returns the baseline run time of
 * a slow run, and NULL for any other. Returns false if out of memory. */
bool archive_define_baseline_function(sqlite3 *db);

#endif
