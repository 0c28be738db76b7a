#include "darshan-runtime/process/clock.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/process/sandbox.h"
#include "darshan-runtime/process/startup.h"

#include <errno.h>
#include <string.h>

_Atomic int drt_clock_source;

/* The kernel tests the processor's counter, and selects it as its own clock source only if it is stable. */
static void select_clock_source(void)
{
    char name[32];
    int expected = DRT_CLOCK_UNKNOWN, saved_errno = errno;
    dlog_read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", name,
                         sizeof name);
    atomic_compare_exchange_strong(&drt_clock_source, &expected,
                                   strcmp(name, DRT_RAW_CLOCK_NAME) ? DRT_CLOCK_KERNEL : DRT_CLOCK_RAW);
    errno = saved_errno;
}

COLD int64_t drt_read_ticks_slow_path(void)
{
    if (drt_clock_source == DRT_CLOCK_UNKNOWN && (drt_has_stopped || drt_is_disabled()))
        drt_clock_source = DRT_CLOCK_NONE;
    if (drt_clock_source == DRT_CLOCK_UNKNOWN && drt_may_make_system_calls() && drt_enter_slow_path()) {
        select_clock_source();
        drt_leave_slow_path();
    }
    int source = drt_clock_source;
    return source == DRT_CLOCK_NONE     ? 0
           : source == DRT_CLOCK_KERNEL ? dlog_read_clock_ns(CLOCK_MONOTONIC)
                                        : drt_read_raw_ticks();
}

/* The thread can be preempted between the two clock reads, so the shortest of three attempts is used. */
struct dlog_clock_sample drt_sample_clocks(void)
{
    struct dlog_clock_sample best = {0};
    int64_t min_duration = INT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        int64_t start = drt_read_ticks(), ns = dlog_read_clock_ns(CLOCK_MONOTONIC),
                duration = drt_read_ticks() - start;
        if (duration < min_duration) {
            min_duration = duration;
            best = (struct dlog_clock_sample){start + duration / 2, ns};
        }
    }
    return best;
}
