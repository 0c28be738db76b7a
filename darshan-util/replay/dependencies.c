#include "darshan-util/replay/dependencies.h"

#include "darshan-log/base/macros.h"
#include "darshan-util/support/array.h"

/* A set of processes, reduced to: empty, one process (its index plus 1), or more than one. */
typedef int64_t process_set;
enum { NO_PROCESS = 0, MULTIPLE_PROCESSES = -1 };

struct file_state {
    bool is_accessed;
    bool is_created_by_job;           /* a directory that the job created, or a file below one */
    struct replay_file *initial_file; /* the file whose initial contents this path holds, or null */
    struct replay_range written_range;
    double allocated_bytes;
    process_set all_users;
    /* The processes that used, created or removed, and extended the file since barrier number `epoch`. */
    size_t epoch;
    process_set users, modifiers, writers;
};

struct simulation {
    struct replay_plan *plan;
    struct file_state *states;          /* indexed by file */
    const struct replay_access *access; /* the current access */
    double allocated_bytes, peak_allocated_bytes;
    bool is_out_of_memory;
};

static double round_up_to_blocks(double bytes)
{
    return bytes < 0x1p62 ? ((int64_t)bytes + REPLAY_BLOCK_SIZE - 1) & -REPLAY_BLOCK_SIZE : bytes;
}

static bool contains_other_process(const struct simulation *simulation, process_set set)
{
    return set != NO_PROCESS && set != simulation->access->process + 1;
}

static void add_current_process(const struct simulation *simulation, process_set *set)
{
    *set = contains_other_process(simulation, *set) ? MULTIPLE_PROCESSES
                                                    : (process_set)simulation->access->process + 1;
}

/* Clears the state's per-epoch sets first, if a barrier was added since they were last used. */
static struct file_state *get_file_state(struct simulation *simulation, uint32_t file)
{
    struct file_state *state = &simulation->states[file];
    if (state->epoch != simulation->plan->barrier_count) {
        state->epoch = simulation->plan->barrier_count;
        state->users = state->modifiers = state->writers = NO_PROCESS;
    }
    return state;
}

/* Adds a barrier before the current access if `predecessors` contains another process. */
static void add_dependency(struct simulation *simulation, process_set predecessors)
{
    struct replay_plan *plan = simulation->plan;
    if (contains_other_process(simulation, predecessors) &&
        !DLOG_ARRAY_APPEND(plan->barrier_times, plan->barrier_count, simulation->access->time))
        simulation->is_out_of_memory = true;
}

static void set_allocated_bytes(struct simulation *simulation, struct file_state *state, double bytes)
{
    simulation->allocated_bytes += bytes - state->allocated_bytes;
    state->allocated_bytes = bytes;
    simulation->peak_allocated_bytes = MAX(simulation->peak_allocated_bytes, simulation->allocated_bytes);
}

/* Records a use of a file and its parent directories. A file is preexisting if its first use does not create
 * it, and it is not in a directory that the job created. */
static struct file_state *record_use(struct simulation *simulation, uint32_t file_index, bool can_create)
{
    struct replay_file *file = replay_get_file(simulation->plan, file_index);
    bool is_in_new_directory =
        file_index != REPLAY_ROOT_FILE && record_use(simulation, file->parent, false)->is_created_by_job;
    if (!can_create)
        add_dependency(simulation, get_file_state(simulation, file_index)->modifiers);
    struct file_state *state = get_file_state(simulation, file_index);
    if (!state->is_accessed) {
        state->is_accessed = true;
        state->is_created_by_job = is_in_new_directory || (can_create && file->is_directory);
        state->initial_file = is_in_new_directory ? NULL : file;
        file->is_preexisting = !can_create && !is_in_new_directory;
        if (can_create)
            add_current_process(simulation, &state->modifiers);
    }
    add_current_process(simulation, &state->users);
    add_current_process(simulation, &state->all_users);
    file->is_shared = state->all_users == MULTIPLE_PROCESSES;
    return state;
}

/* Records a call that creates, removes, renames or truncates a file. A truncation depends only on earlier
 * writes, so that ranks which all open a file with O_TRUNC do not wait for each other. */
static struct file_state *record_modification(struct simulation *simulation, uint32_t file,
                                              bool is_truncation)
{
    struct file_state *state = get_file_state(simulation, file);
    add_dependency(simulation, is_truncation ? state->writers : state->users);
    state = get_file_state(simulation, file);
    add_current_process(simulation, &state->modifiers);
    add_current_process(simulation, &state->users);
    return state;
}

static void discard_contents(struct simulation *simulation, struct file_state *state)
{
    state->initial_file = NULL;
    state->written_range = (struct replay_range){0};
    set_allocated_bytes(simulation, state, 0);
}

