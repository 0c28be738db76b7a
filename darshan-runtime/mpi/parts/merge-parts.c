#include "darshan-runtime/mpi/parts/merge-parts.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/state-file/parts.h"
#include "darshan-runtime/mpi/reduce/serial.h"
#include "darshan-runtime/process/startup.h"

#include <stdio.h>
#include <string.h>

struct member_location {
    uint64_t part_id, offset;
};

struct part_merge {
    const struct drt_part_list *parts;
    const struct dlog_job_identity *identity;
    int fd; /* of the part `open_part_id`, or -1 */
    uint64_t open_part_id;
    struct dlog_buffer member; /* the state file that was read last */
    /* Both have an element for each rank. */
    struct member_location *locations;
    bool *is_present;
    struct drt_serial_reduction reduction;
    struct dlog_writer writer;
};

static bool open_part(struct part_merge *merge, uint64_t id)
{
    char path[PATH_MAX];
    if (merge->fd >= 0 && merge->open_part_id == id)
        return true;
    if (merge->fd >= 0)
        dlog_io_close(merge->parts->worker, merge->fd);
    merge->open_part_id = id;
    merge->fd = dlog_format_part_path(path, merge->parts->directory, id)
                    ? dlog_io_open(merge->parts->worker, path, O_RDONLY | O_NOFOLLOW, 0)
                    : -1;
    return merge->fd >= 0;
}

/* Appends the bytes of the member at `location` that `merge->member` lacks to have `size` bytes. */
static bool read_member_prefix(struct part_merge *merge, struct member_location location, size_t size)
{
    size_t old_size = merge->member.size;
    void *data = dlog_buffer_extend(&merge->member, size - old_size);
    errno = ENOMEM;
    return data && open_part(merge, location.part_id) &&
           dlog_io_read_at(merge->parts->worker, merge->fd, data, size - old_size,
                           location.offset + old_size);
}

static struct dlog_state_file_view get_member_view(const struct part_merge *merge)
{
    return (struct dlog_state_file_view){(const void *)merge->member.data, merge->member.size};
}

/* Fails with ENODATA at the end of the part. */
static bool read_member(struct part_merge *merge, struct member_location location)
{
    merge->member.size = 0;
    if (!read_member_prefix(merge, location, DLOG_FIRST_BLOCK_OFFSET))
        return false;
    struct dlog_state_file_view view = get_member_view(merge);
    size_t size = dlog_state_file_is_valid(view) ? dlog_get_part_member_size(view.header) : 0;
    if (size && read_member_prefix(merge, location, size))
        return true;
    errno = !size || errno == ENODATA ? EBADMSG : errno;
    return false;
}

/* Parts can overlap, so only the first state file of each rank is used. */
static bool scan_part(struct part_merge *merge, uint64_t id)
{
    struct member_location location = {id, 0};
    for (; read_member(merge, location); location.offset += merge->member.size) {
        struct dlog_state_file_view view = get_member_view(merge);
        int64_t rank = view.header->identity.rank;
        if (rank < 0 || rank >= merge->identity->nprocs || merge->is_present[rank])
            continue;
        merge->is_present[rank] = true;
        merge->locations[rank] = location;
        drt_serial_scan_rank(&merge->reduction, view);
    }
    return errno == ENODATA;
}

static int write_log(struct part_merge *merge, char log_path[PATH_MAX])
{
    const uint64_t *ids = (const void *)merge->parts->ids.data;
    enum dlog_if_exists if_exists = *log_path ? DLOG_IF_EXISTS_REPLACE : DLOG_IF_EXISTS_ADD_NUMBER;
    for (size_t i = 0; i < merge->parts->ids.size / sizeof *ids; i++)
        if (!scan_part(merge, ids[i]))
            return errno;
    for (int64_t rank = 0; rank < merge->identity->nprocs; rank++) {
        if (!merge->is_present[rank])
            continue;
        if (!read_member(merge, merge->locations[rank]))
            return errno;
        struct dlog_state_file_view view = get_member_view(merge);
        if (!*log_path)
            snprintf(log_path, PATH_MAX, "%s", dlog_state_file_get_string(view, view.header->log_path));
        drt_serial_add_rank(&merge->reduction, view);
    }
    dlog_job_set_missing_ranks(&merge->reduction.first_builder.job, merge->is_present);
    dlog_writer_open_private(&merge->writer, log_path);
    drt_serial_write_log(&merge->reduction, &merge->writer);
    int error = dlog_writer_publish(&merge->writer, if_exists);
    if (!error)
        memcpy(log_path, merge->writer.output.path, PATH_MAX);
    return error;
}

int drt_merge_parts(struct drt_process *process, const struct drt_part_list *parts, char log_path[PATH_MAX],
                    bool *has_all_ranks)
{
    const struct dlog_job_identity *identity = &process->state_file->identity;
    size_t size =
        sizeof(struct part_merge) + identity->nprocs * (sizeof(struct member_location) + sizeof(bool));
    struct part_merge *merge = dlog_allocate_pages(size);
    if (!merge)
        return ENOMEM;
    merge->parts = parts;
    merge->identity = identity;
    merge->fd = -1;
    merge->locations = (struct member_location *)(merge + 1);
    merge->is_present = (bool *)(merge->locations + identity->nprocs);
    merge->reduction.disable_shared_records = drt_settings.no_reduction;
    merge->reduction.spool_directory = drt_settings.state_file_root;
    dlog_job_set_mounts(drt_get_mounts(process), &merge->reduction.first_builder.job);
    int error = write_log(merge, log_path);
    *has_all_ranks = merge->reduction.scanned_count == identity->nprocs;
    if (merge->fd >= 0)
        dlog_io_close(parts->worker, merge->fd);
    drt_serial_free(&merge->reduction);
    dlog_buffer_free(&merge->member);
    munmap(merge, size);
    return error;
}
