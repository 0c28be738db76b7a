/* The static functions that return an int return an MPI error code. */
#include "darshan-util/replay/mpiio-steps.h"

#include "darshan-util/replay/handle-table.h"
#include "darshan-util/replay/input-files.h"
#include "darshan-util/replay/mpi-groups.h"
#include "darshan-util/replay/step-errors.h"

enum { MAX_REQUEST_COUNT = 256, DATATYPE_CHUNK_SIZE = 1 << 30 };

struct replay_mpiio_state {
    struct dlog_hash_map groups;
    MPI_Request requests[MAX_REQUEST_COUNT]; /* the nonblocking transfers in progress */
    int request_count;
};

bool replay_begin_mpiio(struct replay *replay)
{
    replay->mpiio = calloc(1, sizeof *replay->mpiio);
    return replay->mpiio ? replay_create_mpi_groups(replay, &replay->mpiio->groups)
                         : dlog_set_out_of_memory(replay->error, "the MPI requests");
}

void replay_free_mpiio(struct replay *replay)
{
    if (replay->mpiio)
        dlog_hash_map_free(&replay->mpiio->groups);
    free(replay->mpiio);
    replay->mpiio = NULL;
}

/* Returns whether `result` is MPI_SUCCESS, and otherwise sets `replay->error`. */
static bool check_mpi_result(struct replay *replay, const struct replay_step *step, int result)
{
    char message[MPI_MAX_ERROR_STRING];
    int length;
    if (result == MPI_SUCCESS)
        return true;
    MPI_Error_string(result, message, &length);
    return replay_set_step_error(replay, step, message);
}

static MPI_File get_mpi_file(const struct replay_handle *handle)
{
    return *(MPI_File *)handle->mpi_file;
}

static int wait_for_requests(struct replay_mpiio_state *state)
{
    MPI_Status statuses[MAX_REQUEST_COUNT]; /* MPICH's MPI_STATUSES_IGNORE causes a warning from GCC */
    int count = state->request_count;
    state->request_count = 0;
    return count ? MPI_Waitall(count, state->requests, statuses) : MPI_SUCCESS;
}

/* Returns null after setting `replay->error`. */
static struct replay_handle *open_mpi_file(struct replay *replay, const struct replay_step *step,
                                           unsigned flags, bool is_collective)
{
    struct replay_file *file = replay_get_file(&replay->plan, step->file);
    MPI_Comm communicator =
        is_collective ? replay_get_file_communicator(&replay->mpiio->groups, file) : MPI_COMM_SELF;
    int mode = !(flags & DLOG_FOR_WRITING) ? MPI_MODE_RDONLY
               : flags & DLOG_FOR_READING  ? MPI_MODE_RDWR
                                           : MPI_MODE_WRONLY;
    if (flags & DLOG_FOR_WRITING && flags & DLOG_CREATE)
        mode |= MPI_MODE_CREATE;
    /* If a group's ranks open the file separately, the first close must not delete it for the others. */
    if (flags & DLOG_DELETE_ON_CLOSE && is_collective == (communicator != MPI_COMM_SELF))
        mode |= MPI_MODE_DELETE_ON_CLOSE;
    /* One rank cannot retry a collective open, so a missing parent directory or file is created before the
     * open. */
    if (mode & MPI_MODE_CREATE && !replay_get_file(&replay->plan, file->parent)->is_preexisting)
        replay_create_parent_directories(file);
    else if (!(mode & MPI_MODE_CREATE) && (!file->is_preexisting || !file->min_size))
        replay_create_file(file);
    file->min_size = 0;
    struct replay_handle *handle = replay_push_handle(replay, step, flags);
    if (!handle)
        return NULL;
    handle->mpi_file = malloc(sizeof(MPI_File));
    int result = handle->mpi_file
                     ? MPI_File_open(communicator, file->path, mode, MPI_INFO_NULL, handle->mpi_file)
                     : MPI_ERR_NO_MEM;
    return check_mpi_result(replay, step, result) ? handle : NULL;
}

static int close_newest_file(struct replay *replay, struct replay_handle **list)
{
    int result = wait_for_requests(replay->mpiio) ?: MPI_File_close((*list)->mpi_file);
    replay_pop_handle(list);
    return result;
}

/* Creates a committed datatype of the byte ranges `runs`, with the given extent. MPI block lengths are ints,
 * so each range becomes a block of whole chunks and a block of the remaining bytes. */
