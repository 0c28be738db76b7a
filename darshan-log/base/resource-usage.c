#include "darshan-log/base/resource-usage.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { IO_FIELD_COUNT = 4 };

/* Adds the counters of a /proc io file to `totals`, in the order of the PROCESS counters: kernel bytes read
 * and written, then storage bytes read and written. */
static bool add_io_counters(const char *path, dlog_word *totals)
{
    static const char labels[IO_FIELD_COUNT][16] = {"rchar:", "wchar:", "\nread_bytes:", "\nwrite_bytes:"};
    char text[512];
    if (dlog_read_small_file(path, text, sizeof text) <= 0)
        return false;
    for (int i = 0; i < IO_FIELD_COUNT; i++) {
        const char *field = strstr(text, labels[i]);
        totals[i].i += field ? strtoll(field + strlen(labels[i]), NULL, 10) : 0;
    }
    return true;
}

static void add_thread_counters(const char *thread_id, void *totals)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%.20s/io", thread_id);
    add_io_counters(path, totals);
}

static double convert_to_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

void dlog_read_resource_usage(dlog_word process[PROCESS_WORDS])
{
    struct rusage self = {0}, children = {0};
    dlog_word process_totals[IO_FIELD_COUNT] = {0}, thread_totals[IO_FIELD_COUNT] = {0};
    bool has_io_counters = add_io_counters("/proc/self/io", process_totals);
    getrusage(RUSAGE_SELF, &self);
    getrusage(RUSAGE_CHILDREN, &children);
    /* /proc/self/io includes the children that the process has waited for, and /proc/self/task/TID/io does
     * not. The difference is attributed to children, although it also includes threads that have exited. */
    bool has_thread_totals =
        children.ru_minflt && dlog_list_directory("/proc/self/task", add_thread_counters, thread_totals);
    for (int i = 0; i < IO_FIELD_COUNT; i++)
        process[PROCESS_KERNEL_BYTES_READ + i].i = !has_io_counters    ? -1
                                                   : has_thread_totals ? thread_totals[i].i
                                                                       : process_totals[i].i;
    for (int i = DLOG_READ; i <= DLOG_WRITE; i++) {
        int64_t children_bytes = process_totals[i].i - process[PROCESS_KERNEL_BYTES_READ + i].i;
        process[PROCESS_CHILDREN_BYTES_READ + i].i = !has_io_counters ? -1 : MAX(children_bytes, 0);
    }
    process[PROCESS_PEAK_MEMORY].i = self.ru_maxrss * 1024;
    process[PROCESS_MINOR_FAULTS].i = self.ru_minflt;
    process[PROCESS_MAJOR_FAULTS].i = self.ru_majflt;
    process[PROCESS_F_USER_TIME].f = convert_to_seconds(self.ru_utime);
    process[PROCESS_F_SYSTEM_TIME].f = convert_to_seconds(self.ru_stime);
}

void dlog_read_resource_usage_since(dlog_word process[PROCESS_WORDS], const dlog_word baseline[PROCESS_WORDS])
{
    dlog_read_resource_usage(process);
    for (int i = PROCESS_KERNEL_BYTES_READ; i <= PROCESS_MAJOR_FAULTS; i++)
        if (i != PROCESS_PEAK_MEMORY && process[i].i > 0 && baseline[i].i > 0)
            process[i].i = process[i].i > baseline[i].i ? process[i].i - baseline[i].i : 0;
    process[PROCESS_F_USER_TIME].f -= baseline[PROCESS_F_USER_TIME].f;
    process[PROCESS_F_SYSTEM_TIME].f -= baseline[PROCESS_F_SYSTEM_TIME].f;
}
