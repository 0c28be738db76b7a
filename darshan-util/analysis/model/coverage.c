#include "darshan-util/analysis/model/coverage.h"
#include "darshan-log/format/module-table.h"
#include "darshan-util/analysis/model/signal-names.h"
#include "darshan-util/support/array.h"
#include "darshan-util/support/units.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Every process has some untracked reads, by the dynamic loader and by stdio's read-ahead. */
    MAX_NORMAL_UNTRACKED_BYTES = 256 * KIB,
    MAX_LISTED_PROCESSES = 3,
};

static void append_warning(struct analysis_context *context, const char *kind, const char *text)
{
    struct analysis *analysis = context->analysis;
    if (!DLOG_ARRAY_APPEND(analysis->warnings, analysis->warning_count,
                           (struct analysis_coverage_warning){kind, text}))
        context_abort(context);
}

#define ADD_WARNING(context, kind, ...) append_warning(context, kind, context_format(context, __VA_ARGS__))

/* True if `bytes` is at least 1 MiB and at least 5% of the job's recorded bytes. */
static bool is_significant_amount(const struct analysis_context *context, int64_t bytes)
{
    return bytes >= MIB && bytes >= sum_read_write(context->analysis->bytes) / 20;
}

/* Returns a text such as "SIGKILL, signal 9". */
static const char *describe_signal(struct analysis_context *context, int64_t number)
{
    const char *name = get_signal_name(number);
    return context_format(context, "%s%ssignal %jd", name ? name : "", name ? ", " : "", (intmax_t)number);
}

static const char *describe_pid(struct analysis_context *context, int64_t pid)
{
    return pid < 0 ? context_format(context, "one of %ju merged processes", -(uintmax_t)pid)
                   : context_format(context, "PID %jd", (intmax_t)pid);
}

/* Returns the number of processes that were killed or left no exit status, and describes the first few in
 * `*list`. */
static int64_t list_killed_processes(struct analysis_context *context, const char **list)
{
    int64_t count = 0;
    *list = "";
    for (size_t i = 0; i < context->analysis->process_count; i++) {
        const dlog_word *process = context->analysis->processes[i]->record;
        bool is_signaled = process[PROCESS_ENDING].i == DLOG_SIGNALLED;
        if (!is_signaled && process[PROCESS_ENDING].i != DLOG_VANISHED)
            continue;
        if (count < MAX_LISTED_PROCESSES)
            *list = context_format(context, "%s%s%s (%s)", *list, count ? ", " : "",
                                   describe_pid(context, process[PROCESS_PID].i),
                                   is_signaled ? describe_signal(context, process[PROCESS_STATUS].i)
                                               : "no exit status recorded");
        else if (count == MAX_LISTED_PROCESSES)
            *list = context_format(context, "%s and others", *list);
        count++;
    }
    return count;
}

static void check_termination(struct analysis_context *context)
{
    static const char consequence[] =
        "Counters are valid up to that point; a call that was in progress is not counted.";
    static const char signal_prefix[] = "signal ";
    const struct dlog_job *job = &context->analysis->job;
    char termination[64] = "";
    const char *killed_list;
    int64_t killed_count = list_killed_processes(context, &killed_list);
    dlog_job_get_metadata(job, DLOG_TERMINATION_KEY, termination, sizeof termination);

    if (strcmp(termination, DLOG_UNFINISHED) == 0 ||
        (!*termination && !job->end_ns && !dlog_reader_job(context->reader)->lost)) {
        ADD_WARNING(context, "killed", "The job did not finish, and its log was recovered. %s", consequence);
    } else if (*termination && strncmp(termination, "exit", 4) != 0) {
        bool is_signal = strncmp(termination, signal_prefix, strlen(signal_prefix)) == 0;
        ADD_WARNING(context, "killed", "The job was killed (%s). %s",
                    is_signal
                        ? describe_signal(context, strtoll(termination + strlen(signal_prefix), NULL, 10))
                        : termination,
                    consequence);
    } else if (killed_count) {
        ADD_WARNING(context, "killed", "%s process%s terminated abnormally: %s. %s",
                    FORMAT_COUNT(killed_count), killed_count == 1 ? "" : "es", killed_list, consequence);
    }
}

