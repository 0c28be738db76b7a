#include "darshan-util/replay/load-trace.h"

#include "darshan-util/replay/accesses.h"
#include "darshan-util/replay/paths.h"
#include "darshan-util/support/array.h"
#include "darshan-util/support/units.h"

/* A batch is not interleaved with the calls of other ranks and threads, so its duration is limited. */
#define MAX_BATCH_SECONDS 1e-3
/* Sequence numbers have 32 bits. */
#define MAX_EVENT_COUNT (INT64_C(1) << 32)
/* The event count and the size of the plan are checked once per this many events. */
enum { LIMIT_CHECK_INTERVAL = 1024 };

/* Points the loader at the state of the event's rank and record. Returns false if allocation fails. */
static bool select_rank_and_record(struct replay_loader *loader, const struct dlog_event *event)
{
    const struct replay *replay = loader->replay;
    if (!loader->rank || loader->rank->rank != (uint64_t)event->rank) {
        if (!(loader->rank = dlog_hash_map_find_or_insert(&loader->ranks, event->rank)))
            return false;
        loader->is_local_rank =
            event->rank % replay->communicator->size == replay->communicator->process_index;
    }
    if ((!loader->record || loader->record->id != event->file) &&
        !(loader->record = dlog_hash_map_find_or_insert(&loader->records, event->file)))
        return false;
    struct replay_record_state *record = loader->record;
    if (record->has_file && record->rank == event->rank)
        return true;
    if (!record->has_file &&
        !replay_find_or_add_file(loader->plan, dlog_events_name(loader->events, event->file), event->file,
                                 replay->options->uses_mpiio, &record->file))
        return false;
    replay_free_record_view(record);
    *record = (struct replay_record_state){
        .id = record->id,
        .file = record->file,
        .has_file = true,
        .has_mpiio_calls = record->has_mpiio_calls,
        .implicit_offsets = {record->implicit_offsets[DLOG_READ], record->implicit_offsets[DLOG_WRITE]},
        .rank = event->rank,
    };
    return true;
}

/* DXT does not record parent calls, so all POSIX calls on a file with an MPI-IO trace are attributed to
 * MPI-IO. Returns false if allocation fails. */
static bool flag_dxt_mpiio_records(struct replay_loader *loader)
{
    dlog_reader_select(loader->replay->log, DLOG_DXT_MPIIO);
    for (const dlog_word *words; (words = dlog_reader_next(loader->replay->log));) {
        struct replay_record_state *record = dlog_hash_map_find_or_insert(&loader->records, words[DLOG_ID].u);
        if (!record)
            return false;
        record->has_mpiio_calls = true;
    }
    return true;
}

/* A replay at the MPI-IO layer includes the POSIX and STDIO calls that MPI-IO did not make. */
static bool is_at_selected_layer(const struct replay_loader *loader, const struct dlog_event *event)
{
    const struct replay *replay = loader->replay;
    if (event->layer >= DLOG_AT_MPIIO || !replay->options->uses_mpiio)
        return event->layer < DLOG_AT_MPIIO || replay->options->uses_mpiio;
    if (event->parent && event->parent_layer == DLOG_AT_MPIIO)
        return false;
    return !loader->record->has_mpiio_calls ||
           (replay->trace_kind != DLOG_DXT_TRACE && !(event->flags & DLOG_NONBLOCKING));
}

static bool is_path_lookup(const struct dlog_event *event)
{
    return event->layer < DLOG_AT_MPIIO && !(event->flags & DLOG_BY_DESCRIPTOR) &&
           (event->operation == DLOG_OP_OPEN || event->operation == DLOG_OP_STAT ||
            event->operation == DLOG_OP_ACCESS);
}

static bool is_replayable(const struct dlog_event *event)
{
    if (event->error)
        return is_path_lookup(event);
    if (event->size < 0 || event->size > DLOG_MAX_TRACE_OFFSET || event->offset > DLOG_MAX_TRACE_OFFSET)
        return false;
    return event->operation != DLOG_OP_LINK && event->operation != DLOG_OP_LOCK &&
           event->operation != DLOG_OP_OTHER &&
           (event->operation != DLOG_OP_WAIT || event->layer == DLOG_AT_MPIIO);
}

static double sanitize_time(double seconds)
{
    return seconds > 0 && seconds < REPLAY_MAX_SECONDS ? seconds : 0;
}

/* A wait has the category of the transfer that it completes. A sync counts as writing, as in the counters. */
static int categorize_event(struct replay_rank_state *rank, const struct dlog_event *event)
{
    if (!dlog_event_is_transfer(event))
        return event->operation == DLOG_OP_WAIT   ? rank->nonblocking_direction
               : event->operation == DLOG_OP_SYNC ? DLOG_WRITE
                                                  : REPLAY_OTHER;
    if (event->flags & DLOG_NONBLOCKING)
        rank->nonblocking_direction = event->operation;
    return event->operation;
}

