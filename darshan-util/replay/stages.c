/* The stages of a replay. After each stage of the set-up, the processes agree on whether to continue. */
#include "darshan-util/replay/stages.h"

#include "darshan-util/replay/bandwidth-table.h"
#include "darshan-util/replay/dependencies.h"
#include "darshan-util/replay/directory.h"
#include "darshan-util/replay/execute.h"
#include "darshan-util/replay/input-files.h"
#include "darshan-util/replay/load-trace.h"
#include "darshan-util/replay/plan-summary.h"
#include "darshan-util/replay/transfer-buffers.h"
#include "darshan-util/support/escape.h"
#include "darshan-util/support/units.h"

#include <signal.h>
#include <string.h>

static void reduce_max(const struct replay *replay, double *values, int count)
{
    if (replay->communicator->size > 1)
        replay->communicator->reduce_max(values, count);
}

/* Combines the outcome of a stage over all processes. Of those that failed, only the one with the lowest
 * index gets REPLAY_FAILED, so that the error is printed once. */
static enum replay_result reduce_result(const struct replay *replay, bool has_succeeded)
{
    double priority = has_succeeded ? 0 : replay->communicator->size - replay->communicator->process_index;
    double max_priority = priority;
    reduce_max(replay, &max_priority, 1);
    if (!max_priority)
        return REPLAY_SUCCEEDED;
    return priority == max_priority ? REPLAY_FAILED : REPLAY_FAILED_ELSEWHERE;
}

static bool open_traced_log(struct replay *replay)
{
    const char *path = replay->options->log_path;
    char message[DLOG_ERROR_SIZE];
    replay->log = strcmp(path, "-") ? dlog_reader_open(path, message) : dlog_reader_open_fd(0, message);
    if (!replay->log || dlog_reader_error(replay->log))
        return dlog_set_error(replay->error, "%s: %s", path,
                              replay->log ? dlog_reader_error(replay->log) : message);
    replay->trace_kind = dlog_reader_trace_kind(replay->log);
    return replay->trace_kind ||
           dlog_set_error(replay->error, "%s has no trace; record one with darshan run --trace", path);
}

static bool has_mpiio_calls(const struct replay_plan *plan)
{
    for (size_t i = 0; i < plan->files.count; i++)
        if (replay_get_file(plan, i)->has_mpiio_calls)
            return true;
    return false;
}

static bool build_plan(struct replay *replay)
{
    const struct replay_options *options = replay->options;
    struct replay_plan *plan = &replay->plan;
    int process_count = replay->communicator->size;
    if (!open_traced_log(replay))
        return false;
    plan->rank_count = options->rank_count ?: dlog_reader_job(replay->log)->nprocs;
    if (process_count > plan->rank_count)
        return dlog_set_error(replay->error,
                              "%d processes were started for %s rank%s; start fewer, or pass --ranks %d",
                              process_count, FORMAT_COUNT(plan->rank_count),
                              get_plural_suffix(plan->rank_count), process_count);
    if (!replay_load_plan(replay, plan, false))
        return false;
    if (options->uses_mpiio ? !has_mpiio_calls(plan) : !replay_count_calls(&plan->totals))
        return dlog_set_error(replay->error, "the trace in %s has no %s calls on files", options->log_path,
                              replay_get_layer_name(options));
    if (!replay_analyze_dependencies(plan))
        return dlog_set_out_of_memory(replay->error, "the analysis of file dependencies");
    /* A barrier could fall between the ranks' parts of one collective call and deadlock. The collective calls
     * synchronize the ranks instead. */
    if (options->uses_mpiio)
        plan->barrier_count = 0;
    return true;
}

static bool print_plan_and_check_space(struct replay *replay)
{
    double free_bytes;
    if (!replay_get_free_bytes(replay, &free_bytes))
        return false;
    replay_print_plan_summary(replay, free_bytes);
    return replay->plan.required_bytes <= free_bytes ||
           dlog_set_error(replay->error, "%s has insufficient space: %s is required, and %s is free",
                          replay->options->output_directory, FORMAT_BYTES(replay->plan.required_bytes),
                          FORMAT_BYTES(free_bytes));
}

static void print_directory(const struct replay_options *options, int directory_number)
{
    fputs("The files are created in ", options->summary_stream);
    dlog_write_escaped(options->output_directory, options->summary_stream);
    fprintf(options->summary_stream, "/replay-%d, and are not removed.\n", directory_number);
    fflush(options->summary_stream);
}

static enum replay_result set_up_files(struct replay *replay, bool is_root)
{
    double directory_number = is_root ? replay_create_directory(replay) : 0;
    enum replay_result result = reduce_result(replay, !is_root || directory_number);
    if (result)
        return result;
    reduce_max(replay, &directory_number, 1);
    if (is_root)
        print_directory(replay->options, directory_number);
    return reduce_result(replay, replay_enter_directory(replay, directory_number) &&
                                     replay_create_input_files(replay));
}

/* If the plan was extrapolated, the totals of the original job come from a second pass over the trace. */
static void print_results(const struct replay *replay)
{
    struct replay_plan original = {.rank_count = dlog_reader_job(replay->log)->nprocs};
    bool is_extrapolated =
        original.rank_count != replay->plan.rank_count && replay_load_plan(replay, &original, true);
    replay_print_bandwidth_table(replay, is_extrapolated ? &original.totals : &replay->plan.totals);
    replay_free_plan(&original);
}

static enum replay_result run_stages(struct replay *replay)
{
    bool is_root = replay->communicator->process_index == 0;
    enum replay_result result = reduce_result(replay, build_plan(replay));
    if (!result)
        result = reduce_result(replay, !is_root || print_plan_and_check_space(replay));
    if (result || replay->options->is_dry_run)
        return result;
    result = reduce_result(replay, replay_allocate_buffers(replay));
    if (!result)
        result = set_up_files(replay, is_root);
    if (result)
        return result;
    if (!replay_execute_steps(replay))
        return REPLAY_ABORTED;
    reduce_max(replay, replay->seconds, REPLAY_CATEGORY_COUNT);
    reduce_max(replay, &replay->elapsed_seconds, 1);
    if (replay->mismatch_count > 1)
        dlog_report_message(replay->options->warning_handler,
                            "in total, %s calls had a different result than in the job",
                            FORMAT_COUNT(replay->mismatch_count));
    if (is_root)
        print_results(replay);
    return REPLAY_SUCCEEDED;
}

enum replay_result replay_job(const struct replay_options *options,
                              const struct replay_communicator *communicator, struct dlog_error *error)
{
    struct replay replay = {.options = options, .communicator = communicator, .error = error};
    signal(SIGXFSZ, SIG_IGN);
    enum replay_result result = run_stages(&replay);
    replay_free_buffers(&replay);
    replay_free_plan(&replay.plan);
    dlog_reader_close(replay.log);
    return result;
}
