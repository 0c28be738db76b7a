#include "darshan-util/replay/posix-handles.h"

#include "darshan-log/base/sys.h"
#include "darshan-util/replay/input-files.h"
#include "darshan-util/replay/step-errors.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { READ_WRITE_FLAGS = DLOG_FOR_READING | DLOG_FOR_WRITING };
enum { MAX_OPEN_ATTEMPTS = 5 };
/* Once a usable handle is found, the search for a better one stops after this many handles. */
enum { MAX_SEARCHED_HANDLES = 16 };

static bool close_first_handle(struct replay *replay, struct replay_handle **list, uint32_t file)
{
    bool is_closed =
        !replay_close_posix_handle(*list) ||
        dlog_set_error(replay->error, "cannot close %s: %m", replay_get_file(&replay->plan, file)->path + 1);
    replay_pop_handle(list);
    return is_closed;
}

bool replay_close_all_posix_files(struct replay *replay)
{
    for (size_t i = 0; i < replay->handles.count; i++) {
        struct replay_handle_lists *lists = dlog_hash_map_get_row(&replay->handles, i);
        for (int layer = 0; layer < DLOG_AT_MPIIO; layer++)
            while (lists->by_layer[layer])
                if (!close_first_handle(replay, &lists->by_layer[layer], lists->file))
                    return false;
    }
    return true;
}

/* O_APPEND is omitted, so that each write has the job's offset in whatever order the ranks run. */
static int get_open_flags(unsigned flags)
{
    int access_mode = !(flags & DLOG_FOR_WRITING) ? O_RDONLY : flags & DLOG_FOR_READING ? O_RDWR : O_WRONLY;
    return access_mode | O_NOFOLLOW | !!(flags & DLOG_CREATE) * O_CREAT |
           !!(flags & DLOG_EXCLUSIVE) * O_EXCL | !!(flags & DLOG_TRUNCATE) * O_TRUNC |
           !!(flags & DLOG_DIRECT) * O_DIRECT | !!(flags & DLOG_SYNCHRONOUS) * O_DSYNC;
}

static const char *get_fopen_mode(unsigned flags)
{
    bool is_readable = flags & DLOG_FOR_READING;
    if (!(flags & DLOG_FOR_WRITING))
        return "r";
    if (flags & DLOG_APPEND)
        return is_readable ? "a+" : "a";
    return flags & DLOG_TRUNCATE ? (is_readable ? "w+" : "w") : "r+";
}

/* Takes ownership of `stream`, or of `fd` if `stream` is null. */
static struct replay_handle *add_handle(struct replay *replay, const struct replay_step *step, unsigned flags,
                                        int fd, FILE *stream)
{
    struct replay_handle *handle = replay_push_handle(replay, step, flags);
    if (!handle) {
        replay_close_posix_handle(&(struct replay_handle){.fd = fd, .stream = stream});
        return NULL;
    }
    handle->fd = stream ? stream->_fileno : fd; /* a profiler of the replay would count fileno() */
    handle->stream = stream;
    return handle;
}

