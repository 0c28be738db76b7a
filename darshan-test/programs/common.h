/* Checks, file helpers and case selection for the test programs. */
#ifndef DARSHAN_TEST_PROGRAMS_COMMON_H
#define DARSHAN_TEST_PROGRAMS_COMMON_H

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

enum { EXIT_UNKNOWN_CASE = 98, EXIT_CHECK_FAILED = 99 };

#define CHECK(condition) check_condition(condition, #condition, __LINE__)

static inline void check_condition(long is_true, const char *condition, int line)
{
    if (!is_true) {
        fprintf(stderr, "line %d: check failed: %s (errno: %m)\n", line, condition);
        _exit(EXIT_CHECK_FAILED);
    }
}

/* Prints a line for assert_counters in support/jobs.py. `name` is a regular expression for record names. A
 * raw system call writes the line, so that the profiler does not count it. */
static inline void print_expected_counter(const char *name, const char *counter, long long value)
{
    char line[256];
    syscall(SYS_write, STDOUT_FILENO, line,
            snprintf(line, sizeof line, "%s %s %lld\n", name, counter, value));
}

/* Creates a file of `line_count` lines of 10 bytes with raw system calls, which the profiler does not count.
 * Returns `name`. */
static inline const char *create_input_file(const char *name, int line_count)
{
    long fd = syscall(SYS_openat, AT_FDCWD, name, O_CREAT | O_WRONLY | O_TRUNC, 0644);
    for (int i = 0; i < line_count; i++)
        CHECK(syscall(SYS_write, fd, "123456789\n", 10) == 10);
    syscall(SYS_close, fd);
    return name;
}

static inline int create_file(const char *name)
{
    int fd = open(name, O_CREAT | O_RDWR, 0644);
    CHECK(fd >= 0);
    return fd;
}

static inline void write_zeros(int fd, size_t size)
{
    static char zeros[MIB];
    CHECK(write(fd, zeros, size) == (ssize_t)size);
}

struct test_case {
    const char *name;
    void (*run)(void);
};

// clang-format off
#define CASE(name) {#name, name}
// clang-format on

/* Runs the case `name`, or exits with EXIT_UNKNOWN_CASE. The array `cases` ends with {0}. */
static inline void run_case(const struct test_case *cases, const char *name)
{
    while (cases->name && strcmp(cases->name, name) != 0)
        cases++;
    if (!cases->run) {
        fprintf(stderr, "unknown test case: %s\n", name);
        exit(EXIT_UNKNOWN_CASE);
    }
    cases->run();
}

#endif
