#include "darshan-log/base/mounts.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"

#include <limits.h>
#include <string.h>

enum { MAX_MOUNT_TABLE_SIZE = 1 << 26 };

bool dlog_is_path_in_directory(const char *path, size_t length, const char *directory,
                               size_t directory_length)
{
    directory_length -= directory_length && directory[directory_length - 1] == '/';
    return length >= directory_length && (length == directory_length || path[directory_length] == '/') &&
           !memcmp(path, directory, directory_length);
}

/* Decodes in place the octal escapes that the kernel writes for whitespace and backslashes. Returns the new
 * length of `path`. */
static size_t unescape_path(char *path)
{
    char *output = path;
    for (const char *input = path; *input; output++) {
        bool is_escape = input[0] == '\\' && input[1] && input[2] && input[3];
        *output = (char)(is_escape ? (input[1] & 3) << 6 | (input[2] & 7) << 3 | (input[3] & 7) : *input);
        input += is_escape ? 4 : 1;
    }
    *output = '\0';
    return output - path;
}

static bool is_kernel_interface(const struct dlog_file_system *mount)
{
    const char *path = mount->path;
    size_t length = mount->path_length;
    return dlog_is_path_in_directory(path, length, "/proc", 5) ||
           dlog_is_path_in_directory(path, length, "/sys", 4) ||
           (dlog_is_path_in_directory(path, length, "/dev", 4) &&
            !dlog_is_path_in_directory(path, length, "/dev/shm", 8));
}

static bool can_hold_user_files(const struct dlog_file_system *mount)
{
    return strcmp(mount->type, "autofs") != 0 && strcmp(mount->type, "rootfs") != 0 &&
           !dlog_is_path_in_directory(mount->path, mount->path_length, "/run", 4);
}

static bool is_local_mount(const struct dlog_file_system *mount)
{
    static const char local_types[][9] = {"tmpfs", "ext4",  "xfs",      "btrfs", "overlay",  "zfs",    "ext3",
                                          "ext2",  "ramfs", "rootfs",   "f2fs",  "bcachefs", "jfs",    "vfat",
                                          "exfat", "ntfs3", "squashfs", "erofs", "devtmpfs", "iso9660"};
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(local_types); i++)
        if (!strcmp(mount->type, local_types[i]))
            return true;
    return false;
}

void dlog_mounts_read(struct dlog_mounts *mounts)
{
    if (!dlog_buffer_append_file(&mounts->text, "/proc/self/mounts", MAX_MOUNT_TABLE_SIZE))
        return;
    for (char *remaining = mounts->text.data, *line; (line = strsep(&remaining, "\n"));) {
        strsep(&line, " ");
        char *path = strsep(&line, " "), *type = strsep(&line, " ");
        struct dlog_file_system mount = {type, path, type ? unescape_path(path) : 0};
        if (!type || is_kernel_interface(&mount))
            continue;
        if (can_hold_user_files(&mount))
            dlog_buffer_append(&mounts->list, &mount, sizeof mount);
        else if (!is_local_mount(&mount))
            dlog_buffer_append(&mounts->unlisted, &mount, sizeof mount);
    }
}

static struct dlog_file_system *find_longest_match(const struct dlog_buffer *mounts, const char *path,
                                                   size_t length)
{
    struct dlog_file_system *list = (struct dlog_file_system *)mounts->data, *longest_match = NULL;
    for (size_t i = 0; i < mounts->size / sizeof *list; i++)
        if ((!longest_match || list[i].path_length >= longest_match->path_length) &&
            dlog_is_path_in_directory(path, length, list[i].path, list[i].path_length))
            longest_match = &list[i];
    return longest_match;
}

struct dlog_file_system *dlog_find_mount(const struct dlog_mounts *mounts, const char *path, size_t length)
{
    return find_longest_match(&mounts->list, path, length);
}

void dlog_mounts_free(struct dlog_mounts *mounts)
{
    dlog_buffer_free(&mounts->text);
    dlog_buffer_free(&mounts->list);
    dlog_buffer_free(&mounts->unlisted);
}

/* `path` has no symbolic links. Without a mount table, as in a chroot without /proc, every path is local. */
static bool is_on_local_mount(const struct dlog_mounts *mounts, const char *path, size_t length)
{
    if (length == 4 && !memcmp(path, "/dev", 4)) /* It is not listed, and leads to /dev/shm. */
        return true;
    const struct dlog_file_system *mount = dlog_find_mount(mounts, path, length),
                                  *unlisted = find_longest_match(&mounts->unlisted, path, length);
    if (unlisted && (!mount || unlisted->path_length > mount->path_length))
        return false;
    return !mount || is_local_mount(mount);
}

/* Resolves `path` one component at a time, and tests each before accessing it. */
static bool resolve_locally(const struct dlog_mounts *mounts, const char *path)
{
    enum { MAX_LINK_COUNT = 40 };
    char resolved[PATH_MAX], pending[PATH_MAX];
    if (!dlog_make_absolute_path(resolved, path))
        return false;
    /* The unresolved components are kept at the end of `pending`, so a link's target fits before them. */
    char *next = pending + sizeof pending - strlen(resolved) - 1;
    memcpy(next, resolved, strlen(resolved) + 1);
    size_t length = 0;
    for (int link_count = 0; *(next += strspn(next, "/"));) {
        size_t name_length = strcspn(next, "/"), parent_length = length;
        const char *name = next;
        next += name_length;
        if (name_length <= 2 && !memcmp(name, "..", name_length)) {
            while (name_length == 2 && length && resolved[--length] != '/')
                ;
            continue;
        }
        if (length + name_length + 2 > sizeof resolved)
            return false;
        resolved[length] = '/';
        *(char *)mempcpy(resolved + length + 1, name, name_length) = '\0';
        length += name_length + 1;
        if (!is_on_local_mount(mounts, resolved, length))
            return false;
        long target_length = dlog_syscall(SYS_readlinkat, AT_FDCWD, resolved, pending, next - pending);
        if (target_length <= 0)
            continue;
        if (target_length == next - pending || ++link_count > MAX_LINK_COUNT)
            return false;
        next = memmove(next - target_length, pending, target_length);
        length = *next == '/' ? 0 : parent_length;
    }
    return length || is_on_local_mount(mounts, "/", 1);
}

bool dlog_is_local_path(const struct dlog_mounts *mounts, const char *path)
{
    struct dlog_mounts own_mounts = {0};
    if (!mounts)
        dlog_mounts_read(&own_mounts);
    bool is_local = resolve_locally(mounts ?: &own_mounts, path);
    dlog_mounts_free(&own_mounts);
    return is_local;
}
