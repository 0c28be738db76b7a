/* Reduces each record that every rank has to one shared record. */
#ifndef DARSHAN_RUNTIME_MPI_REDUCE_SHARED_RECORDS_H
#define DARSHAN_RUNTIME_MPI_REDUCE_SHARED_RECORDS_H

#include "darshan-runtime/mpi/reduce/tree.h"

/* Must be zero-initialized. The caller then appends this rank's dlog_record_key values to `keys`. */
struct drt_shared_records {
    struct dlog_buffer keys, receive_buffer;
};

void drt_sort_record_keys(struct dlog_buffer *keys);
/* Removes from `keys` every key that is not in `other_keys`. Both arrays are sorted. */
void drt_intersect_record_keys(struct dlog_buffer *keys, const struct dlog_buffer *other_keys);

/* Intersects `keys` with the keys of each child, and sends the result to the parent. Afterwards rank 0 holds
 * the keys that all ranks have, and the caller broadcasts them. */
void drt_intersect_shared_keys(struct drt_tree *tree, struct drt_shared_records *shared);

/* Adds an empty record to `builder` for each key, into which the state file's record is then merged. */
void drt_reserve_shared_records(int rank, const struct drt_shared_records *shared,
                                struct dlog_builder *builder);

/* Converts the records of `shared->keys` to shared records that cover only `rank`. */
void drt_convert_shared_records(int rank, const struct drt_shared_records *shared,
                                struct dlog_builder *builder);

/* Merges the records of `shared->keys` into those of `rank_zero_builder`, which cover all ranks below `rank`,
 * and drops them from `builder`. */
void drt_move_shared_records(int rank, const struct drt_shared_records *shared, struct dlog_builder *builder,
                             struct dlog_builder *rank_zero_builder);

/* Merges the records of `shared->keys` up the tree, drops them on all ranks except rank 0, and frees the
 * buffers. */
void drt_merge_shared_records(struct drt_tree *tree, struct drt_shared_records *shared,
                              struct dlog_builder *builder);

#endif
