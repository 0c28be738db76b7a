/* darshan run: profiles a command, prints a summary of its log, and terminates as the command did. */
#include "darshan-log/base/sys.h"
#include "darshan-log/config/settings.h"
#include "darshan-util/analysis/analyze.h"
#include "darshan-util/cli/dispatch.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/collect/log-identity.h"
#include "darshan-util/output/report/terminal.h"
#include "darshan-util/supervisor/helper.h"
#include "darshan-util/supervisor/processes.h"
#include "darshan-util/supervisor/supervisor.h"
#include "darshan-util/support/escape.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>

enum {
    PRINT_TIMEOUT_MS = 3000,
    SUMMARY_TIMEOUT_SECONDS = 2,
    MAX_SUMMARY_LOG_SIZE = 16 << 20,
    MIN_STACK_SIZE = 1 << 20
};

static const char *output;
static int trace_mode = -1; /* an index into the choices of --trace */
static bool quiet;

/* All output is written by helpers, because stderr can be a full pipe or a file on an unresponsive file
 * system. Returns false if no helper could be created. */
static bool print_in_helper(bool (*print)(void *context, const struct dlog_message_handler *unused),
                            const void *context)
{
    static bool has_timed_out;
    struct supervisor_helper helper = {print, (void *)context, NULL, PRINT_TIMEOUT_MS,
                                       .inherits_stderr = true};
    if (has_timed_out || supervisor_run_helper(&helper) >= 0)
        return true;
    has_timed_out = errno == ETIMEDOUT;
    return has_timed_out || errno == ECANCELED;
}

struct message {
    const char *prefix, *text;
};

static bool print_message(void *context, const struct dlog_message_handler *unused)
{
    const struct message *message = context;
    (void)unused;
    cli_report_error("%s%s", message->prefix, message->text);
    return true;
}

static void report_message(void *prefix, const char *text)
{
    if (!print_in_helper(print_message, &(struct message){prefix, text}))
        dlog_print_to_stderr("%s: %s%s\n", cli_program_name, (const char *)prefix, text);
}

static const struct dlog_message_handler warning_handler = {report_message, "warning: "},
                                         error_handler = {report_message, ""};

static bool print_settings(void *settings, const struct dlog_message_handler *unused)
{
    (void)unused;
    dlog_settings_dump(settings);
    return true;
}

/* Under a launcher, the log of a non-MPI job gets no summary, because more ranks may be added to it. */
static void print_summary(const char *log_path, bool is_under_launcher)
{
    char error[DLOG_ERROR_SIZE];
    struct stat status;
    if (stat(log_path, &status) != 0 || status.st_size > MAX_SUMMARY_LOG_SIZE)
        return;
    struct dlog_reader *log = dlog_reader_open(log_path, error);
    struct analysis *analysis = log ? analysis_create(log, ANALYSIS_BASIC) : NULL;
    if (analysis && (!is_under_launcher || analysis->mpi))
        report_print_summary(stderr, &(struct report){analysis, log_path}, terminal_detect_style(stderr));
}

/* A job has one log for each MPI world, and logs of other jobs can be numbered between them. Each summary has
 * its own process with an alarm, so that a large log neither delays the exit nor hides the later logs. */
static bool print_job_logs(void *context, const struct dlog_message_handler *unused)
{
    static char stderr_buffer[1 << 16];
    const struct supervisor_job *job = context;
    char path[PATH_MAX];
    (void)unused;
    setvbuf(stderr, stderr_buffer, _IOFBF, sizeof stderr_buffer);
    for (unsigned number = 0;
         collect_find_next_job_log(path, job->log_path, job->identity.job_token, &number);) {
        fputs("darshan: the log is ", stderr);
        dlog_write_escaped(path, stderr);
        fputc('\n', stderr);
        fflush(stderr);
        pid_t child = fork();
        if (child == 0) {
            sigset_t no_signals;
            sigemptyset(&no_signals);
            signal(SIGALRM, SIG_DFL);
            signal(SIGTTOU, SIG_IGN);
            signal(SIGXFSZ, SIG_IGN);
            sigprocmask(SIG_SETMASK, &no_signals, NULL);
            alarm(SUMMARY_TIMEOUT_SECONDS);
            print_summary(path, job->identity.nprocs > 1);
            _exit(fflush(stderr));
        }
        if (child > 0)
            waitpid(child, NULL, 0);
    }
    return true;
}

