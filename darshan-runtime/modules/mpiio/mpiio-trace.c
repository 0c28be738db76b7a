#include "darshan-runtime/modules/mpiio/mpiio-trace.h"

#include <errno.h>

DECLARE_LAZY_REAL(int, PMPI_File_get_position, (mpi_handle, int64_t *));
DECLARE_LAZY_REAL(int, PMPI_File_get_byte_offset, (mpi_handle, int64_t, int64_t *));
DECLARE_LAZY_REAL(int, PMPI_Type_size_x, (mpi_handle, int64_t *));
DECLARE_LAZY_REAL(int, PMPI_Type_get_extent_x, (mpi_handle, int64_t *, int64_t *));

/* The MPI_MODE_* constants have the same values in Open MPI and MPICH. */
enum {
    MODE_CREATE = 1,
    MODE_RDONLY = 2,
    MODE_WRONLY = 4,
    MODE_DELETE_ON_CLOSE = 16,
    MODE_EXCL = 64,
    MODE_APPEND = 128
};

/* In Open MPI, the time of one MPI_File_get_byte_offset call is proportional to the view's block count. */
enum { MAX_VIEW_BLOCKS = 1024 };

unsigned drt_mpiio_convert_access_mode(int access_mode)
{
    return !(access_mode & MODE_WRONLY) * DLOG_FOR_READING | !(access_mode & MODE_RDONLY) * DLOG_FOR_WRITING |
           !!(access_mode & MODE_CREATE) * DLOG_CREATE | !!(access_mode & MODE_EXCL) * DLOG_EXCLUSIVE |
           !!(access_mode & MODE_APPEND) * DLOG_APPEND |
           !!(access_mode & MODE_DELETE_ON_CLOSE) * DLOG_DELETE_ON_CLOSE;
}

static int64_t query_byte_offset(mpi_handle handle, int64_t position)
{
    int64_t offset;
    return REAL(PMPI_File_get_byte_offset)(handle, position, &offset) == MPI_SUCCESS ? offset : -1;
}

/* This function makes no MPI call that could raise an error, because the application may have made errors
 * fatal. It does not query the shared file pointer: that takes a lock, and the result could be stale. */
struct drt_event drt_mpiio_prepare_transfer_event(const struct drt_mpiio_file *file, mpi_handle handle,
                                                  int64_t position)
{
    unsigned flags = position == DRT_AT_SHARED_POINTER       ? DLOG_SHARED_POINTER
                     : position == DRT_AT_INDIVIDUAL_POINTER ? 0
                                                             : DLOG_POSITIONED;
    if (file->has_no_offsets || (position == DRT_AT_INDIVIDUAL_POINTER &&
                                 REAL(PMPI_File_get_position)(handle, &position) != MPI_SUCCESS))
        position = -1;
    return DRT_EVENT_AT(MPIIO, READ, flags,
                        position < 0     ? -1
                        : file->has_view ? query_byte_offset(handle, position)
                                         : position,
                        0);
}

/* Storing a trace chunk resets its count but does not erase its rows, so it can be read as a ring buffer. */
int64_t drt_mpiio_find_posix_offset(const struct dlog_record *record, struct drt_span span, int64_t bytes)
{
    const struct dlog_trace_rows_block *chunk = drt_tls.self->trace_chunk;
    int64_t offset = -1;
    for (uint32_t distance = 1; chunk && distance <= DLOG_BLOCK_ROWS; distance++) {
        const struct dlog_row *row = &chunk->rows[(chunk->count - distance) % DLOG_BLOCK_ROWS];
        if (row->start < span.start)
            break;
        if (row->file == record->id && dlog_is_transfer(row->kind)) {
            offset = row->offset;
            bytes -= row->size;
        }
    }
    return bytes ? -1 : offset;
}

struct file_view {
    mpi_handle handle;
    int64_t etype_size;
    int64_t etype_count; /* the number of etypes in one filetype */
};

