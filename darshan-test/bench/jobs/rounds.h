/* The protocol of a program that times rounds of one workload on request, so that the benchmark can
 * interleave the rounds of several processes.
 *
 * usage: PROGRAM WORKLOAD CALL_COUNT
 * For each byte on standard input, the program runs one round and prints a line with the nanoseconds per
 * call. */
#ifndef DARSHAN_TEST_BENCH_JOBS_ROUNDS_H
#define DARSHAN_TEST_BENCH_JOBS_ROUNDS_H

#include "darshan-test/bench/jobs/clock-and-check.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct workload {
    const char *name;
    double (*run)(void);
};

static long call_count;

/* Evaluates `call`, which may use the loop index i and must be true, `call_count` times. The result is in
 * nanoseconds per call.
 */
#define TIME_CALLS(call) \
    ({ \
        double start = get_monotonic_seconds(); \
        for (long i = 0; i < call_count; i++) \
            check_or_exit(call); \
        1e9 * (get_monotonic_seconds() - start) / (double)call_count; \
    })

#define WORKLOAD(name) {#name, name},

static inline const struct workload *select_workload(const struct workload *workload, int argc, char **argv)
{
    check_or_exit(argc == 3);
    while (workload->name && strcmp(workload->name, argv[1]) != 0)
        workload++;
    check_or_exit(workload->name != NULL);
    call_count = atol(argv[2]);
    return workload;
}

/* Returns the next request byte from stdin, or 0 at EOF. This function and write_result use raw system calls,
 * which no profiler counts. */
static inline char read_request(void)
{
    char request = 0;
    check_or_exit(syscall(SYS_read, STDIN_FILENO, &request, 1) >= 0);
    return request;
}

static inline void write_result(double ns_per_call)
{
    char line[32];
    int length = snprintf(line, sizeof line, "%.2f\n", ns_per_call);
    check_or_exit(syscall(SYS_write, STDOUT_FILENO, line, length) == length);
}

#endif
