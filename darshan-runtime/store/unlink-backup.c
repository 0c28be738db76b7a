#include "darshan-runtime/store/unlink-backup.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/state-file/lock.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/job-log.h"
#include "darshan-runtime/process/large-stack.h"

#include <string.h>
#include <sys/auxv.h>

struct unlink_target {
    int directory_fd;
    const char *path;
};

static NOINLINE void copy_to_log_directory(void *context)
{
    const struct unlink_target *target = context;
    struct stat status;
    int fd = (int)dlog_syscall(SYS_openat, target->directory_fd, target->path,
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    struct dlog_state_file_view view = {0};
    if (dlog_sys_fstat(fd, &status) == 0 && status.st_uid == geteuid() && !dlog_state_file_is_live(fd))
        view = (struct dlog_state_file_view){
            dlog_map_memory(NULL, status.st_size, PROT_READ, MAP_SHARED, fd, 0), status.st_size};
    dlog_sys_close(fd);
    if (!view.header)
        return;
    if (dlog_state_file_is_valid(view) && view.header->identity.job_token == drt_job.identity.job_token) {
        view.spill = dlog_state_file_get_spill(view);
        drt_save_in_log_directory(view);
    }
    munmap((void *)view.header, view.size);
}

/* Returns whether `text` is in the part of the initial thread's stack that is in use: in a caller's local
 * variable or in a program argument. The AT_EXECFN string is at the top of that stack. The kernel keeps other
 * mappings at least 1 MiB below a stack, so a frame within that distance of the top belongs to the same
 * stack. */
static bool is_on_initial_stack(const char *text)
{
    enum { STACK_GUARD_GAP = 1 << 20 };
    uintptr_t top = getauxval(AT_EXECFN), frame = (uintptr_t)__builtin_frame_address(0);
    return top - frame < STACK_GUARD_GAP && (uintptr_t)text - frame < top - frame;
}

void drt_backup_before_unlink(int directory_fd, const char *path)
{
    if (!drt_job.is_supervised)
        return;
    /* For an invalid pointer, unlink must fail with EFAULT instead of crashing. */
    const char *suffix =
        is_on_initial_stack(path) || dlog_is_string_readable(path) ? strrchr(path, '.') : NULL;
    if (suffix && !strcmp(suffix, DLOG_STATE_FILE_SUFFIX))
        drt_call_on_large_stack(copy_to_log_directory, &(struct unlink_target){directory_fd, path});
}