static int create_datatype(const struct file_view_block *runs, size_t run_count, int64_t extent,
                           MPI_Datatype *datatype)
{
    int *lengths = calloc(2 * run_count, sizeof *lengths), block_count = 0;
    MPI_Aint *offsets = calloc(2 * run_count, sizeof *offsets);
    MPI_Datatype *types = calloc(2 * run_count, sizeof(MPI_Datatype)), chunk_type, struct_type;
    bool is_allocated = lengths && offsets && types;
    if (is_allocated) {
        MPI_Type_contiguous(DATATYPE_CHUNK_SIZE, MPI_BYTE, &chunk_type);
        for (const struct file_view_block *run = runs; run < runs + run_count; run++)
            for (int is_remainder = 0; is_remainder < 2; is_remainder++) {
                int64_t remainder = run->size % DATATYPE_CHUNK_SIZE;
                lengths[block_count] = is_remainder ? remainder : run->size / DATATYPE_CHUNK_SIZE;
                offsets[block_count] = run->offset + (is_remainder ? run->size - remainder : 0);
                types[block_count] = is_remainder ? MPI_BYTE : chunk_type;
                block_count += lengths[block_count] != 0;
            }
        MPI_Type_create_struct(block_count, lengths, offsets, types, &struct_type);
        MPI_Type_create_resized(struct_type, 0, extent, datatype);
        MPI_Type_commit(datatype);
        MPI_Type_free(&struct_type);
        MPI_Type_free(&chunk_type);
    }
    free(lengths);
    free(offsets);
    free(types);
    return is_allocated ? MPI_SUCCESS : MPI_ERR_NO_MEM;
}

static int set_view(struct replay_handle *handle, const struct file_view *view)
{
    MPI_Datatype file_type = MPI_BYTE;
    int result = view->block_count
                     ? create_datatype(view->blocks, view->block_count, view->extent, &file_type)
                     : MPI_SUCCESS;
    if (result)
        return result;
    result = MPI_File_set_view(get_mpi_file(handle), view->displacement, MPI_BYTE, file_type, "native",
                               MPI_INFO_NULL);
    if (view->block_count)
        MPI_Type_free(&file_type);
    handle->view = view;
    return result;
}

/* Makes the split, nonblocking or blocking call of a transfer of `count` elements of `type`. */
static int call_transfer_function(struct replay *replay, const struct replay_step *step,
                                  struct replay_handle *handle, int count, MPI_Datatype type)
{
    bool is_write = step->operation == DLOG_OP_WRITE, is_collective = step->flags & DLOG_COLLECTIVE;
    struct replay_mpiio_state *state = replay->mpiio;
    MPI_File file = get_mpi_file(handle);
    MPI_Offset offset = file_view_get_position(handle->view, step->offset);
    char *buffer = replay->buffers[is_write];
    if (step->is_split) {
        handle->active_split = step;
        return is_write ? MPI_File_write_at_all_begin(file, offset, buffer, count, type)
                        : MPI_File_read_at_all_begin(file, offset, buffer, count, type);
    }
    if (step->flags & DLOG_NONBLOCKING) {
        int result = state->request_count == MAX_REQUEST_COUNT ? wait_for_requests(state) : MPI_SUCCESS;
        if (result)
            return result;
        MPI_Request *request = &state->requests[state->request_count++];
        if (is_write)
            return (is_collective ? MPI_File_iwrite_at_all : MPI_File_iwrite_at)(file, offset, buffer, count,
                                                                                 type, request);
        return (is_collective ? MPI_File_iread_at_all : MPI_File_iread_at)(file, offset, buffer, count, type,
                                                                           request);
    }
    MPI_Status status;
    if (!is_write)
        return (is_collective ? MPI_File_read_at_all : MPI_File_read_at)(file, offset, buffer, count, type,
                                                                         &status);
    if (is_collective)
        return MPI_File_write_at_all(file, offset, buffer, count, type, &status);
    /* Open MPI reports a full disk only through the element count in the status. */
    MPI_Count written_size = step->size;
    int result = MPI_File_write_at(file, offset, buffer, count, type, &status);
    if (!result)
        MPI_Get_elements_x(&status, MPI_BYTE, &written_size);
    return written_size < step->size ? MPI_ERR_IO : result;
}

