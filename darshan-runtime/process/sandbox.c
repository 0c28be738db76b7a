#include "darshan-runtime/process/sandbox.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/config/environment.h"
#include "darshan-log/config/identity.h"
#include "darshan-runtime/process/seccomp-filter.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

_Atomic bool drt_has_stopped;

enum { UNCHECKED, CHECKING, PERMITTED, UNKNOWN };
static _Atomic int inherited_filter_state, slow_path_count;

struct process_status {
    long parent_pid;
    long filter_count; /* at most 1 before Linux 5.9; -1 if the status cannot be read */
};

static long parse_field(const char *text, const char *label, long default_value)
{
    const char *field = strstr(text, label);
    return field ? strtol(field + strlen(label), NULL, 10) : default_value;
}

/* A `pid` of 0 selects this process. */
static struct process_status read_process_status(long pid)
{
    static char text[8192]; /* Only the thread that set CHECKING uses it. */
    char path[40] = "/proc/self/status";
    if (pid)
        stpcpy(dlog_append_decimal(path + strlen("/proc/"), pid), "/status");
    if (dlog_read_small_file(path, text, sizeof text) <= 0)
        return (struct process_status){0, -1};
    return (struct process_status){
        parse_field(text, "\nPPid:", 0),
        parse_field(text, "\nSeccomp_filters:", parse_field(text, "\nSeccomp:", 0) != 0)};
}

/* A process cannot read its filters, so they are judged by their scope. The filter of a container, or one
 * under which `darshan run` itself has started, is written for arbitrary programs. Any other may list exactly
 * the calls of this program, and is accepted only if the program's own environment requests a log. */
static bool are_unknown_filters_acceptable(struct process_status self)
{
    return dlog_getenv("DARSHAN_ENABLE_NONMPI") || dlog_getenv("APPTAINER_CONTAINER") ||
           dlog_getenv("SINGULARITY_CONTAINER") || read_process_status(1).filter_count == self.filter_count ||
           (dlog_getenv(DLOG_RUN_VARIABLE) &&
            read_process_status(self.parent_pid).filter_count == self.filter_count);
}

static int check_inherited_filters(void)
{
    enum drt_filter_decision decision = drt_query_filter_decision();
    dlog_has_seccomp_filter = decision != DRT_FILTER_NOT_EXAMINED;
    if (decision == DRT_FILTER_FORBIDS)
        dlog_are_system_calls_disabled = drt_has_stopped = true;
    if (decision != DRT_FILTER_NOT_EXAMINED)
        return PERMITTED;
    struct process_status self = read_process_status(0);
    dlog_has_seccomp_filter = self.filter_count > 0;
    return !dlog_has_seccomp_filter || are_unknown_filters_acceptable(self) ? PERMITTED : UNKNOWN;
}

bool drt_may_make_system_calls(void)
{
    int expected = UNCHECKED;
    if (inherited_filter_state == UNCHECKED && !drt_has_stopped && environ &&
        atomic_compare_exchange_strong(&inherited_filter_state, &expected, CHECKING)) {
        int saved_errno = errno;
        inherited_filter_state = check_inherited_filters();
        errno = saved_errno;
    }
    return inherited_filter_state == PERMITTED && !drt_has_stopped;
}

void drt_accept_unknown_filters(void)
{
    if (inherited_filter_state == UNKNOWN)
        inherited_filter_state = PERMITTED;
}

bool drt_enter_slow_path(void)
{
    slow_path_count++;
    if (!drt_has_stopped)
        return true;
    slow_path_count--;
    return false;
}

void drt_leave_slow_path(void)
{
    slow_path_count--;
}

bool drt_is_slow_path_active(void)
{
    return slow_path_count > 0;
}

void drt_reset_slow_paths(void)
{
    slow_path_count = 0;
}
