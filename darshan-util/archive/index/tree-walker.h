/* A depth-first traversal of the log tree that distributes batches of file names to several threads. Any user
 * can write to the tree, so it follows no symbolic link and limits its depth. */
#ifndef DARSHAN_UTIL_ARCHIVE_INDEX_TREE_WALKER_H
#define DARSHAN_UTIL_ARCHIVE_INDEX_TREE_WALKER_H

#include "darshan-log/base/hash-map.h"
#include "darshan-util/support/error.h"

#include <dirent.h>
#include <pthread.h>

enum { ARCHIVE_MAX_TREE_DEPTH = 32, ARCHIVE_MAX_BATCH_SIZE = 32 };

/* Entries of one directory: the files named *.darshan, and those that the indexer must report as skipped,
 * which are symbolic links, special files and directories that cannot be entered. */
struct archive_name_batch {
    int directory_fd; /* the caller closes it */
    size_t count;
    char directory_path[PATH_MAX], names[ARCHIVE_MAX_BATCH_SIZE][NAME_MAX + 1];
};

struct archive_tree_walker {
    pthread_mutex_t mutex;
    const struct dlog_message_handler *warnings;
    char path[PATH_MAX]; /* the path of the innermost open directory */
    struct archive_open_directory {
        DIR *stream;
        size_t path_length;
        int64_t name_count; /* the number of its entries added to batches so far */
    } stack[ARCHIVE_MAX_TREE_DEPTH];
    int depth;
    struct dlog_hash_map name_counts; /* the name_count of each finished directory, by path hash */
    int64_t ignored_file_count;       /* regular files with another suffix */
    bool listing_failed; /* a directory was read only in part, which was reported to `warnings` */
};

/* `root` must be absolute and contain no symbolic link. Returns false, with errno set, if it cannot be
 * listed. */
bool archive_open_tree_walker(struct archive_tree_walker *walker, const char *root,
                              const struct dlog_message_handler *warnings);
void archive_close_tree_walker(struct archive_tree_walker *walker);

/* Fills `batch` with up to `max_count` names. Returns false at the end of the tree. Thread-safe. */
bool archive_read_name_batch(struct archive_tree_walker *walker, struct archive_name_batch *batch,
                             size_t max_count);

/* After the traversal, returns a lower bound of the number of names that `directory_path` contributed. It is
 * exact unless memory ran out. */
int64_t archive_get_name_count(const struct archive_tree_walker *walker, const char *directory_path);

#endif