static void add_to_totals(struct replay_loader *loader, const struct replay_step *step)
{
    struct replay_totals *totals = &loader->plan->totals;
    bool is_transfer = step->operation <= DLOG_OP_WRITE;
    if (!replay_count_calls(totals) || step->start_time < totals->start_time)
        totals->start_time = step->start_time;
    if (step->start_time + step->duration > totals->end_time)
        totals->end_time = step->start_time + step->duration;
    totals->call_counts[is_transfer ? step->operation : REPLAY_OTHER]++;
    if (is_transfer)
        totals->bytes[step->operation] += step->size;
    double rank_seconds = loader->rank->seconds[step->category] += step->duration;
    if (rank_seconds > totals->seconds[step->category])
        totals->seconds[step->category] = rank_seconds;
}

/* Merges `step` into `batch` and returns true if it is the next transfer of that batch. */
static bool extend_batch(struct replay_step *batch, const struct replay_step *step)
{
    if (step->operation > DLOG_OP_WRITE || step->layer == DLOG_AT_MPIIO ||
        step->operation != batch->operation || step->file != batch->file || step->rank != batch->rank ||
        step->layer != batch->layer || step->flags != batch->flags || step->size != batch->size ||
        batch->repeat_count == UINT8_MAX || step->start_time < batch->start_time ||
        step->start_time + step->duration > batch->start_time + MAX_BATCH_SECONDS)
        return false;
    int64_t stride = step->offset - batch->offset - (int64_t)batch->repeat_count * batch->stride;
    if (stride != (batch->repeat_count ? batch->stride : (int32_t)stride))
        return false;
    batch->stride = (int32_t)stride;
    batch->repeat_count++;
    batch->duration += step->duration;
    return true;
}

/* Returns false if allocation fails. */
static bool add_call(struct replay_loader *loader, const struct dlog_event *event)
{
    struct replay_plan *plan = loader->plan;
    double start_time = sanitize_time(event->start);
    struct replay_step step = {
        .start_time = start_time,
        .offset = event->offset,
        .size = event->size,
        .duration = sanitize_time(event->end - start_time),
        .file = loader->record->file,
        .sequence = plan->step_count,
        .rank = event->rank,
        .flags = event->flags,
        .operation = event->operation,
        .layer = event->layer,
        .category = categorize_event(loader->rank, event),
        .is_failed_lookup = event->error != 0,
    };
    add_to_totals(loader, &step);
    if (loader->is_totals_only)
        return true;
    size_t old_access_count = plan->access_count;
    if (event->layer == DLOG_AT_MPIIO)
        replay_get_file(plan, step.file)->has_mpiio_calls = true;
    if (!(dlog_event_is_transfer(event) ? replay_record_transfer(loader, &step)
                                        : replay_record_other_call(loader, event, &step)))
        return false;
    if (!loader->is_local_rank)
        return true;
    /* A call that added an access may have to wait at a barrier, so it must be the first call of a step. */
    if (plan->access_count == old_access_count && plan->step_count &&
        extend_batch(&plan->steps[plan->step_count - 1], &step))
        return true;
    if (DLOG_ARRAY_APPEND(plan->steps, plan->step_count, step))
        return true;
    if (step.operation == DLOG_OP_VIEW)
        loader->record->is_view_owned_by_step = false;
    return false;
}

/* Returns false if allocation fails. */
static bool add_event(struct replay_loader *loader, const struct dlog_event *event)
{
    if (event->layer > DLOG_AT_MPIIO)
        return true;
    if (!select_rank_and_record(loader, event))
        return false;
    struct replay_record_state *record = loader->record;
    record->has_mpiio_calls |= event->layer == DLOG_AT_MPIIO;
    if (record->file == REPLAY_NO_FILE || !is_at_selected_layer(loader, event))
        return true;
    if (event->operation == DLOG_OP_RENAME_TO) {
        replay_record_rename_target(loader);
        return true;
    }
    if (event->operation == DLOG_OP_VIEW_BLOCK)
        return file_view_add_block(record->view, event);
    if (is_replayable(event))
        return add_call(loader, event);
    loader->plan->skipped_call_count++;
    return true;
}

