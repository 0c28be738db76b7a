/* darshan cc: runs a compiler, and adds the profiler's flags if it links an executable. */
#include "darshan-util/cc/compiler-wrappers.h"
#include "darshan-util/cc/link-command.h"
#include "darshan-util/cc/static-link.h"
#include "darshan-util/cc/subprocess.h"
#include "darshan-util/cli/messages.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool force_static;
static const char *wrapper_directory, *wrapper_path;

static int write_wrappers(char **compilers)
{
    char *default_compilers[] = {"mpicc", "mpicxx", "mpif90", "mpiexec", NULL}, darshan_path[PATH_MAX];
    struct dlog_error error;
    if (!realpath("/proc/self/exe", darshan_path))
        return cli_report_error("cannot resolve /proc/self/exe: %m");
    if (mkdir(wrapper_directory, 0755) != 0 && errno != EEXIST)
        return cli_report_error("cannot create %s: %m", wrapper_directory);
    int status = 0;
    for (char **compiler = *compilers ? compilers : default_compilers; *compiler; compiler++)
        if (!cc_write_wrapper(wrapper_directory, *compiler, darshan_path, force_static, &error))
            status = cli_report_error("%s", error.message);
    return status;
}

static int execute_command(char **command)
{
    execvp(command[0], command);
    return cli_report_exec_error(command[0]);
}

/* If the original command fails too, it is repeated, so that its messages and exit status are the result. */
static int link_without_profiler(char **command, const char *failure_messages)
{
    struct cc_process_result result;
    struct dlog_error error;
    if (!cc_run_process(command, CC_CAPTURE_STDERR, &result, &error))
        return cli_report_error("%s", error.message);
    if (result.succeeded) {
        fputs(result.output, stderr);
        cli_report_warning("the program is not profiled, because the link with libdarshan.a failed: %.*s",
                           (int)strcspn(failure_messages, "\n"), failure_messages);
    }
    free(result.output);
    return result.succeeded ? 0 : execute_command(command);
}

static int link_statically(const struct cc_action *action, char **command)
{
    struct cc_link_result result;
    struct dlog_error error;
    int status = 0;
    if (!cc_run_static_link(action, command, &result, &error))
        status = cli_report_error("%s", error.message);
    else if (result.status == CC_PROBE_FAILED)
        status = execute_command(action->arguments);
    else if (result.status == CC_LINK_FAILED)
        status = link_without_profiler(command, result.messages);
    else
        fputs(result.messages, stderr);
    if (result.status == CC_LINKED_WITH_LIBC_ONLY)
        cli_report_warning("only libc calls are profiled, because the link with the wrappers of MPI and the "
                           "I/O libraries failed");
    free(result.messages);
    return status;
}

static int run_compiler(char **command)
{
    struct cc_action action;
    struct dlog_error error;
    int status = 0;
    if (!cc_plan_action(&action, command, force_static, &error)) {
        status = cli_report_error("%s", error.message);
    } else if (action.query_output) {
        fputs(action.query_output, stdout);
    } else {
        status = action.static_options_index ? link_statically(&action, command)
                                             : execute_command(action.arguments);
    }
    cc_free_action(&action);
    return status;
}

static int run_cc(int operand_count, char **command)
{
    static char compiler_path[PATH_MAX];
    struct dlog_error error;
    if (wrapper_directory)
        return write_wrappers(command);
    if (!operand_count)
        return cli_report_usage_error("expected a compiler and its arguments");
    if (wrapper_path && !strchr(command[0], '/')) {
        if (!cc_find_wrapped_compiler(compiler_path, wrapper_path, command[0], &error)) {
            cli_report_error("%s", error.message);
            return CLI_EXIT_NOT_FOUND;
        }
        command[0] = compiler_path;
    }
    return run_compiler(command);
}

const struct cli_command cc_command = {
    .name = "cc",
    .operands = "-- COMPILER [ARGUMENT...]",
    .summary = "compile and link a program with the profiler (link-time instrumentation)",
    .description =
        "Runs a C, C++ or Fortran compiler, or an MPI compiler wrapper such as mpicc. If the command links "
        "an executable, the profiler is linked in: libdarshan.so, or libdarshan.a if the compiler is given "
        "-static. All other commands, including those that link a shared library, run unchanged.\n\n"
        "  darshan cc -- mpicc -O2 app.c -o app\n"
        "  darshan cc --stand-ins ~/bin mpicc /opt/mpich/bin/mpif90\n\n"
        "--stand-ins writes compiler wrapper scripts, which have the compilers' names and call darshan cc. "
        "If a compiler is given without a directory, its wrapper runs the next program of that name on PATH.",
    .options =
        (const struct cli_option[]){
            {"static", NULL,
             "link libdarshan.a even into a dynamically linked executable; I/O calls made by shared "
             "libraries are then not counted",
             .flag = &force_static},
            {"stand-ins", "DIR",
             "write a compiler wrapper script into DIR for each operand (default: mpicc, mpicxx, mpif90, "
             "mpiexec)",
             .text = &wrapper_directory},
            {"as", "FILE", "used by wrapper scripts: search for COMPILER on PATH after the directory of FILE",
             .text = &wrapper_path},
            {0},
        },
    .max_operands = CLI_UNLIMITED_OPERANDS,
    .wraps_command = true,
    .run = run_cc,
};
