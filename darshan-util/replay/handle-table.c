#include "darshan-util/replay/handle-table.h"

/* The build requires a little-endian host, so the key equals the first two members of struct
 * replay_handle_lists. */
static uint64_t make_key(const struct replay_step *step)
{
    return (uint64_t)step->rank << 32 | step->file;
}

struct replay_handle **replay_find_handle_list(const struct replay *replay, const struct replay_step *step)
{
    struct replay_handle_lists *lists = dlog_hash_map_find(&replay->handles, make_key(step));
    return lists ? &lists->by_layer[step->layer] : NULL;
}

struct replay_handle *replay_find_newest_handle(const struct replay *replay, const struct replay_step *step)
{
    struct replay_handle **list = replay_find_handle_list(replay, step);
    return list ? *list : NULL;
}

struct replay_handle *replay_push_handle(struct replay *replay, const struct replay_step *step,
                                         unsigned flags)
{
    struct replay_handle_lists *lists = dlog_hash_map_find_or_insert(&replay->handles, make_key(step));
    struct replay_handle *handle = lists ? malloc(sizeof *handle) : NULL;
    if (!handle) {
        dlog_set_out_of_memory(replay->error, "a file handle");
        return NULL;
    }
    *handle = (struct replay_handle){.next = lists->by_layer[step->layer], .flags = flags};
    return lists->by_layer[step->layer] = handle;
}

void replay_pop_handle(struct replay_handle **list)
{
    struct replay_handle *handle = *list;
    *list = handle->next;
    free(handle->mpi_file);
    free(handle);
}

void replay_free_handles(struct replay *replay)
{
    for (size_t i = 0; i < replay->handles.count; i++) {
        struct replay_handle_lists *lists = dlog_hash_map_get_row(&replay->handles, i);
        for (int layer = 0; layer <= DLOG_AT_MPIIO; layer++)
            while (lists->by_layer[layer]) {
                if (layer != DLOG_AT_MPIIO)
                    replay_close_posix_handle(lists->by_layer[layer]);
                replay_pop_handle(&lists->by_layer[layer]);
            }
    }
    dlog_hash_map_free(&replay->handles);
}