static void simulate_write(struct simulation *simulation, struct file_state *state)
{
    const struct replay_access *access = simulation->access;
    if (!replay_contains_range(state->written_range, access->range))
        add_current_process(simulation, &state->writers);
    replay_extend_range(&state->written_range, access->range);
    double estimated_bytes = round_up_to_blocks(state->allocated_bytes + access->max_allocated_bytes);
    double file_size = round_up_to_blocks(state->written_range.end);
    set_allocated_bytes(simulation, state, MIN(estimated_bytes, file_size));
}

static void simulate_read(struct simulation *simulation, struct file_state *state)
{
    add_dependency(simulation, state->writers);
    if (state->initial_file && !replay_contains_range(state->written_range, simulation->access->range)) {
        replay_extend_range(&state->initial_file->input_range, simulation->access->range);
        state->initial_file->is_preexisting = true;
    }
}

static void simulate_rename(struct simulation *simulation, struct file_state *source_state)
{
    const struct replay_access *access = simulation->access;
    struct file_state old_state = *source_state;
    discard_contents(simulation, source_state);
    if (access->target_file == REPLAY_NO_FILE)
        return;
    struct replay_file *source = replay_get_file(simulation->plan, access->file);
    struct replay_file *target = replay_get_file(simulation->plan, access->target_file);
    target->is_directory |= source->is_directory && !target->has_data;
    source->is_directory |= target->is_directory && !source->has_data;
    record_use(simulation, access->target_file, true);
    struct file_state *target_state = record_modification(simulation, access->target_file, false);
    target_state->initial_file = old_state.initial_file;
    target_state->written_range = old_state.written_range;
    set_allocated_bytes(simulation, target_state, old_state.allocated_bytes);
}

static void simulate_access(struct simulation *simulation)
{
    const struct replay_access *access = simulation->access;
    int operation = access->operation;
    bool can_create = operation == DLOG_OP_MKDIR || operation == DLOG_OP_WRITE ||
                      (operation == DLOG_OP_OPEN && access->flags & DLOG_CREATE);
    struct file_state *state = record_use(simulation, access->file, can_create);
    if (operation == DLOG_OP_READ)
        simulate_read(simulation, state);
    else if (operation == DLOG_OP_WRITE || operation == DLOG_OP_ALLOCATE)
        simulate_write(simulation, state);
    else if (operation == DLOG_OP_RENAME)
        simulate_rename(simulation, record_modification(simulation, access->file, false));
    else if (operation == DLOG_OP_UNLINK || operation == DLOG_OP_RMDIR)
        discard_contents(simulation, record_modification(simulation, access->file, false));
    else if (operation == DLOG_OP_MKDIR)
        record_modification(simulation, access->file, false);
    else if (operation == DLOG_OP_TRUNCATE && access->range.end)
        record_modification(simulation, access->file, true)->written_range = access->range;
    else if (operation == DLOG_OP_TRUNCATE ||
             (operation == DLOG_OP_OPEN && access->flags & (DLOG_TRUNCATE | DLOG_EXCLUSIVE)))
        discard_contents(simulation, record_modification(simulation, access->file, true));
}

static int compare_accesses(const void *left, const void *right)
{
    const struct replay_access *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->sequence < b->sequence ? -1 : 1;
}

static void add_input_totals(struct replay_plan *plan)
{
    for (size_t i = REPLAY_ROOT_FILE + 1; i < plan->files.count; i++) {
        const struct replay_file *file = replay_get_file(plan, i);
        double bytes = file->input_range.end - file->input_range.start;
        plan->input_file_count += file->is_preexisting && !file->is_directory;
        plan->input_bytes += bytes;
        plan->required_bytes += file->is_directory ? REPLAY_BLOCK_SIZE : round_up_to_blocks(bytes);
    }
}

bool replay_analyze_dependencies(struct replay_plan *plan)
{
    struct simulation simulation = {.plan = plan,
                                    .states = calloc(plan->files.count, sizeof(struct file_state))};
    if (!simulation.states)
        return false;
    if (plan->access_count)
        qsort(plan->accesses, plan->access_count, sizeof *plan->accesses, compare_accesses);
    for (size_t i = 0; i < plan->access_count; i++) {
        simulation.access = &plan->accesses[i];
        simulate_access(&simulation);
    }
    plan->required_bytes = simulation.peak_allocated_bytes;
    add_input_totals(plan);
    free(simulation.states);
    free(plan->accesses);
    plan->accesses = NULL;
    plan->access_count = 0;
    return !simulation.is_out_of_memory;
}
