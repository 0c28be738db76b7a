#include "darshan-runtime/modules/mpiio/mpiio-files.h"
#include "darshan-runtime/store/path-names.h"

#include <fcntl.h>

struct drt_handle_map drt_mpiio_files;

struct drt_mpiio_file *drt_mpiio_add_file(mpi_handle handle, const char *path)
{
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return NULL;
    struct dlog_record *record =
        drt_pin_record(thread, DLOG_MPIIO, drt_resolve_path(thread, AT_FDCWD, drt_skip_driver_prefix(path)));
    struct drt_mpiio_file *file =
        record ? drt_handle_map_add(&drt_mpiio_files, thread->process, handle, sizeof *file) : NULL;
    if (file) {
        file->records =
            (struct drt_mpiio_records){record, drt_pin_related_record(thread, DLOG_LAYER_MPIIO, record),
                                       drt_pin_related_record(thread, DLOG_LEVELS, record)};
        file->max_contiguous_bytes = INT64_MAX;
    } else {
        drt_unpin_record(record);
    }
    drt_end_counting(thread);
    return file;
}

void drt_mpiio_pin_records(const struct drt_mpiio_records *records)
{
    drt_add_pin(records->file_record);
    if (records->layer_record)
        drt_add_pin(records->layer_record);
    if (records->levels_record)
        drt_add_pin(records->levels_record);
}

void drt_mpiio_unpin_records(const struct drt_mpiio_records *records)
{
    drt_unpin_record(records->file_record);
    drt_unpin_record(records->layer_record);
    drt_unpin_record(records->levels_record);
}
