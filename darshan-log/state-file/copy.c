#include "darshan-log/state-file/copy.h"
#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/state-file/directory.h"

#include <errno.h>
#include <string.h>

/* Returns the offset at which the last complete block ends. */
static size_t find_blocks_end(struct dlog_state_file_view view)
{
    size_t end = DLOG_FIRST_BLOCK_OFFSET;
    for (const struct dlog_block *block = NULL; (block = dlog_state_file_get_next_block(view, block));)
        end = dlog_get_block_offset(view.header, block) + dlog_get_block_size(block);
    return MIN(end, view.size);
}

static void apply_overrides(struct dlog_state_file *header, const struct dlog_state_file_overrides *overrides)
{
    if (overrides->identity)
        header->identity = *overrides->identity;
    if (overrides->termination && header->process[PROCESS_ENDING].i == DLOG_VANISHED) {
        header->process[PROCESS_ENDING] = overrides->termination->process[PROCESS_ENDING];
        header->process[PROCESS_STATUS] = overrides->termination->process[PROCESS_STATUS];
        header->end_ns = overrides->termination->end_ns;
    }
}

static bool write_to_copy(const struct dlog_atomic_file *output, const void *data, size_t size,
                          uint64_t offset)
{
    return dlog_io_write_at(output->worker, output->fd, data, size, offset);
}

/* Writes a string block at `header->used`, and makes it the header's log path. */
static bool append_log_path(const struct dlog_atomic_file *output, struct dlog_state_file *header,
                            const char *log_path)
{
    static const char padding[DLOG_CACHE_LINE_SIZE];
    size_t length = strlen(log_path), offset = header->used;
    struct dlog_block block = {DLOG_TEXT_BLOCK,
                               .line_count = dlog_count_cache_lines(sizeof(struct dlog_string) + length + 1)};
    size_t text_offset = offset + offsetof(struct dlog_string, text);
    header->log_path = offset;
    header->used += dlog_get_block_size(&block);
    return write_to_copy(output, &block, sizeof block, offset) &&
           write_to_copy(output, log_path, length, text_offset) &&
           write_to_copy(output, padding, header->used - text_offset - length, text_offset + length);
}

static bool write_copy(const struct dlog_atomic_file *output, struct dlog_state_file_view view,
                       struct dlog_state_file *header, const char *log_path)
{
    struct dlog_bytes spill = dlog_state_file_get_spill(view);
    header->partial = dlog_state_file_get_partial_mask(view);
    header->used = find_blocks_end(view);
    if (!write_to_copy(output, view.header, header->used, 0) ||
        (log_path && !append_log_path(output, header, log_path)))
        return false;
    header->trace.spill_offset = MAX(header->trace.spill_offset, header->used);
    return (!spill.size || write_to_copy(output, spill.data, spill.size, header->trace.spill_offset)) &&
           write_to_copy(output, header, sizeof *header, 0);
}

bool dlog_state_file_copy_in_worker(struct dlog_io_worker *worker, struct dlog_state_file_view view,
                                    const char *directory, const struct dlog_state_file_overrides *overrides)
{
    struct dlog_state_file header;
    struct dlog_atomic_file output;
    char path[PATH_MAX];
    struct stat status;
    if (!dlog_state_file_is_valid(view)) {
        errno = EINVAL;
        return false;
    }
    memcpy(&header, view.header, sizeof header);
    if (overrides)
        apply_overrides(&header, overrides);
    if (!dlog_state_file_format_path(path, directory, &header) ||
        !dlog_atomic_file_open_in_worker(&output, worker, path, 0600))
        return false;
    DLOG_IO_CALL(worker, SYS_fchmod, output.fd, 0600); /* sets the mode regardless of the umask */
    if (write_copy(&output, view, &header, overrides ? overrides->log_path : NULL))
        return dlog_atomic_file_publish(&output, dlog_io_stat(worker, AT_FDCWD, path, &status, 0)
                                                     ? DLOG_IF_EXISTS_FAIL
                                                     : DLOG_IF_EXISTS_REPLACE);
    dlog_atomic_file_discard(&output);
    return false;
}

bool dlog_state_file_copy(struct dlog_state_file_view view, const char *directory,
                          const struct dlog_state_file_overrides *overrides)
{
    struct dlog_io_worker worker;
    dlog_io_worker_start(&worker, directory);
    bool is_copied = dlog_state_file_copy_in_worker(&worker, view, directory, overrides);
    dlog_io_worker_stop(&worker);
    return is_copied;
}