/* Returns the command's exit status, or kills this process with the signal that killed the command. */
static int propagate_wait_status(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    supervisor_disable_core_dumps(); /* A core file of this process would overwrite the job's. */
    supervisor_raise_with_default_action(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}

/* Replaces this process with the command. `reason` is the text of a warning, or NULL. */
static int execute_unprofiled(char **command, const char *reason)
{
    if (reason)
        dlog_report_message(&warning_handler, "%s; the command runs without the profiler", reason);
    execvp(command[0], command);
    return cli_report_exec_error(command[0]);
}

static int supervise_job(struct supervisor_job *job, char **command)
{
    struct dlog_error error;
    struct supervisor_signal_state saved_signals;
    if (job->settings.disable) {
        bool should_warn = job->settings.is_disabled_by_site && !quiet;
        return execute_unprofiled(command, should_warn ? DLOG_SITE_CONFIG_PATH " has DISABLE" : NULL);
    }
    enum supervisor_preparation preparation = supervisor_prepare_job(job, output, &warning_handler, &error);
    if (preparation == SUPERVISOR_INVALID_OUTPUT)
        return cli_report_error("%s", error.message);
    if (preparation == SUPERVISOR_CANNOT_PROFILE)
        return execute_unprofiled(command, error.message);
    bool is_first_rank = job->identity.rank <= 0;
    if (job->settings.dump && is_first_rank)
        print_in_helper(print_settings, &job->settings);
    supervisor_block_signals(&saved_signals);
    int wait_status = supervisor_run_job(job, &saved_signals, cli_arguments);
    if (wait_status == SUPERVISOR_EXEC_FAILED)
        return cli_report_exec_error(command[0]);
    if (wait_status == SUPERVISOR_FORK_FAILED) {
        dlog_set_error(&error, "cannot create a process: %m");
        supervisor_restore_signals(&saved_signals);
        return execute_unprofiled(command, error.message);
    }
    if (supervisor_collect_job(job, &error_handler) && !quiet && is_first_rank)
        print_in_helper(print_job_logs, job);
    return propagate_wait_status(wait_status);
}

/* makecontext passes no pointer to its function. */
static char **supervised_command;

static _Noreturn void supervise_and_exit(void)
{
    struct dlog_error error;
    struct supervisor_job *job = supervisor_create_job(supervised_command, &error);
    int status =
        job ? supervise_job(job, supervised_command) : execute_unprofiled(supervised_command, error.message);
    if (job)
        supervisor_free_job(job);
    exit(status);
}

/* Switches to a new stack if `ulimit -s` is too small for the supervisor. Returns only if that fails. */
static void supervise_on_large_stack(void)
{
    static ucontext_t context;
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur >= MIN_STACK_SIZE)
        supervise_and_exit();
    void *stack = dlog_allocate_pages(MIN_STACK_SIZE);
    if (!stack || getcontext(&context) != 0)
        return;
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = MIN_STACK_SIZE};
    makecontext(&context, supervise_and_exit, 0);
    setcontext(&context);
}

static int run_profiled_command(int operand_count, char **command)
{
    (void)operand_count;
    supervised_command = command;
    if (dlog_getenv("DARSHAN_DISABLE"))
        return execute_unprofiled(command, NULL);
    if (trace_mode < 0 || setenv("DARSHAN_TRACE", trace_mode == 0 ? "exact" : "pattern", true) == 0)
        supervise_on_large_stack();
    dlog_print_to_stderr("%s: warning: out of memory; the command runs without the profiler\n",
                         cli_program_name);
    return execute_unprofiled(command, NULL);
}

const struct cli_command run_command = {
    .name = "run",
    .operands = "-- COMMAND...",
    .summary = "profile the I/O of a command and all its child processes and MPI ranks",
    .description =
        "Runs COMMAND with the profiler in LD_PRELOAD. COMMAND can be an MPI launcher (darshan run -- mpirun "
        "-np 4 ./app), or the launcher can start darshan run (mpirun -np 4 darshan run -- ./app). COMMAND "
        "inherits stdin, stdout and stderr, signals are forwarded to it, and its exit status is returned. A "
        "log is written even if COMMAND crashes or is killed.\n\n"
        "The log path is set by -o or by the site's configuration; the default is the current directory. An "
        "existing file is never overwritten: the log is numbered instead (job.2.darshan). If COMMAND starts "
        "several MPI jobs, each MPI_COMM_WORLD gets its own numbered log.",
    .options =
        (const struct cli_option[]){
            {"output", "LOG", "the path of the log, or a directory for it", .text = &output,
             .short_name = 'o'},
            {"trace", "exact|pattern",
             "also trace every I/O call: exact (the default) keeps timestamps; pattern compresses repeated "
             "calls into loops",
             .choice = &trace_mode, .default_argument = "exact"},
            {"quiet", NULL, "do not print the log path and the I/O summary", &quiet, .short_name = 'q'},
            {0},
        },
    .min_operands = 1,
    .max_operands = CLI_UNLIMITED_OPERANDS,
    .wraps_command = true,
    .run = run_profiled_command,
};
