/* Each perf event is kept open by a mapping and read through it, so the application sees no additional file
 * descriptor. Only one thread is counted, because the kernel refuses to map an event with `inherit` set. */
#include "darshan-runtime/process/hardware.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/startup.h"

#include <errno.h>
#include <linux/perf_event.h>

enum { EVENT_COUNT = PROCESS_CACHE_MISSES - PROCESS_CYCLES + 1 };

typedef const volatile struct perf_event_mmap_page event_page;

static event_page *event_pages[EVENT_COUNT];
static long counted_thread_id; /* A forked child has a different id, and inherits none of the mappings. */

static event_page *map_event(uint64_t event_id)
{
    struct perf_event_attr event = {.type = PERF_TYPE_HARDWARE,
                                    .size = PERF_ATTR_SIZE_VER0,
                                    .config = event_id,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = (int)dlog_syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return NULL;
    event_page *page = dlog_map_memory(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
    dlog_sys_close(fd);
    return page;
}

void drt_start_hardware_counters(void)
{
    static const uint64_t event_ids[EVENT_COUNT] = {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
                                                    PERF_COUNT_HW_CACHE_MISSES};
    if (!drt_settings.hardware_counters || drt_job.recording_disabled)
        return;
    int saved_errno = errno;
    long thread_id = dlog_syscall(SYS_gettid);
    for (int i = 0; i < EVENT_COUNT; i++) {
        if (event_pages[i] && counted_thread_id == thread_id)
            munmap((void *)event_pages[i], getpagesize());
        event_pages[i] = map_event(event_ids[i]);
    }
    counted_thread_id = thread_id;
    errno = saved_errno;
}

/* Adds to `*count` what the hardware register has counted since the kernel last updated `page`. Returns false
 * if the event occupies a register that user space cannot read. */
static bool add_register_count(event_page *page, int64_t *count)
{
    uint32_t index = page->index;
    (void)count;
#ifdef __x86_64__
    if (index && page->cap_user_rdpmc) {
        int unused_bits = 64 - page->pmc_width;
        *count += (int64_t)(__builtin_ia32_rdpmc((int)index - 1) << unused_bits) >> unused_bits;
        return true;
    }
#endif
    return !index;
}

/* Reads an event by the sequence-lock protocol of perf_event_open(2), or returns -1. The count of a
 * multiplexed event is scaled by time_enabled / time_running, as perf does. */
static int64_t read_event(event_page *page)
{
    for (;;) {
        uint32_t sequence = page->lock;
        int64_t count = page->offset;
        double enabled = (double)page->time_enabled, running = (double)page->time_running;
        bool is_valid = add_register_count(page, &count) && running > 0;
        if (page->lock == sequence)
            return is_valid ? (int64_t)((double)count * enabled / running) : -1;
    }
}

void drt_read_hardware_counters(dlog_word process[PROCESS_WORDS])
{
    if (!counted_thread_id || counted_thread_id != dlog_syscall(SYS_gettid))
        return;
    /* Forces a context switch: the kernel updates the pages when it schedules the thread again. */
    dlog_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000}, NULL);
    for (int i = 0; i < EVENT_COUNT; i++)
        process[PROCESS_CYCLES + i].i = event_pages[i] ? read_event(event_pages[i]) : -1;
}