static bool add_all_events(struct replay_loader *loader)
{
    const struct replay_options *options = loader->replay->options;
    struct dlog_error *error = loader->replay->error;
    struct replay_plan *plan = loader->plan;
    size_t max_plan_size = replay_get_physical_memory_size() / 4;
    int64_t event_count = 0;
    for (const struct dlog_event *event; (event = dlog_events_next(loader->events));) {
        if (!add_event(loader, event))
            return dlog_set_out_of_memory(error, "the calls of the trace");
        if (++event_count % LIMIT_CHECK_INTERVAL)
            continue;
        if (event_count >= MAX_EVENT_COUNT)
            return dlog_set_error(error, "the trace in %s has at least %s events, expected at most %s",
                                  options->log_path, FORMAT_COUNT(event_count),
                                  FORMAT_COUNT(MAX_EVENT_COUNT - 1));
        size_t plan_size =
            plan->step_count * sizeof *plan->steps + plan->access_count * sizeof *plan->accesses;
        if (plan_size > max_plan_size)
            return dlog_set_error(error,
                                  "the calls in %s need at least %s and exceed the limit of %s, a quarter of "
                                  "this node's memory; "
                                  "distribute them over more nodes with mpirun",
                                  options->log_path, FORMAT_BYTES(plan_size), FORMAT_BYTES(max_plan_size));
    }
    plan->dropped_event_count = dlog_events_lost(loader->events);
    if (dlog_events_lack_posix(loader->events) && !options->uses_mpiio)
        return dlog_set_error(error,
                              "%s: cannot extrapolate the POSIX calls of collective transfers to %s ranks, "
                              "because the MPI library chooses them; pass --layer mpiio",
                              options->log_path, FORMAT_COUNT(plan->rank_count));
    return true;
}

static bool read_trace(struct replay_loader *loader)
{
    const struct replay *replay = loader->replay;
    int64_t rank_count = loader->plan->rank_count;
    char message[DLOG_ERROR_SIZE];
    uint32_t root_file;
    if (!replay_find_or_add_file(loader->plan, "/", 1, false, &root_file) ||
        (replay->trace_kind == DLOG_DXT_TRACE && !flag_dxt_mpiio_records(loader)))
        return dlog_set_out_of_memory(replay->error, "the file table");
    loader->events = dlog_events_open(replay->log, DLOG_EVERY_RANK, rank_count, message);
    if (!loader->events)
        return dlog_set_error(replay->error, "cannot replay for %s rank%s: %s", FORMAT_COUNT(rank_count),
                              get_plural_suffix(rank_count), message);
    bool is_loaded = add_all_events(loader);
    dlog_events_close(loader->events);
    return is_loaded;
}

static int compare_steps(const void *left, const void *right)
{
    const struct replay_step *a = left, *b = right;
    if (a->start_time != b->start_time)
        return a->start_time < b->start_time ? -1 : 1;
    return a->sequence < b->sequence ? -1 : 1;
}

/* The steps of a single thread are already in order, and then qsort is not called. */
static void sort_steps(struct replay_plan *plan)
{
    size_t sorted_count = 1;
    while (sorted_count < plan->step_count &&
           plan->steps[sorted_count - 1].start_time <= plan->steps[sorted_count].start_time)
        sorted_count++;
    if (sorted_count < plan->step_count)
        qsort(plan->steps, plan->step_count, sizeof *plan->steps, compare_steps);
}

bool replay_load_plan(const struct replay *replay, struct replay_plan *plan, bool is_totals_only)
{
    struct replay_loader loader = {
        .replay = replay,
        .plan = plan,
        .records = DLOG_HEAP_HASH_MAP(sizeof(struct replay_record_state)),
        .ranks = DLOG_HEAP_HASH_MAP(sizeof(struct replay_rank_state)),
        .is_totals_only = is_totals_only,
    };
    plan->files = DLOG_HEAP_HASH_MAP(sizeof(struct replay_file));
    bool is_loaded = read_trace(&loader);
    for (size_t i = 0; i < loader.records.count; i++)
        replay_free_record_view(dlog_hash_map_get_row(&loader.records, i));
    dlog_hash_map_free(&loader.records);
    dlog_hash_map_free(&loader.ranks);
    if (dlog_reader_error(replay->log))
        return dlog_set_error(replay->error, "%s: %s", replay->options->log_path,
                              dlog_reader_error(replay->log));
    if (!is_loaded)
        return false;
    sort_steps(plan);
    return replay_resolve_path_conflicts(plan) || dlog_set_out_of_memory(replay->error, "the file table");
}

void replay_free_plan(struct replay_plan *plan)
{
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].operation == DLOG_OP_VIEW)
            file_view_free(plan->steps[i].view);
    for (size_t i = 0; i < plan->files.count; i++)
        free(replay_get_file(plan, i)->path);
    dlog_hash_map_free(&plan->files);
    free(plan->steps);
    free(plan->accesses);
    free(plan->barrier_times);
}
