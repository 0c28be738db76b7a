#include "darshan-util/cc/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns an allocated copy of `environ` with LANGUAGE=C, which disables gettext and changes nothing else. */
static char **make_untranslated_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **environment = calloc(count + 2, sizeof *environment);
    if (!environment)
        return NULL;
    char **end = environment;
    *end++ = "LANGUAGE=C";
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "LANGUAGE=", strlen("LANGUAGE=")) != 0)
            *end++ = *entry;
    return environment;
}

/* Returns the child's PID, or 0. */
static pid_t spawn_process(char **command, enum cc_capture_mode mode, int output_fd)
{
    char **environment = mode == CC_CAPTURE_UNTRANSLATED ? make_untranslated_environment() : NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (mode != CC_CAPTURE_STDERR)
        posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    if (mode == CC_CAPTURE_STDOUT)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    else
        posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
    pid_t child;
    bool started = posix_spawnp(&child, *command, &actions, NULL, command, environment ?: environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    return started ? child : 0;
}

bool cc_run_process(char **command, enum cc_capture_mode mode, struct cc_process_result *result,
                    struct dlog_error *error)
{
    int pipe_fds[2], wait_status;
    *result = (struct cc_process_result){0};
    if (pipe2(pipe_fds, O_CLOEXEC) != 0)
        return dlog_set_error(error, "cannot create a pipe for the output of %s: %m", *command);
    FILE *pipe_reader = fdopen(pipe_fds[0], "r");
    pid_t child = pipe_reader ? spawn_process(command, mode, pipe_fds[1]) : 0;
    close(pipe_fds[1]);
    if (pipe_reader) {
        size_t capacity = 0;
        if (getdelim(&result->output, &capacity, '\0', pipe_reader) < 0) {
            free(result->output);
            result->output = feof(pipe_reader) ? strdup("") : NULL;
        }
        fclose(pipe_reader);
    } else {
        close(pipe_fds[0]);
    }
    result->succeeded = child && waitpid(child, &wait_status, 0) == child && wait_status == 0;
    return result->output || dlog_set_out_of_memory(error, "the compiler's output");
}
