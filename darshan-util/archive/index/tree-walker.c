#include "darshan-util/archive/index/tree-walker.h"

#include "darshan-log/base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct name_count_entry {
    uint64_t path_hash;
    int64_t name_count;
};

static bool enter_directory(struct archive_tree_walker *walker, int parent_fd, const char *name)
{
    size_t length = strlen(walker->path);
    /* The path of any file in the directory must fit too, with two slashes and a NUL. */
    if (walker->depth == ARCHIVE_MAX_TREE_DEPTH || length + strlen(name) + NAME_MAX + 3 > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    DIR *stream = fdopendir(fd);
    if (!stream) {
        close(fd);
        return false;
    }
    /* The path of "/" is stored as the empty string, so that "/NAME" can be appended to every path. */
    length += sprintf(walker->path + length, walker->depth ? "/%s" : "%s", strcmp(name, "/") ? name : "");
    walker->stack[walker->depth++] = (struct archive_open_directory){.stream = stream, .path_length = length};
    return true;
}

static void leave_directory(struct archive_tree_walker *walker)
{
    const struct archive_open_directory *directory = &walker->stack[--walker->depth];
    if (directory->name_count) {
        struct name_count_entry *entry = dlog_hash_map_find_or_insert(
            &walker->name_counts, dlog_hash_bytes(walker->path, directory->path_length));
        if (entry)
            entry->name_count = directory->name_count;
    }
    closedir(directory->stream);
    walker->path[walker->depth ? directory[-1].path_length : 0] = '\0';
}

/* Reports errno, and skips the rest of the current directory. */
static void abandon_directory(struct archive_tree_walker *walker)
{
    dlog_report_message(walker->warnings, "cannot list the directory %s: %m", walker->path);
    walker->listing_failed = true;
    leave_directory(walker);
}

bool archive_open_tree_walker(struct archive_tree_walker *walker, const char *root,
                              const struct dlog_message_handler *warnings)
{
    *walker =
        (struct archive_tree_walker){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                     .warnings = warnings,
                                     .name_counts = DLOG_HEAP_HASH_MAP(sizeof(struct name_count_entry))};
    return enter_directory(walker, AT_FDCWD, root);
}

void archive_close_tree_walker(struct archive_tree_walker *walker)
{
    while (walker->depth)
        closedir(walker->stack[--walker->depth].stream);
    dlog_hash_map_free(&walker->name_counts);
}

/* Returns a DT_ constant. Some file systems do not provide one in the directory entry. */
static int get_entry_type(DIR *stream, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN ||
        fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return entry->d_type;
    return IFTODT(status.st_mode);
}

/* Processes one directory entry. Returns false if the current directory has changed. */
static bool read_next_entry(struct archive_tree_walker *walker, struct archive_name_batch *batch)
{
    struct archive_open_directory *directory = &walker->stack[walker->depth - 1];
    errno = 0;
    const struct dirent *entry = readdir(directory->stream);
    if (!entry) {
        if (errno)
            abandon_directory(walker);
        else
            leave_directory(walker);
        return false;
    }
    const char *name = entry->d_name, *suffix = strrchr(name, '.');
    if (!strcmp(name, ".") || !strcmp(name, ".."))
        return true;
    int type = get_entry_type(directory->stream, entry);
    if (type == DT_DIR && enter_directory(walker, dirfd(directory->stream), name))
        return false;
    if (type == DT_REG && (!suffix || strcasecmp(suffix, ".darshan") != 0)) {
        walker->ignored_file_count++;
        return true;
    }
    if (!batch->count) {
        strcpy(batch->directory_path, walker->path);
        batch->directory_fd = fcntl(dirfd(directory->stream), F_DUPFD_CLOEXEC, 0);
        if (batch->directory_fd < 0) {
            abandon_directory(walker);
            return false;
        }
    }
    strcpy(batch->names[batch->count++], name);
    directory->name_count++;
    return true;
}

bool archive_read_name_batch(struct archive_tree_walker *walker, struct archive_name_batch *batch,
                             size_t max_count)
{
    batch->count = 0;
    pthread_mutex_lock(&walker->mutex);
    while (walker->depth && batch->count < max_count)
        if (!read_next_entry(walker, batch) && batch->count)
            break;
    pthread_mutex_unlock(&walker->mutex);
    return batch->count > 0;
}

int64_t archive_get_name_count(const struct archive_tree_walker *walker, const char *directory_path)
{
    const struct name_count_entry *entry =
        dlog_hash_map_find(&walker->name_counts, dlog_hash_bytes(directory_path, strlen(directory_path)));
    return entry ? entry->name_count : 0;
}
