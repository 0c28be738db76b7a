/* Reads the blocks and counters of a state file. Its contents are untrusted, and its process may still be
 * changing them. */
#ifndef DARSHAN_LOG_STATE_FILE_READ_H
#define DARSHAN_LOG_STATE_FILE_READ_H

#include "darshan-log/state-file/disk-layout.h"

/* The limit of the wall times in a valid header. Their differences cannot overflow. */
#define DLOG_MAX_TIME_NS (INT64_MAX / 2 - 1)

struct dlog_state_file_view {
    const struct dlog_state_file *header;
    size_t size;             /* bytes that are readable from the start of the header */
    struct dlog_bytes spill; /* the spilled trace items, if they lie beyond `size` */
};

/* Returns whether the header is of this version and its fields are in range. If not, writes the reason to
 * `error`, which may be null if `error_size` is 0. The other functions require a valid header. */
bool dlog_state_file_validate(struct dlog_state_file_view view, char *error, size_t error_size);
bool dlog_state_file_is_valid(struct dlog_state_file_view view);

/* Returns the block at `offset`, or null unless it is of `kind`, lies inside the view and has at least
 * `min_size` bytes. */
const void *dlog_state_file_get_block(struct dlog_state_file_view view, size_t offset,
                                      enum dlog_block_kind kind, size_t min_size);
/* These iterate over all blocks, and over the blocks of one kind. Pass a null `previous` to get the first
 * block. They return null after the last. */
const struct dlog_block *dlog_state_file_get_next_block(struct dlog_state_file_view view,
                                                        const struct dlog_block *previous);
const void *dlog_state_file_find_next_block(struct dlog_state_file_view view, const void *previous,
                                            enum dlog_block_kind kind);
/* Returns the text of the string block at `offset`, or "" if there is no valid one. */
const char *dlog_state_file_get_string(struct dlog_state_file_view view, uint32_t offset);
/* Returns false if the name does not lie inside the record's block. */
bool dlog_record_get_name(const struct dlog_record *record, struct dlog_bytes *name);
bool dlog_is_valid_heatmap_block(const struct dlog_block *block);
/* Returns a mask with bit N set if the module with id N lacks data. */
uint64_t dlog_state_file_get_partial_mask(struct dlog_state_file_view view);
bool dlog_state_file_has_records(struct dlog_state_file_view view);
double dlog_state_file_get_ns_per_tick(const struct dlog_state_file *header);
/* Returns the wall time at which the process terminated or, if that is not recorded, its latest timestamp. */
int64_t dlog_state_file_get_end_ns(struct dlog_state_file_view view);
/* Copies the counters of `shard` to `words`, with each list of frequent values sorted by count. */
void dlog_shard_read(struct dlog_state_file_view view, const struct dlog_shard *shard, dlog_word *words);
/* Merges the shards of `record` into `words`. Returns false if it has no valid shard. */
bool dlog_record_read(struct dlog_state_file_view view, const struct dlog_record *record, dlog_word *words);
/* Returns the trace items that were spilled to the file beyond the blocks. */
struct dlog_bytes dlog_state_file_get_spill(struct dlog_state_file_view view);

#endif
