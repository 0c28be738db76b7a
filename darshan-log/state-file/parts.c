#include "darshan-log/state-file/parts.h"
#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/file-io.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DIRECTORY_SUFFIX ".darshan_parts"
#define PART_SUFFIX ".part"

bool dlog_format_parts_directory(char directory[PATH_MAX], const char *log_path, uint64_t job_token)
{
    dlog_get_parent_directory(directory, log_path);
    int length = (int)strlen(directory);
    return snprintf(directory + length, PATH_MAX - length, "/.%016" PRIx64 DIRECTORY_SUFFIX, job_token) <
           PATH_MAX - length;
}

bool dlog_format_part_path(char path[PATH_MAX], const char *directory, uint64_t id)
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%016" PRIx64 PART_SUFFIX, directory, id) < PATH_MAX;
}

static bool parse_name(const char *name, const char *suffix, uint64_t *number)
{
    char *end;
    *number = strtoull(name, &end, 16);
    return end == name + 16 && !strcmp(end, suffix);
}

bool dlog_parse_parts_directory_name(const char *name, uint64_t *job_token)
{
    return *name == '.' && parse_name(name + 1, DIRECTORY_SUFFIX, job_token);
}

bool dlog_parse_part_name(const char *name, uint64_t *id)
{
    return parse_name(name, PART_SUFFIX, id);
}

size_t dlog_get_part_member_size(const struct dlog_state_file *header)
{
    if (header->used < DLOG_FIRST_BLOCK_OFFSET || header->trace.spill_size > SIZE_MAX / 4)
        return 0;
    return dlog_count_cache_lines(header->used + header->trace.spill_size) * DLOG_CACHE_LINE_SIZE;
}

void dlog_remove_parts_directory(struct dlog_io_worker *worker, const char *directory)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/" DLOG_PARTS_PROGRESS_NAME, directory);
    dlog_io_unlink(worker, path);
    snprintf(path, sizeof path, "%s/" DLOG_PARTS_COUNTER_NAME, directory);
    dlog_io_unlink(worker, path);
    snprintf(path, sizeof path, "%s/" DLOG_PARTS_LOCK_NAME, directory);
    DLOG_IO_CALL(worker, SYS_unlinkat, AT_FDCWD, path, AT_REMOVEDIR);
    DLOG_IO_CALL(worker, SYS_unlinkat, AT_FDCWD, directory, AT_REMOVEDIR);
}

void dlog_remove_collected_state_file(const char *path)
{
    dlog_syscall(SYS_fchmodat, AT_FDCWD, path, 0600); /* The file of a live process is read-only. */
    int fd = dlog_sys_open(path, O_WRONLY | O_NOFOLLOW, 0);
    if (fd >= 0) {
        dlog_write_at_offset(fd, &(bool){true}, sizeof(bool), offsetof(struct dlog_state_file, collected));
        dlog_sys_close(fd);
    }
    dlog_sys_unlink(path);
}
