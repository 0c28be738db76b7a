#include "darshan-runtime/store/path-names.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/store/descriptors.h"
#include "darshan-runtime/store/record-table.h"

#include <string.h>

static const struct drt_name empty_name = {"", 0};
static _Atomic bool cwd_cache_disabled;

void drt_disable_cwd_cache(void)
{
    cwd_cache_disabled = true;
}

static struct drt_name get_cwd(struct drt_thread *thread)
{
    unsigned generation = thread->process->cwd_generation;
    if (thread->cwd_generation != generation || cwd_cache_disabled) {
        long size = dlog_syscall(SYS_getcwd, thread->cwd, sizeof thread->cwd);
        if (size < 0 && errno != ENOENT && thread->process->state_file) /* Relative paths get no record. */
            drt_mark_region_partial(thread->process, DLOG_POSIX);
        thread->cwd_length = size > 0 && thread->cwd[0] == '/' ? size - 1 : 0;
        thread->cwd_generation = generation;
    }
    return (struct drt_name){thread->cwd, thread->cwd_length};
}

struct file_type {
    mode_t mode; /* 0 on failure */
    bool is_deleted;
};

static NOINLINE struct file_type query_file_type_with_fstat(int fd)
{
    struct stat status;
    return dlog_sys_fstat(fd, &status) == 0 ? (struct file_type){status.st_mode, !status.st_nlink}
                                            : (struct file_type){0};
}

/* Prefers the kernel's cached attributes. On NFS, fstat writes back the file's dirty pages, and on any
 * network or FUSE file system it waits for the server. Older seccomp filters do not know statx. */
static struct file_type query_file_type(int fd)
{
    struct statx status;
    if (!dlog_has_seccomp_filter && dlog_syscall(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                                                 STATX_TYPE | STATX_NLINK, &status) == 0)
        return (struct file_type){status.stx_mode, !status.stx_nlink};
    return query_file_type_with_fstat(fd);
}

NOINLINE struct drt_name drt_query_descriptor_name(struct drt_thread *thread, int fd)
{
    static const char deleted_suffix[] = " (deleted)";
    const ssize_t suffix_length = sizeof deleted_suffix - 1;
    char link_path[40];
    struct file_type type = query_file_type(fd);
    if (!S_ISREG(type.mode) && !S_ISDIR(type.mode))
        return empty_name;
    dlog_append_decimal(stpcpy(link_path, "/proc/thread-self/fd/"), fd);
    char *name = thread->name_buffer;
    ssize_t length = dlog_syscall(SYS_readlinkat, AT_FDCWD, link_path, name, PATH_MAX - 1);
    if (length <= 0 || name[0] != '/' || (type.is_deleted && !strncmp(name, "/memfd:", 7)))
        return empty_name;
    if (type.is_deleted && length > suffix_length &&
        !memcmp(name + length - suffix_length, deleted_suffix, suffix_length))
        length -= suffix_length;
    return (struct drt_name){name, length};
}

static struct drt_name get_base_directory(struct drt_thread *thread, int directory_fd, const char *path)
{
    if (*path == '/')
        return (struct drt_name){"/", 1};
    if (directory_fd == AT_FDCWD)
        return get_cwd(thread);
    const struct drt_description *description = drt_find_description(directory_fd);
    return description && !description->record->is_aggregate
               ? drt_get_record_name(description->record)
               : drt_query_descriptor_name(thread, directory_fd);
}

/* Returns true if no slash in `path` is followed by a slash, a dot or the terminating NUL. It tests 16 bytes
 * at a time, and returns false for shorter paths. */
static bool is_normalized(const char *path, size_t length)
{
    typedef char byte_vector __attribute__((vector_size(16)));
    byte_vector current, next, matches = {0};
    if (length < sizeof current)
        return false;
    for (size_t offset = 0; offset < length; offset += sizeof current) {
        const char *start = path + (offset + sizeof current < length ? offset : length - sizeof current);
        memcpy(&current, start, sizeof current);
        memcpy(&next, start + 1, sizeof next);
        matches |= (current == '/') & ((next == '/') | (next == '.') | (next == '\0'));
    }
    return !(__int128)matches;
}

/* If the first `length` bytes of the name buffer name a symbolic link, replaces them with the link's target,
 * because "link/.." is the parent of the target. Returns the new length. */
static COLD size_t follow_link(struct drt_thread *thread, size_t length)
{
    char byte;
    thread->name_buffer[length] = '\0';
    if (dlog_syscall(SYS_readlinkat, AT_FDCWD, thread->name_buffer, &byte, 1) < 0)
        return length;
    int fd = dlog_sys_open(thread->name_buffer, O_PATH | O_DIRECTORY, 0);
    if (fd < 0)
        return length;
    length = drt_query_descriptor_name(thread, fd).length ?: length;
    dlog_sys_close(fd);
    return length;
}

static NOINLINE FLATTEN struct drt_name normalize_path(struct drt_thread *thread, int directory_fd,
                                                       const char *path)
{
    struct drt_name base = get_base_directory(thread, directory_fd, path);
    if (!base.length || base.length >= PATH_MAX)
        return empty_name;
    char *name = memmove(thread->name_buffer, base.text, base.length);
    size_t length = base.length == 1 ? 0 : base.length;
    /* The length of the prefix of `name` that is known to contain no symbolic link. */
    size_t resolved_length = directory_fd == AT_FDCWD ? length : 0;
    for (const char *end; *path; path = end + (*end != '\0')) {
        end = strchrnul(path, '/');
        size_t component_length = end - path;
        if (component_length == 2 && path[0] == '.' && path[1] == '.') {
            if (length > resolved_length)
                length = follow_link(thread, length);
            while (length && name[--length] != '/')
                ;
            resolved_length = MIN(length, resolved_length);
        } else if (component_length > 1 || (component_length && path[0] != '.')) {
            if (length + component_length + 1 >= PATH_MAX)
                return empty_name;
            name[length] = '/';
            memcpy(name + length + 1, path, component_length);
            length += component_length + 1;
        }
    }
    name[0] = '/';
    return (struct drt_name){name, length ?: 1};
}

struct drt_name drt_resolve_path(struct drt_thread *thread, int directory_fd, const char *path)
{
    size_t length = strlen(path);
    return *path == '/' && is_normalized(path, length) ? (struct drt_name){path, length}
                                                       : normalize_path(thread, directory_fd, path);
}

struct drt_name drt_get_parent_name(struct drt_name name)
{
    const char *slash = memrchr(name.text, '/', name.length);
    return slash ? (struct drt_name){name.text, slash > name.text ? slash - name.text : 1} : empty_name;
}

struct drt_name drt_append_name_suffix(struct drt_thread *thread, struct drt_name name, const char *suffix)
{
    if (!name.length || name.length >= PATH_MAX)
        return empty_name;
    char *buffer = memmove(thread->name_buffer, name.text, name.length);
    return (struct drt_name){buffer, stpcpy(buffer + name.length, suffix) - buffer};
}

const char *drt_skip_driver_prefix(const char *path)
{
    static const char prefixes[][10] = {"ufs:",   "nfs:", "lustre:", "gpfs:", "daos:",    "pvfs2:",
                                        "panfs:", "xfs:", "testfs:", "ime:",  "quobyte:", "beegfs:"};
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(prefixes); i++)
        if (!strncasecmp(path, prefixes[i], strlen(prefixes[i])))
            return path + strlen(prefixes[i]);
    return path;
}
