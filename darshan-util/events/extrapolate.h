/* Extrapolates a pattern trace to another number of ranks. Ranks 1 and above must share one pattern, which
 * the added ranks continue.
 *
 * A single trace cannot show what depends on the job size, so this code makes one assumption. If the offsets
 * of each rank in a shared file are `rank_stride` bytes after those of the previous rank, the file is a
 * sequence of tiles of `rank_stride` times nprocs bytes. Offsets and loop strides that span whole tiles grow
 * with the tile. */
#ifndef DARSHAN_UTIL_EVENTS_EXTRAPOLATE_H
#define DARSHAN_UTIL_EVENTS_EXTRAPOLATE_H

#include "darshan-log/base/hash-map.h"
#include "darshan-util/events/pattern-interpreter.h"

struct dlog_extrapolation {
    int64_t traced_nprocs, target_nprocs;
    struct dlog_hash_map file_strides; /* the rank stride of each shared file; the owner frees the map */
    bool has_collectives;              /* the trace has collective MPI-IO transfers */
    char error[DLOG_ERROR_SIZE];
};

/* Initializes `plan`. Returns false, with the reason in `plan->error`, if the log's pattern does not
 * determine the calls of a job of `target_nprocs` ranks. Overwrites the state of `interpreter`. */
bool dlog_plan_extrapolation(struct dlog_extrapolation *plan, struct dlog_reader *log, int64_t target_nprocs,
                             struct dlog_pattern_interpreter *interpreter);

/* Adapts the node that `interpreter` has just read to the target size. `files` is the file list of `process`.
 * Returns false, with the reason in `plan->error`, if that is impossible. */
bool dlog_extrapolate_node(struct dlog_extrapolation *plan, const struct dlog_trace_header *process,
                           const struct dlog_buffer *files, struct dlog_pattern_interpreter *interpreter);

#endif