struct replay_handle *replay_open_posix_file(struct replay *replay, const struct replay_step *step,
                                             unsigned flags)
{
    struct replay_file *file = replay_get_file(&replay->plan, step->file);
    /* The trace does not say which of two descriptors a close refers to. The new descriptor therefore also
     * gets the access mode of the previous one, and replay_close_posix_file closes the previous one first. */
    const struct replay_handle *previous =
        step->layer == DLOG_AT_POSIX ? replay_find_newest_handle(replay, step) : NULL;
    flags =
        file->is_directory ? DLOG_FOR_READING : flags | (previous ? previous->flags & READ_WRITE_FLAGS : 0);
    if (flags & DLOG_TRUNCATE || file->is_shared)
        file->min_size = 0;
    for (int attempt = 0; attempt < MAX_OPEN_ATTEMPTS; attempt++) {
        FILE *stream = step->layer == DLOG_AT_STDIO ? fopen(file->path, get_fopen_mode(flags)) : NULL;
        int fd = step->layer == DLOG_AT_STDIO ? -1 : open(file->path, get_open_flags(flags), 0666);
        if (stream || fd >= 0)
            return add_handle(replay, step, flags, fd, stream);
        if (errno == ENOENT) {
            replay_create_file(file);
        } else if (errno == EMFILE) {
            if (!replay_close_all_posix_files(replay))
                return NULL;
        } else if (errno == EINVAL && flags & DLOG_DIRECT) {
            replay_report_mismatch(replay, step, "the file system does not support O_DIRECT");
            flags &= ~DLOG_DIRECT;
        } else if (errno != EEXIST) {
            break;
        }
        flags &= ~DLOG_EXCLUSIVE;
    }
    replay_set_step_error(replay, step, strerror(errno));
    return NULL;
}

/* The job inherited this descriptor, so the open is hidden from a profiler of the replay. */
static struct replay_handle *open_inherited_file(struct replay *replay, const struct replay_step *step)
{
    const struct replay_file *file = replay_get_file(&replay->plan, step->file);
    int fd = replay_open_unprofiled(file);
    if (fd < 0 && errno == EMFILE) {
        if (!replay_close_all_posix_files(replay))
            return NULL;
        fd = replay_open_unprofiled(file);
    }
    FILE *stream =
        fd >= 0 && step->layer == DLOG_AT_STDIO ? fdopen(fd, file->is_directory ? "r" : "r+") : NULL;
    if (fd >= 0 && (stream || step->layer != DLOG_AT_STDIO))
        return add_handle(replay, step, READ_WRITE_FLAGS, fd, stream);
    replay_set_step_error(replay, step, strerror(errno));
    if (fd >= 0)
        dlog_sys_close(fd);
    return NULL;
}

struct replay_handle *replay_select_posix_handle(struct replay *replay, const struct replay_step *step,
                                                 unsigned access_flags)
{
    struct replay_handle *best = NULL, *handle = replay_find_newest_handle(replay, step);
    for (int i = 0; handle && (!best || i < MAX_SEARCHED_HANDLES); handle = handle->next, i++)
        if ((handle->flags & access_flags) == access_flags &&
            (!best ||
             (step->offset >= 0 && handle->position == step->offset && best->position != step->offset)))
            best = handle;
    if (best)
        return best;
    /* DXT does not record opens. */
    if (replay->trace_kind == DLOG_DXT_TRACE)
        return replay_open_posix_file(replay, step, READ_WRITE_FLAGS | DLOG_CREATE);
    return open_inherited_file(replay, step);
}

bool replay_duplicate_posix_handle(struct replay *replay, const struct replay_step *step)
{
    struct replay_handle *original = replay_select_posix_handle(replay, step, 0);
    if (!original)
        return false;
    int fd = original->stream ? -1 : dup(original->fd);
    if (fd < 0)
        return true;
    struct replay_handle *duplicate =
        add_handle(replay, step, original->flags & ~DLOG_DELETE_ON_CLOSE, fd, NULL);
    if (duplicate)
        duplicate->position = original->position = -1;
    return duplicate != NULL;
}

bool replay_close_posix_file(struct replay *replay, const struct replay_step *step)
{
    struct replay_handle **list = replay_find_handle_list(replay, step);
    if (!list || !*list)
        return true;
    /* The newest descriptor has the access modes of all earlier ones, so it stays open if they differ. */
    if (step->layer == DLOG_AT_POSIX && (*list)->next &&
        ((*list)->flags ^ (*list)->next->flags) & READ_WRITE_FLAGS)
        list = &(*list)->next;
    if ((*list)->flags & DLOG_DELETE_ON_CLOSE)
        dlog_sys_unlink(replay_get_file(&replay->plan, step->file)->path);
    return close_first_handle(replay, list, step->file);
}
