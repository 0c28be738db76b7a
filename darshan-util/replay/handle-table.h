/* The open files of a replay: a list of handles for each rank, file and layer, with the newest first. */
#ifndef DARSHAN_UTIL_REPLAY_HANDLE_TABLE_H
#define DARSHAN_UTIL_REPLAY_HANDLE_TABLE_H

#include "darshan-util/replay/context.h"

struct replay_handle {
    struct replay_handle *next; /* the previously opened handle */
    unsigned flags;             /* the flags of the open event */
    /* POSIX and STDIO */
    int fd;
    FILE *stream;
    int64_t position; /* -1 if a duplicate of the descriptor shares the file offset */
    /* MPI-IO */
    void *mpi_file; /* an allocated MPI_File */
    const struct file_view *view;
    const struct replay_step *active_split; /* a split collective transfer that has begun, or null */
};

struct replay_handle_lists {
    uint32_t file, rank; /* the key of the row */
    struct replay_handle *by_layer[DLOG_AT_MPIIO + 1];
};

/* Returns the list for the step's rank, file and layer. If none was ever opened, returns null. */
struct replay_handle **replay_find_handle_list(const struct replay *replay, const struct replay_step *step);

/* Returns the first handle of the step's list, or null. */
struct replay_handle *replay_find_newest_handle(const struct replay *replay, const struct replay_step *step);

/* Prepends a handle to the step's list. Returns null after setting `replay->error`. */
struct replay_handle *replay_push_handle(struct replay *replay, const struct replay_step *step,
                                         unsigned flags);

/* Removes and frees the first handle of `list`, without closing its file. */
void replay_pop_handle(struct replay_handle **list);

/* Frees the table. Closes any remaining descriptors and streams, ignoring errors. MPI files are not closed,
 * because MPI_File_close is collective. */
void replay_free_handles(struct replay *replay);

/* Returns 0, or -1 with errno set. */
static inline int replay_close_posix_handle(const struct replay_handle *handle)
{
    return handle->stream ? fclose(handle->stream) : close(handle->fd);
}

#endif