static int execute_transfer(struct replay *replay, const struct replay_step *step,
                            struct replay_handle *handle)
{
    struct replay_file *file = replay_get_file(&replay->plan, step->file);
    int64_t end = step->size ? file_view_get_end_offset(handle->view, step->offset, step->size) : 0;
    if (step->operation == DLOG_OP_WRITE && end > file->min_size)
        file->min_size = end;
    else if (end > file->min_size)
        replay_ensure_data(replay, file, -1, (struct replay_range){step->offset, end});
    if (step->size <= INT_MAX)
        return call_transfer_function(replay, step, handle, step->size, MPI_BYTE);
    MPI_Datatype type;
    int result = create_datatype(&(struct file_view_block){0, step->size}, 1, step->size, &type);
    if (result)
        return result;
    result = call_transfer_function(replay, step, handle, 1, type);
    MPI_Type_free(&type);
    return result;
}

static int end_split_transfer(const struct replay *replay, struct replay_handle *handle)
{
    MPI_Status status;
    bool is_write = handle->active_split->operation == DLOG_OP_WRITE;
    handle->active_split = NULL;
    return is_write ? MPI_File_write_at_all_end(get_mpi_file(handle), replay->buffers[DLOG_WRITE], &status)
                    : MPI_File_read_at_all_end(get_mpi_file(handle), replay->buffers[DLOG_READ], &status);
}

static int call_with_handle(struct replay *replay, const struct replay_step *step,
                            struct replay_handle *handle)
{
    MPI_File file = get_mpi_file(handle);
    MPI_Offset size;
    if (step->operation <= DLOG_OP_WRITE)
        return execute_transfer(replay, step, handle);
    /* MPI requires nonblocking transfers to be complete before these collective calls. */
    int result = replay_is_collective_step(step) ? wait_for_requests(replay->mpiio) : MPI_SUCCESS;
    if (result)
        return result;
    switch (step->operation) {
    case DLOG_OP_VIEW:
        return set_view(handle, step->view);
    case DLOG_OP_SYNC:
        return MPI_File_sync(file);
    case DLOG_OP_STAT:
        return MPI_File_get_size(file, &size);
    case DLOG_OP_TRUNCATE:
        replay_get_file(&replay->plan, step->file)->min_size = 0;
        return MPI_File_set_size(file, step->offset);
    case DLOG_OP_ALLOCATE:
        return MPI_File_preallocate(file, step->offset + step->size);
    default:
        return MPI_SUCCESS;
    }
}

bool replay_execute_mpiio_step(struct replay *replay, const struct replay_step *step)
{
    struct replay_handle *handle = replay_find_newest_handle(replay, step);
    struct replay_file *file = replay_get_file(&replay->plan, step->file);
    switch (step->operation) {
    case DLOG_OP_OPEN:
        return open_mpi_file(replay, step, step->flags, step->size > 1) != NULL;
    case DLOG_OP_WAIT:
        if (step->flags & DLOG_COLLECTIVE && handle && handle->active_split)
            return check_mpi_result(replay, step, end_split_transfer(replay, handle));
        return check_mpi_result(replay, step, wait_for_requests(replay->mpiio));
    case DLOG_OP_CLOSE:
        return !handle || check_mpi_result(replay, step,
                                           close_newest_file(replay, replay_find_handle_list(replay, step)));
    case DLOG_OP_UNLINK:
        file->min_size = 0;
        /* The result is ignored, because several ranks may try to delete the same file. */
        MPI_File_delete(file->path, MPI_INFO_NULL);
        return true;
    default:
        if (!handle)
            handle = open_mpi_file(replay, step, DLOG_FOR_READING | DLOG_FOR_WRITING | DLOG_CREATE, false);
        return handle && check_mpi_result(replay, step, call_with_handle(replay, step, handle));
    }
}

static bool close_all_handles(struct replay *replay, uint32_t rank, uint32_t file)
{
    struct replay_step step = {
        .rank = rank, .file = file, .layer = DLOG_AT_MPIIO, .operation = DLOG_OP_CLOSE};
    while (replay_find_newest_handle(replay, &step))
        if (!replay_execute_mpiio_step(replay, &step))
            return false;
    return true;
}

bool replay_end_mpiio(struct replay *replay)
{
    /* MPI_File_close is collective, so all processes close the files of their groups in the same order. */
    for (uint32_t file = 0; replay->mpiio->groups.count && file < replay->plan.files.count; file++)
        if (replay_get_file(&replay->plan, file)->is_group_member &&
            !close_all_handles(replay, replay->communicator->process_index, file))
            return false;
    for (size_t i = 0; i < replay->handles.count; i++) {
        const struct replay_handle_lists *lists = dlog_hash_map_get_row(&replay->handles, i);
        if (!close_all_handles(replay, lists->rank, lists->file))
            return false;
    }
    return true;
}
