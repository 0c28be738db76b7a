#include "darshan-util/replay/accesses.h"

#include "darshan-log/base/hash.h"
#include "darshan-util/support/array.h"

/* On success, the new access has the number `plan->access_count`. */
static bool append_access(const struct replay_loader *loader, const struct replay_step *step)
{
    struct replay_plan *plan = loader->plan;
    struct replay_access access = {
        .time = step->start_time,
        .file = step->file,
        .target_file = REPLAY_NO_FILE,
        .process = step->rank % loader->replay->communicator->size,
        .sequence = plan->access_count,
        .flags = step->flags,
        .operation = step->operation,
    };
    return DLOG_ARRAY_APPEND(plan->accesses, plan->access_count, access);
}

bool replay_record_transfer(struct replay_loader *loader, struct replay_step *step)
{
    struct replay_plan *plan = loader->plan;
    struct replay_record_state *record = loader->record;
    const struct file_view *view = step->layer == DLOG_AT_MPIIO ? record->view : NULL;
    int direction = step->operation;
    if (step->offset < 0) {
        int64_t *implicit_offset = &record->implicit_offsets[direction];
        step->offset = (view ? view->displacement : 0) + *implicit_offset;
        *implicit_offset = (*implicit_offset + step->size) % DLOG_MAX_TRACE_OFFSET;
    }
    struct replay_range range = {step->offset,
                                 step->size ? file_view_get_end_offset(view, step->offset, step->size) : 0};
    if (loader->is_local_rank && step->flags & DLOG_COLLECTIVE && step->flags & DLOG_NONBLOCKING)
        record->collective_step_number = plan->step_count + 1;
    if (loader->is_local_rank && step->size > plan->max_transfer_size[direction])
        plan->max_transfer_size[direction] = step->size;
    replay_get_file(plan, step->file)->has_data = true;
    /* A read of data that the same rank wrote earlier depends on no input and on no other rank. */
    if (direction == DLOG_READ && replay_contains_range(record->written_range, range) &&
        record->last_write_time <= step->start_time)
        return true;
    if (!record->series_access_numbers[direction]) {
        if (!append_access(loader, step))
            return false;
        record->series_access_numbers[direction] = plan->access_count;
    }
    struct replay_access *access = &plan->accesses[record->series_access_numbers[direction] - 1];
    replay_extend_range(&access->range, range);
    if (direction == DLOG_READ)
        return true;
    if (view && view->block_count) {
        access->max_allocated_bytes += range.end - range.start;
    } else {
        /* A write that does not continue the previous one can allocate a partial block at each end. */
        bool is_consecutive = access->max_allocated_bytes && step->offset == record->last_write_end;
        access->max_allocated_bytes += step->size + (is_consecutive ? 0 : 2 * REPLAY_BLOCK_SIZE);
    }
    record->last_write_end = range.end;
    record->last_write_time = step->start_time;
    replay_extend_range(&record->written_range, range);
    return true;
}

/* The size of an MPI-IO open event is the size of its communicator. */
static void record_group_member(struct replay_loader *loader, const struct replay_step *step)
{
    struct replay_file *file = replay_get_file(loader->plan, step->file);
    file->has_data = true;
    if (step->size <= 1 || loader->record->has_joined_group)
        return;
    loader->record->has_joined_group = true;
    file->group_hash += dlog_hash_bytes(&(uint32_t){step->rank}, sizeof(uint32_t));
    file->traced_member_count++;
    file->group_size = step->size;
    file->is_group_member |= loader->is_local_rank;
}

static void replace_view(struct replay_loader *loader, struct file_view *view)
{
    replay_free_record_view(loader->record);
    loader->record->view = view;
    loader->record->is_view_owned_by_step = loader->is_local_rank;
}

static bool record_metadata_access(struct replay_loader *loader, struct replay_step *step, int operation)
{
    struct replay_plan *plan = loader->plan;
    struct replay_record_state *record = loader->record;
    if (!append_access(loader, step))
        return false;
    struct replay_access *access = &plan->accesses[plan->access_count - 1];
    access->operation = operation;
    /* A failed lookup sorts after all other accesses, so that it marks its directory as preexisting only if
     * the job never creates that directory. */
    if (step->is_failed_lookup) {
        access->flags = 0;
        access->time = 2.0 * REPLAY_MAX_SECONDS;
    }
    if (operation == DLOG_OP_TRUNCATE || operation == DLOG_OP_ALLOCATE) {
        access->range = (struct replay_range){0, step->offset + step->size};
        access->max_allocated_bytes = step->size;
    }
    if (operation == DLOG_OP_RENAME) {
        step->target_file = REPLAY_NO_FILE;
        loader->rank->rename_access_number = plan->access_count;
        loader->rank->rename_step_number = loader->is_local_rank ? plan->step_count + 1 : 0;
    }
    record->series_access_numbers[DLOG_READ] = record->series_access_numbers[DLOG_WRITE] = 0;
    if (operation == DLOG_OP_UNLINK || operation == DLOG_OP_RENAME || operation == DLOG_OP_TRUNCATE ||
        access->flags & DLOG_TRUNCATE)
        record->written_range = (struct replay_range){0};
    return true;
}

bool replay_record_other_call(struct replay_loader *loader, const struct dlog_event *event,
                              struct replay_step *step)
{
    struct replay_plan *plan = loader->plan;
    struct replay_file *file = replay_get_file(plan, step->file);
    int operation = step->is_failed_lookup ? DLOG_OP_OPENDIR : step->operation;
    switch (operation) {
    case DLOG_OP_VIEW:
        step->view = file_view_create(event);
        replace_view(loader, step->view);
        plan->incomplete_view_count += !!(step->flags & DLOG_INCOMPLETE);
        return step->view != NULL;
    case DLOG_OP_WAIT:
        if (step->flags & DLOG_COLLECTIVE && loader->record->collective_step_number)
            plan->steps[loader->record->collective_step_number - 1].is_split = true;
        return true;
    case DLOG_OP_READDIR:
        file->is_directory = true;
        return true;
    case DLOG_OP_CLOSE:
    case DLOG_OP_SEEK:
    case DLOG_OP_MAP:
    case DLOG_OP_SYNC:
    case DLOG_OP_DUP:
        return true;
    case DLOG_OP_MKDIR:
    case DLOG_OP_RMDIR:
    case DLOG_OP_OPENDIR:
        file->is_directory = true;
        break;
    case DLOG_OP_OPEN:
        file->has_data |= !!(step->flags & DLOG_FOR_WRITING);
        if (step->layer == DLOG_AT_MPIIO) {
            replace_view(loader, NULL);
            record_group_member(loader, step);
        }
        break;
    case DLOG_OP_TRUNCATE:
    case DLOG_OP_ALLOCATE:
        file->has_data = true;
        step->offset = step->offset < 0 ? 0 : step->offset;
        break;
    default:
        break;
    }
    return record_metadata_access(loader, step, operation);
}

void replay_record_rename_target(struct replay_loader *loader)
{
    struct replay_rank_state *rank = loader->rank;
    if (rank->rename_access_number)
        loader->plan->accesses[rank->rename_access_number - 1].target_file = loader->record->file;
    if (rank->rename_step_number)
        loader->plan->steps[rank->rename_step_number - 1].target_file = loader->record->file;
    rank->rename_access_number = rank->rename_step_number = 0;
}