/* Returns the number of etypes in the contiguous block that begins at `position`, whose byte offset is
 * `start_offset`. Offsets in a view never decrease, so a range of etypes is contiguous exactly if the
 * distance between its ends equals its length. The binary search first tries `expected_length` and the next
 * length. */
static int64_t find_block_length(const struct file_view *view, int64_t position, int64_t start_offset,
                                 int64_t expected_length)
{
    int64_t min_length = 1, max_length = view->etype_count - position;
    for (int attempt = 0; min_length < max_length; attempt++) {
        int64_t length =
            attempt < 2 && expected_length + attempt > min_length && expected_length + attempt <= max_length
                ? expected_length + attempt
                : min_length + (max_length - min_length + 1) / 2;
        if (query_byte_offset(view->handle, position + length - 1) ==
            start_offset + (length - 1) * view->etype_size)
            min_length = length;
        else
            max_length = length - 1;
    }
    return min_length;
}

struct view_block {
    int64_t offset, size;
};

/* Appends the contiguous blocks of one filetype to `blocks`. Returns false if there are more than
 * MAX_VIEW_BLOCKS, or if allocation fails. */
static bool list_view_blocks(const struct file_view *view, int64_t displacement, struct dlog_buffer *blocks)
{
    for (int64_t position = 0, length = 1; position < view->etype_count; position += length) {
        int64_t start_offset = query_byte_offset(view->handle, position);
        length = find_block_length(view, position, start_offset, length);
        if (blocks->size == MAX_VIEW_BLOCKS * sizeof(struct view_block) ||
            !dlog_buffer_append(blocks,
                                &(struct view_block){start_offset - displacement, length * view->etype_size},
                                sizeof(struct view_block)))
            return false;
    }
    return true;
}

void drt_mpiio_trace_view(struct drt_mpiio_file *file, mpi_handle handle, int64_t displacement,
                          mpi_handle etype, mpi_handle filetype, struct drt_span span)
{
    struct file_view view = {handle};
    struct dlog_buffer blocks = {0};
    int64_t filetype_size = 0, lower_bound, extent = 0;
    int saved_errno = errno;
    if (drt_mpi_normalize_handle(etype) != drt_mpi.datatype_null &&
        drt_mpi_normalize_handle(filetype) != drt_mpi.datatype_null) {
        REAL(PMPI_Type_size_x)(etype, &view.etype_size);
        REAL(PMPI_Type_size_x)(filetype, &filetype_size);
        REAL(PMPI_Type_get_extent_x)(filetype, &lower_bound, &extent);
    }
    file->has_view = true;
    file->has_no_offsets = file->is_sequential || filetype_size <= 0 || view.etype_size <= 0;
    if (!drt_is_tracing_all_calls)
        return;
    view.etype_count = file->has_no_offsets ? 0 : filetype_size / view.etype_size;
    bool has_holes = view.etype_count && file->max_contiguous_bytes != INT64_MAX;
    bool is_complete = !has_holes || list_view_blocks(&view, displacement, &blocks);
    if (view.etype_count && !has_holes)
        displacement = query_byte_offset(handle, 0);
    const struct dlog_record *record = file->records.file_record;
    drt_add_event_for_current_thread(
        record,
        DRT_EVENT_AT(MPIIO, VIEW, is_complete ? 0 : DLOG_INCOMPLETE, displacement, has_holes ? extent : 0),
        span);
    const struct view_block *block = (const void *)blocks.data;
    for (size_t remaining = is_complete ? blocks.size / sizeof *block : 0; remaining--; block++)
        drt_add_event_for_current_thread(record,
                                         DRT_EVENT_AT(MPIIO, VIEW_BLOCK, 0, block->offset, block->size),
                                         (struct drt_span){span.end, span.end});
    dlog_buffer_free(&blocks);
    errno = saved_errno;
}
