/* usage: embed-tools STATE_ROOT PROGRAM [ARGUMENT...]
 * Uses the code below cli/ as a Python package or a daemon would: in one process, it profiles PROGRAM twice
 * and exports and analyzes each log. Each round includes calls that fail. The results go to standard output.
 *
 * Link it with --wrap for each allocation function below. */
#include "darshan-test/programs/common.h"
#include "darshan-util/analysis/analyze.h"
#include "darshan-util/analysis/model/analysis.h"
#include "darshan-util/collect/recovery.h"
#include "darshan-util/output/table/json-objects.h"
#include "darshan-util/output/table/log-rows.h"
#include "darshan-util/supervisor/supervisor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/stat.h>

/* The allocation that decrements this value from 1 to 0 fails. */
static atomic_int allocations_until_failure;

static bool should_fail_allocation(void)
{
    if (allocations_until_failure <= 0 || --allocations_until_failure != 0)
        return false;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
#define WRAP_ALLOCATOR(name, parameters, arguments) \
    void *__real_##name parameters; \
    void *__wrap_##name parameters \
    { \
        return should_fail_allocation() ? NULL : __real_##name arguments; \
    }
WRAP_ALLOCATOR(malloc, (size_t size), (size))
WRAP_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
WRAP_ALLOCATOR(realloc, (void *memory, size_t size), (memory, size))
WRAP_ALLOCATOR(reallocarray, (void *memory, size_t count, size_t size), (memory, count, size))
WRAP_ALLOCATOR(strdup, (const char *text), (text))
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

static void print_message(void *label, const char *message)
{
    printf("%s: %s\n", (const char *)label, message);
}

static const struct dlog_message_handler error_handler = {print_message, "error"};

/* Runs `command` under the supervisor. Returns the job, whose state files are not collected yet. */
static struct supervisor_job *run_job(char **command, const char *log_path, int expected_wait_status)
{
    struct dlog_error error;
    struct supervisor_signal_state saved_signals;
    struct supervisor_job *job = supervisor_create_job(command, &error);
    CHECK(supervisor_prepare_job(job, log_path, NULL, &error) == SUPERVISOR_PREPARED);
    supervisor_block_signals(&saved_signals);
    CHECK(supervisor_run_job(job, &saved_signals, NULL) == expected_wait_status);
    supervisor_restore_signals(&saved_signals);
    return job;
}

/* Calls supervisor_collect_job until it succeeds, and makes the Nth allocation of the Nth call fail.
 */
static void collect_with_allocation_failures(struct supervisor_job *job)
{
    const struct dlog_message_handler handler = {print_message, "allocation"};
    int failing_index = 0;
    do
        allocations_until_failure = ++failing_index;
    while (!supervisor_collect_job(job, &handler));
    allocations_until_failure = 0;
}

/* Writes the POSIX records of `log_path` to `output_path` as JSON Lines. Returns 0, or the errno value of a
 * failed write. */
static int export_posix_records(const char *log_path, const char *output_path)
{
    char open_error[DLOG_ERROR_SIZE];
    struct dlog_error error;
    struct output_buffer output;
    struct table_writer writer;
    struct dlog_reader *log = dlog_reader_open(log_path, open_error);
    int fd = open(output_path, O_WRONLY | O_CREAT, 0600);
    CHECK(log != NULL);
    CHECK(output_buffer_open(&output, fd));
    table_open(&writer, &table_jsonl_format, &output, (struct table_options){0}, &error);
    table_write_log(&writer, log, &(struct export_selection){.includes_region[DLOG_POSIX] = true});
    CHECK(table_close(&writer));
    int write_error = output_buffer_close(&output);
    close(fd);
    dlog_reader_close(log);
    return write_error;
}

static void print_analysis(const char *log_path)
{
    char open_error[DLOG_ERROR_SIZE];
    struct dlog_reader *log = dlog_reader_open(log_path, open_error);
    struct analysis *analysis = analysis_create(log, ANALYSIS_BASIC);
    CHECK(analysis != NULL);
    printf("bytes written: %" PRId64 "\n", analysis->bytes[DLOG_WRITE]);
    analysis_free(analysis);
    dlog_reader_close(log);
}

static void run_round(const char *name, const char *state_root, char **command)
{
    char log_path[64], export_path[64];
    snprintf(log_path, sizeof log_path, "%s/job.darshan", name);
    snprintf(export_path, sizeof export_path, "%s.jsonl", name);

    supervisor_free_job(run_job((char *[]){"./missing-program", NULL}, log_path, SUPERVISOR_EXEC_FAILED));
    CHECK(
        !collect_recover_jobs(&(struct collect_options){.error_handler = &error_handler}, "missing-root", 1));

    /* Collection fails while the log's directory does not exist, and can then be repeated. */
    struct supervisor_job *job = run_job(command, log_path, 0);
    CHECK(!supervisor_collect_job(job, &error_handler));
    CHECK(!collect_recover_jobs(&(struct collect_options){.error_handler = &error_handler}, state_root, 1));
    CHECK(mkdir(name, 0700) == 0);
    collect_with_allocation_failures(job);
    supervisor_free_job(job);

    CHECK(export_posix_records(log_path, "/dev/full") == ENOSPC);
    CHECK(export_posix_records(log_path, export_path) == 0);
    print_analysis(log_path);
}

int main(int argc, char **argv)
{
    sigset_t mask;
    CHECK(argc >= 3);
    run_round("first", argv[1], argv + 2);
    run_round("second", argv[1], argv + 2);
    CHECK(!getenv("DARSHAN_RUN"));
    sigprocmask(SIG_BLOCK, NULL, &mask);
    CHECK(!sigismember(&mask, SIGINT));
    return 0;
}
