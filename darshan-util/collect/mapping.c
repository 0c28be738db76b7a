#include "darshan-util/collect/mapping.h"

#include "darshan-log/base/sys.h"
#include "darshan-log/config/identity.h"
#include "darshan-log/state-file/copy.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-log/state-file/disk-layout.h"
#include "darshan-log/state-file/lock.h"
#include "darshan-log/state-file/read.h"

#include <errno.h>
#include <signal.h>

/* The lock of a terminated process persists while another process, such as ps, holds a reference to its
 * address space. So if the file is locked but its PID does not exist, the lock is tested again. */
static bool is_process_live(int fd)
{
    enum { MAX_RETRIES = 20, RETRY_INTERVAL_US = 5000 };
    dlog_word pid = {0};
    off_t pid_offset = offsetof(struct dlog_state_file, process[PROCESS_PID]);
    for (int retry = 0; dlog_state_file_is_live(fd); retry++, usleep(RETRY_INTERVAL_US))
        if (retry == MAX_RETRIES || pread(fd, &pid, sizeof pid, pid_offset) < 0 || pid.i <= 0 ||
            kill((pid_t)pid.i, 0) == 0 || errno != ESRCH)
            return true;
    return false;
}

struct collect_mapping collect_map_file(const char *path)
{
    struct collect_mapping mapping = {0};
    struct stat status;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        bool is_absent_or_foreign =
            errno == ENOENT || errno == ESTALE || errno == ELOOP || errno == EACCES || errno == ENXIO;
        mapping.error = is_absent_or_foreign ? 0 : errno;
        return mapping;
    }
    if (fstat(fd, &status) != 0) {
        mapping.error = errno == ESTALE ? 0 : errno;
    } else if (dlog_is_private_file(&status) && status.st_size) {
        mapping.is_live = is_process_live(fd);
        /* A supervisor replaces its file when it records the termination, and then unlocks the old one. */
        if (!mapping.is_live && fstat(fd, &status) == 0 && !status.st_nlink) {
            close(fd);
            return mapping;
        }
        mapping.file = (struct dlog_bytes){
            dlog_map_memory(NULL, status.st_size, PROT_READ, MAP_SHARED, fd, 0), status.st_size};
        mapping.view = (struct dlog_state_file_view){(const void *)mapping.file.data, mapping.file.size};
        mapping.error = mapping.file.data ? 0 : errno;
    }
    close(fd);
    return mapping;
}

struct collect_mapping collect_map_state_file(const struct collect_file *file)
{
    struct collect_mapping mapping = collect_map_file(file->path);
    if (file->member_size)
        mapping.view =
            mapping.file.data && file->member_offset + file->member_size <= mapping.file.size
                ? (struct dlog_state_file_view){(const void *)(mapping.file.data + file->member_offset),
                                                file->member_size}
                : (struct dlog_state_file_view){0};
    return mapping;
}

void collect_unmap_state_file(struct collect_mapping mapping)
{
    if (mapping.file.data)
        munmap((void *)mapping.file.data, mapping.file.size);
}

bool collect_copy_state_file(const struct collect_file *file, const struct dlog_job_identity *identity,
                             const char *log_path, const char *directory)
{
    struct collect_mapping mapping = collect_map_state_file(file);
    struct dlog_state_file_overrides overrides = {identity, log_path, &file->header};
    bool ok = mapping.view.header && dlog_state_file_copy(mapping.view, directory, &overrides);
    collect_unmap_state_file(mapping);
    return ok;
}
