/* usage: measure [NAME=VALUE...] COMMAND...
 * Runs a command with its output discarded. Prints its wall and CPU seconds, its peak resident memory in MiB,
 * and the monotonic time of its exit. This is a small C program because a child inherits its parent's peak
 * RSS. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "darshan-test/bench/jobs/clock-and-check.h"

static double convert_to_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    posix_spawn_file_actions_t file_actions;
    struct rusage usage;
    pid_t child;
    int status, command_index = 1;
    for (; command_index < argc && strchr(argv[command_index], '='); command_index++)
        putenv(argv[command_index]);
    check_or_exit(command_index < argc);
    posix_spawn_file_actions_init(&file_actions);
    posix_spawn_file_actions_addopen(&file_actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    double start = get_monotonic_seconds();
    errno = posix_spawnp(&child, argv[command_index], &file_actions, NULL, argv + command_index, environ);
    check_or_exit(!errno && wait4(child, &status, 0, &usage) == child);
    double end = get_monotonic_seconds();
    printf("%.9f %.6f %.3f %.9f\n", end - start,
           convert_to_seconds(usage.ru_utime) + convert_to_seconds(usage.ru_stime),
           (double)usage.ru_maxrss / 1024, end);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
