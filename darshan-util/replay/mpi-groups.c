#include "darshan-util/replay/mpi-groups.h"

#include "darshan-log/base/hash.h"

/* MPI libraries limit the number of communicators. Files of further groups are opened with MPI_COMM_SELF. */
enum { MAX_GROUP_COUNT = 1000 };

struct rank_group {
    uint64_t group_hash;
    MPI_Comm communicator;
    uint64_t call_hash; /* the hash of this rank's sequence of collective calls in the group */
    bool has_communicator;
};

static struct rank_group *find_group(const struct dlog_hash_map *groups, const struct replay_file *file)
{
    return file->traced_member_count == file->group_size ? dlog_hash_map_find(groups, file->group_hash)
                                                         : NULL;
}

MPI_Comm replay_get_file_communicator(const struct dlog_hash_map *groups, const struct replay_file *file)
{
    const struct rank_group *group = find_group(groups, file);
    return group && group->communicator != MPI_COMM_NULL ? group->communicator : MPI_COMM_SELF;
}

/* Returns false if allocation fails. */
static bool split_communicators(const struct replay_plan *plan, struct dlog_hash_map *groups)
{
    for (size_t i = 0; i < plan->files.count && groups->count < MAX_GROUP_COUNT; i++) {
        const struct replay_file *file = replay_get_file(plan, i);
        if (!file->traced_member_count || file->traced_member_count != file->group_size)
            continue;
        struct rank_group *group = dlog_hash_map_find_or_insert(groups, file->group_hash);
        if (!group)
            return false;
        if (!group->has_communicator)
            MPI_Comm_split(MPI_COMM_WORLD, file->is_group_member ? 0 : MPI_UNDEFINED, 0,
                           &group->communicator);
        group->has_communicator = true;
    }
    return true;
}

/* Returns false if allocation fails. */
static bool hash_collective_calls(const struct replay_plan *plan, const struct dlog_hash_map *groups)
{
    if (!groups->count || !plan->files.count)
        return true;
    /* For each file, a stack with one bit for each open handle: 1 if its open was collective. */
    uint64_t *open_stacks = calloc(plan->files.count, sizeof *open_stacks);
    if (!open_stacks)
        return false;
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct replay_step *step = &plan->steps[i];
        struct rank_group *group =
            step->layer == DLOG_AT_MPIIO ? find_group(groups, replay_get_file(plan, step->file)) : NULL;
        if (!group)
            continue;
        if (step->operation == DLOG_OP_OPEN)
            open_stacks[step->file] = open_stacks[step->file] << 1 | (step->size > 1);
        uint64_t words[] = {group->call_hash, step->file, step->operation, step->is_split,
                            step->flags & ~(DLOG_POSITIONED | DLOG_INCOMPLETE)};
        if (open_stacks[step->file] & 1 && replay_is_collective_step(step))
            group->call_hash = dlog_hash_bytes(words, sizeof words);
        if (step->operation == DLOG_OP_CLOSE)
            open_stacks[step->file] >>= 1;
    }
    free(open_stacks);
    return true;
}

/* Frees the communicator of each group whose members have different sequences of collective calls. */
static void discard_inconsistent_groups(const struct dlog_hash_map *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        struct rank_group *group = dlog_hash_map_get_row(groups, i);
        /* One reduction yields the maximum and the negated minimum. */
        int64_t bounds[2] = {group->call_hash >> 1, -(int64_t)(group->call_hash >> 1)};
        if (group->communicator == MPI_COMM_NULL)
            continue;
        MPI_Allreduce(MPI_IN_PLACE, bounds, 2, MPI_INT64_T, MPI_MAX, group->communicator);
        if (bounds[0] != -bounds[1])
            MPI_Comm_free(&group->communicator);
    }
}

static void report_missing_groups(const struct replay *replay, const struct dlog_hash_map *groups)
{
    const struct replay_plan *plan = &replay->plan;
    int is_group_missing = false;
    for (size_t i = 0; i < plan->files.count; i++) {
        const struct replay_file *file = replay_get_file(plan, i);
        is_group_missing |=
            file->is_group_member && replay_get_file_communicator(groups, file) == MPI_COMM_SELF;
    }
    MPI_Allreduce(MPI_IN_PLACE, &is_group_missing, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (!is_group_missing || replay->communicator->process_index != 0)
        return;
    if (replay->communicator->size == plan->rank_count)
        dlog_report_message(
            replay->options->warning_handler,
            "collective calls are replayed on MPI_COMM_SELF, because the collective calls in the "
            "ranks' traces do not match");
    else
        dlog_report_message(
            replay->options->warning_handler,
            "collective calls are replayed on MPI_COMM_SELF, because the process count is %d, "
            "expected one process for each of the %d ranks",
            replay->communicator->size, (int)plan->rank_count);
}

bool replay_create_mpi_groups(const struct replay *replay, struct dlog_hash_map *groups)
{
    const struct replay_plan *plan = &replay->plan;
    *groups = DLOG_HEAP_HASH_MAP(sizeof(struct rank_group));
    if ((replay->communicator->size == plan->rank_count && !split_communicators(plan, groups)) ||
        !hash_collective_calls(plan, groups))
        return dlog_set_out_of_memory(replay->error, "the MPI groups");
    discard_inconsistent_groups(groups);
    report_missing_groups(replay, groups);
    return true;
}
