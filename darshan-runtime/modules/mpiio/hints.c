#include "darshan-runtime/modules/mpiio/hints.h"
#include "darshan-runtime/store/record-table.h"

#include <stdio.h>
#include <string.h>

DECLARE_LAZY_REAL(int, PMPI_File_get_info, (mpi_handle, mpi_handle *));
DECLARE_LAZY_REAL(int, PMPI_Info_get_nkeys, (mpi_handle, int *));
DECLARE_LAZY_REAL(int, PMPI_Info_get_nthkey, (mpi_handle, int, char *));
DECLARE_LAZY_REAL(int, PMPI_Info_get, (mpi_handle, const char *, int, char *, int *));
DECLARE_LAZY_REAL(int, PMPI_Info_free, (mpi_handle *));

/* Writes "key=value;key=value" to `text`, omitting any pair that does not fit. Returns the length. */
static size_t format_hints(mpi_handle handle, char *text, size_t capacity)
{
    mpi_handle info = 0;
    int key_count = 0, is_present;
    size_t length = 0;
    if (REAL(PMPI_File_get_info)(handle, &info) != MPI_SUCCESS || info == drt_mpi.info_null)
        return 0;
    REAL(PMPI_Info_get_nkeys)(info, &key_count);
    for (int i = 0; i < key_count; i++) {
        char key[260], value[256];
        if (REAL(PMPI_Info_get_nthkey)(info, i, key) == MPI_SUCCESS &&
            REAL(PMPI_Info_get)(info, key, sizeof value - 1, value, &is_present) == MPI_SUCCESS &&
            is_present && length + strlen(key) + strlen(value) + 2 < capacity)
            length += sprintf(text + length, "%s%s=%s", length ? ";" : "", key, value);
    }
    REAL(PMPI_Info_free)(&info);
    return length;
}

void drt_mpiio_record_hints(const struct drt_mpiio_file *file, mpi_handle handle, bool have_changed)
{
    char text[2048];
    struct drt_thread *thread = file->records.levels_record ? drt_begin_counting() : NULL;
    if (!thread)
        return;
    struct dlog_shard *shard = drt_get_shard(thread, file->records.levels_record);
    drt_end_counting(thread);
    if (!shard || (shard->words[LEVELS_HINTS].u && !have_changed))
        return;
    size_t length = format_hints(handle, text, sizeof text);
    if ((thread = drt_begin_counting())) {
        shard->words[LEVELS_HINTS].u = drt_intern_text(thread, (struct drt_name){text, length});
        drt_end_counting(thread);
    }
}
