#include "darshan-util/replay/execute.h"

#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/replay/posix-handles.h"
#include "darshan-util/replay/posix-steps.h"

#include <sys/resource.h>
#include <time.h>

/* Shorter idle times are accumulated until they reach this value, because nanosleep is too imprecise. */
#define MIN_SLEEP_SECONDS 200e-6

struct schedule {
    double last_clock_time;
    double trace_end_time;       /* the latest end, in the job's time, of the steps so far */
    double pending_idle_seconds; /* the job's idle time not yet slept; negative after a sleep overran */
    size_t next_barrier;
};

static double read_clock(const struct replay *replay)
{
    return (dlog_read_clock_ns(CLOCK_MONOTONIC) - replay->untimed_ns) * 1e-9;
}

/* Returns the seconds since the previous call. */
static double measure_interval(const struct replay *replay, struct schedule *schedule)
{
    double previous_time = schedule->last_clock_time;
    schedule->last_clock_time = read_clock(replay);
    return schedule->last_clock_time - previous_time;
}

static void raise_open_file_limit(void)
{
    struct rlimit limit;
    if (!getrlimit(RLIMIT_NOFILE, &limit)) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void wait_until_step_is_due(const struct replay *replay, struct schedule *schedule,
                                   const struct replay_step *step)
{
    const struct replay_plan *plan = &replay->plan;
    if (!replay->options->is_full_speed && step->start_time > schedule->trace_end_time)
        schedule->pending_idle_seconds += step->start_time - schedule->trace_end_time;
    schedule->trace_end_time = MAX(schedule->trace_end_time, step->start_time + step->duration);
    /* The job's idle time included its wait for other ranks, so the time in a barrier is subtracted from it.
     */
    for (; schedule->next_barrier < plan->barrier_count &&
           plan->barrier_times[schedule->next_barrier] <= step->start_time;
         schedule->next_barrier++) {
        replay->communicator->enter_barrier();
        double barrier_seconds = measure_interval(replay, schedule);
        schedule->pending_idle_seconds = MAX(0, schedule->pending_idle_seconds - barrier_seconds);
    }
    while (schedule->pending_idle_seconds >= MIN_SLEEP_SECONDS) {
        double seconds = schedule->pending_idle_seconds;
        nanosleep(&(struct timespec){seconds, (seconds - (int64_t)seconds) * 1e9}, NULL);
        schedule->pending_idle_seconds -= measure_interval(replay, schedule);
    }
}

static bool execute_timed_steps(struct replay *replay)
{
    const struct replay_communicator *communicator = replay->communicator;
    const struct replay_plan *plan = &replay->plan;
    if (communicator->size > 1)
        communicator->enter_barrier();
    double start_time = read_clock(replay);
    struct schedule schedule = {.last_clock_time = start_time, .trace_end_time = plan->totals.start_time};
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct replay_step *step = &plan->steps[i];
        wait_until_step_is_due(replay, &schedule, step);
        if (!(step->layer == DLOG_AT_MPIIO ? communicator->execute_mpiio_step
                                           : replay_execute_posix_step)(replay, step))
            return false;
        /* At full speed after the last barrier, the clock is read only when the category changes. */
        if (!replay->options->is_full_speed || i + 1 == plan->step_count ||
            step[1].category != step->category || schedule.next_barrier < plan->barrier_count)
            replay->seconds[step->category] += measure_interval(replay, &schedule);
    }
    for (; schedule.next_barrier < plan->barrier_count; schedule.next_barrier++)
        communicator->enter_barrier();
    measure_interval(replay, &schedule);
    if (!replay_close_all_posix_files(replay) ||
        (replay->options->uses_mpiio && !communicator->end_mpiio(replay)))
        return false;
    replay->seconds[REPLAY_OTHER] += measure_interval(replay, &schedule);
    replay->elapsed_seconds = schedule.last_clock_time - start_time;
    return true;
}

bool replay_execute_steps(struct replay *replay)
{
    replay->handles = DLOG_HEAP_HASH_MAP(sizeof(struct replay_handle_lists));
    raise_open_file_limit();
    bool has_succeeded = (!replay->options->uses_mpiio || replay->communicator->begin_mpiio(replay)) &&
                         execute_timed_steps(replay);
    if (replay->options->uses_mpiio)
        replay->communicator->free_mpiio(replay);
    replay_free_handles(replay);
    return has_succeeded;
}
