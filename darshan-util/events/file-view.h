/* An MPI-IO file view, rebuilt from the VIEW and VIEW_BLOCK events of a trace. From its displacement on, the
 * file is a sequence of tiles (copies of the filetype), and the view contains the same blocks of each tile. A
 * null view is the whole file. */
#ifndef DARSHAN_UTIL_EVENTS_FILE_VIEW_H
#define DARSHAN_UTIL_EVENTS_FILE_VIEW_H

#include "darshan-util/include/darshan-events.h"

/* Larger offsets and sizes are treated as corrupt, so that the sum of a few cannot overflow. */
#define DLOG_MAX_TRACE_OFFSET (INT64_C(1) << 60)

struct file_view {
    int64_t displacement;
    int64_t extent;         /* the size of a tile, including its holes */
    int64_t tile_data_size; /* the total size of a tile's blocks */
    size_t block_count;     /* length of `blocks`; 0 if the view is contiguous */
    struct file_view_block {
        int64_t offset, size;   /* the offset is relative to the start of the tile */
        int64_t preceding_size; /* the total size of the tile's earlier blocks */
    } * blocks;
};

static inline bool dlog_event_is_transfer(const struct dlog_event *event)
{
    return event->operation == DLOG_OP_READ || event->operation == DLOG_OP_WRITE;
}

/* Creates a view from a VIEW event. Returns null if allocation fails. */
struct file_view *file_view_create(const struct dlog_event *event);
/* Adds the block of a VIEW_BLOCK event. A block that is empty, precedes the end of the previous block or
 * exceeds the extent is ignored. Returns false if allocation fails. */
bool file_view_add_block(struct file_view *view, const struct dlog_event *event);
void file_view_free(struct file_view *view);

/* Converts a file offset to a position in the view: the number of the view's bytes before `offset`. */
int64_t file_view_get_position(const struct file_view *view, int64_t offset);
/* Returns the file offset after the last byte of a transfer of `size` bytes that begins at file offset
 * `offset`. */
int64_t file_view_get_end_offset(const struct file_view *view, int64_t offset, int64_t size);

#endif