static void check_missing_ranks(struct analysis_context *context)
{
    static const char advice[] = "Run `darshan recover` on each missing rank's host to add its state file to "
                                 "the log. A rank that ran without the profiler has no state file.";
    char rank_list[DLOG_METADATA_SIZE], count[24] = "some";
    const struct dlog_job *job = &context->analysis->job;
    if (!dlog_job_get_metadata(job, DLOG_MISSING_RANKS_KEY, rank_list, sizeof rank_list))
        return;
    dlog_job_get_metadata(job, DLOG_MISSING_COUNT_KEY, count, sizeof count);
    if (strcmp(rank_list, DLOG_ALL_RANKS) == 0)
        ADD_WARNING(context, "ranks", "None of the launcher's ranks is in this log. %s", advice);
    else
        ADD_WARNING(
            context, "ranks", "This log lacks %s of the job's %s ranks (%s %s), and all their I/O. %s", count,
            FORMAT_COUNT(job->nprocs), strpbrk(rank_list, ",-") ? "ranks" : "rank", rank_list, advice);
}

/* A running process without I/O is ignored: it is most likely the `darshan run` of another rank, which is
 * about to exit. */
static void check_running_processes(struct analysis_context *context)
{
    int64_t running_count = 0;
    for (size_t i = 0; i < context->analysis->process_count; i++) {
        const dlog_word *process = context->analysis->processes[i]->record;
        running_count += process[PROCESS_ENDING].i == DLOG_RUNNING && process[PROCESS_F_IO_TIME].f > 0;
    }
    if (running_count)
        ADD_WARNING(context, "running",
                    "%s process%s still running when the log was written. Later I/O is not recorded.",
                    FORMAT_COUNT(running_count), running_count == 1 ? " was" : "es were");
}

static void check_sandboxed_processes(struct analysis_context *context)
{
    int64_t count = 0;
    for (size_t i = 0; i < context->analysis->process_count; i++)
        count += context->analysis->processes[i]->record[PROCESS_ENDING].i == DLOG_SANDBOXED;
    if (count)
        ADD_WARNING(
            context, "sandboxed",
            "%s process%s entered a sandbox (seccomp) that forbids the profiler's system calls. Later "
            "I/O is not recorded, nor is that of programs started in the sandbox.",
            FORMAT_COUNT(count), count == 1 ? "" : "es");
}

static void check_partial_modules(struct analysis_context *context)
{
    const char *module_list = NULL;
    for (int region = DLOG_POSIX; region < DLOG_SLOTS; region++) {
        const char *name = dlog_modules[region].name;
        if (context->analysis->job.partial >> region & 1 && name)
            module_list = module_list ? context_format(context, "%s, %s", module_list, name) : name;
    }
    if (module_list)
        ADD_WARNING(context, "partial",
                    "Partial data (%s): the profiler reached its memory or record limit, or could not "
                    "determine the size of some transfers, so some I/O is not recorded.",
                    module_list);
}

static void check_evicted_records(struct analysis_context *context)
{
    int64_t count = context->analysis->evicted_record_count;
    if (count > 0)
        ADD_WARNING(context, "folded",
                    "%s file records with little I/O were aggregated into DIR/<other files>. Byte, call and "
                    "time totals are exact; file lists and file counts exclude those files.",
                    FORMAT_COUNT(count));
}

static void check_merged_processes(struct analysis_context *context)
{
    int64_t count = dlog_job_get_count(&context->analysis->job, DLOG_MERGED_PROCESSES_KEY);
    if (count > 0)
        ADD_WARNING(context, "merged",
                    "%s terminated processes were merged to save space in the state directory. Their totals "
                    "are exact, but they are not listed individually, and each rank that holds them combines "
                    "many processes.",
                    FORMAT_COUNT(count));
}

/* Returns the bytes that passed through the wrappers, including those of excluded files. */
static int64_t get_intercepted_bytes(const dlog_word *process, int direction)
{
    return clamp_count(process[PROCESS_BYTES_READ + direction].i) +
           clamp_count(process[PROCESS_IGNORED_BYTES_READ + direction].i);
}

