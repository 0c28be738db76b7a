#include "darshan-util/events/file-view.h"
#include "darshan-util/support/array.h"

#include <stdlib.h>

static bool is_valid_offset(int64_t value)
{
    return value >= 0 && value <= DLOG_MAX_TRACE_OFFSET;
}

struct file_view *file_view_create(const struct dlog_event *event)
{
    struct file_view *view = calloc(1, sizeof *view);
    if (view && is_valid_offset(event->offset) && is_valid_offset(event->size))
        *view = (struct file_view){event->offset, event->size};
    return view;
}

bool file_view_add_block(struct file_view *view, const struct dlog_event *event)
{
    if (!view || !is_valid_offset(event->offset) || !is_valid_offset(event->size) || !event->size)
        return true;
    int64_t first_offset = event->offset, previous_end = 0;
    if (view->block_count) {
        first_offset = view->blocks[0].offset;
        previous_end = view->blocks[view->block_count - 1].offset + view->blocks[view->block_count - 1].size;
    }
    if (event->offset < previous_end || event->offset + event->size - first_offset > view->extent)
        return true;
    if (!DLOG_ARRAY_APPEND(view->blocks, view->block_count,
                           (struct file_view_block){event->offset, event->size, view->tile_data_size}))
        return false;
    view->tile_data_size += event->size;
    return true;
}

void file_view_free(struct file_view *view)
{
    if (view)
        free(view->blocks);
    free(view);
}

/* Returns the last block that begins at or before `tile_offset`, which counts the holes of the tile only if
 * `is_file_offset` is set. */
static const struct file_view_block *find_block(const struct file_view *view, int64_t tile_offset,
                                                bool is_file_offset)
{
    size_t low = 0, high = view->block_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if ((is_file_offset ? view->blocks[middle].offset : view->blocks[middle].preceding_size) <=
            tile_offset)
            low = middle;
        else
            high = middle;
    }
    return &view->blocks[low];
}

int64_t file_view_get_position(const struct file_view *view, int64_t offset)
{
    if (!view)
        return offset;
    int64_t first_block_offset = view->block_count ? view->blocks->offset : 0,
            distance = offset - view->displacement - first_block_offset;
    if (distance <= 0 || !view->block_count)
        return distance > 0 ? distance : 0;
    int64_t tile_offset = first_block_offset + distance % view->extent;
    const struct file_view_block *block = find_block(view, tile_offset, true);
    int64_t block_offset = tile_offset - block->offset;
    return distance / view->extent * view->tile_data_size + block->preceding_size +
           (block_offset < block->size ? block_offset : block->size);
}

int64_t file_view_get_end_offset(const struct file_view *view, int64_t offset, int64_t size)
{
    if (!view || !size)
        return offset + size;
    int64_t last = file_view_get_position(view, offset) + size - 1, tile_start;
    if (!view->block_count)
        return view->displacement + last + 1;
    if (__builtin_mul_overflow(last / view->tile_data_size, view->extent, &tile_start) ||
        !is_valid_offset(tile_start))
        return 2 * DLOG_MAX_TRACE_OFFSET;
    const struct file_view_block *block = find_block(view, last % view->tile_data_size, false);
    return view->displacement + tile_start + block->offset + last % view->tile_data_size -
           block->preceding_size + 1;
}