static void check_untracked_bytes(struct analysis_context *context)
{
    int64_t untracked_bytes[2] = {0};
    for (size_t i = 0; i < context->analysis->process_count; i++) {
        const dlog_word *process = context->analysis->processes[i]->record;
        for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
            int64_t excess =
                process[PROCESS_KERNEL_BYTES_READ + direction].i - get_intercepted_bytes(process, direction);
            add_saturating(&untracked_bytes[direction], excess > MAX_NORMAL_UNTRACKED_BYTES ? excess : 0);
        }
    }
    if (is_significant_amount(context, sum_read_write(untracked_bytes)))
        ADD_WARNING(context, "bypassed",
                    "The kernel counted %s read and %s written that the profiler did not intercept, for "
                    "example through raw system calls. This report excludes that I/O.",
                    FORMAT_BYTES(untracked_bytes[DLOG_READ]), FORMAT_BYTES(untracked_bytes[DLOG_WRITE]));
}

/* Returns the bytes of the process without its children, as the kernel counted them if that is known. */
static int64_t get_process_bytes(const dlog_word *process, int direction)
{
    int64_t kernel_bytes = process[PROCESS_KERNEL_BYTES_READ + direction].i;
    return kernel_bytes >= 0 ? kernel_bytes : get_intercepted_bytes(process, direction);
}

/* The log omits processes without file I/O, so the process tree cannot be rebuilt. But if one process and its
 * descendants transferred more than all the logged processes on that host together, the excess is unprofiled
 * in any tree. */
static void check_unprofiled_children(struct analysis_context *context)
{
    struct host_totals {
        int64_t logged_bytes[2], max_subtree_bytes[2];
    };
    int64_t unprofiled_bytes[2] = {0};
    for (size_t i = 0; i < context->analysis->process_count; i++) {
        const dlog_word *process = context->analysis->processes[i]->record;
        struct host_totals *host =
            context_find_or_insert(context, &context->hosts, process[PROCESS_HOST].u, sizeof *host, NULL);
        for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
            int64_t bytes = get_process_bytes(process, direction);
            add_saturating(&host->logged_bytes[direction], bytes);
            host->max_subtree_bytes[direction] =
                max_int64(host->max_subtree_bytes[direction],
                          bytes + process[PROCESS_CHILDREN_BYTES_READ + direction].i);
        }
    }
    for (size_t i = 0; i < object_map_get_count(&context->hosts); i++) {
        const struct host_totals *host = object_map_get(&context->hosts, i);
        for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
            add_saturating(&unprofiled_bytes[direction],
                           host->max_subtree_bytes[direction] - host->logged_bytes[direction]);
    }
    if (is_significant_amount(context, sum_read_write(unprofiled_bytes)))
        ADD_WARNING(context, "unprofiled",
                    "Child processes that are not in this log read %s and wrote %s. They are statically "
                    "linked or otherwise unprofiled programs, or used only pipes and system files.",
                    FORMAT_BYTES(unprofiled_bytes[DLOG_READ]), FORMAT_BYTES(unprofiled_bytes[DLOG_WRITE]));
}

static void check_mapped_files(struct analysis_context *context)
{
    int64_t mapped_bytes = context->analysis->meta.bytes_mapped, major_faults = 0;
    for (size_t i = 0; i < context->analysis->process_count; i++)
        add_saturating(&major_faults, context->analysis->processes[i]->record[PROCESS_MAJOR_FAULTS].i);
    if (is_significant_amount(context, mapped_bytes))
        ADD_WARNING(context, "mapped",
                    "%s of files were memory-mapped (mmap); accesses to mapped memory are neither counted "
                    "nor timed. The job had %s major page fault%s.",
                    FORMAT_BYTES(mapped_bytes), FORMAT_COUNT(major_faults), get_plural_suffix(major_faults));
}

void add_coverage_warnings(struct analysis_context *context)
{
    const char *read_error = dlog_reader_error(context->reader);
    if (read_error)
        ADD_WARNING(context, "damaged",
                    "The log is corrupt, and this report covers only its readable part: %s.", read_error);
    check_missing_ranks(context);
    check_termination(context);
    check_running_processes(context);
    check_sandboxed_processes(context);
    check_partial_modules(context);
    check_untracked_bytes(context);
    check_unprofiled_children(context);
    check_mapped_files(context);
    check_evicted_records(context);
    check_merged_processes(context);
}
