/* An LD_PRELOAD library that interrupts darshan archive index at a defined point. N is a 1-based count.
 *
 *     PAUSE_AT_LOG=N     before opening the Nth log, prints "paused" and blocks the thread until stdin EOF
 *     KILL_AT_WRITE=N    raises SIGKILL instead of SQLite's Nth write
 *     FAIL_FROM_WRITE=N  fails SQLite's Nth write and all later ones with ENOSPC */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_long log_count, write_count;

/* Returns the integer value of the environment variable `name`, or 0 if it is not set. */
static long get_count_variable(const char *name)
{
    return strtol(getenv(name) ?: "0", NULL, 10);
}

/* The indexer creates no file with this call, so there is no mode argument. */
int openat(int directory_fd, const char *name, int flags)
{
    if (strstr(name, ".darshan") && ++log_count == get_count_variable("PAUSE_AT_LOG")) {
        char byte;
        if (write(STDOUT_FILENO, "paused\n", 7) != 7 || read(STDIN_FILENO, &byte, 1) != 0)
            abort();
    }
    int (*real_openat)(int, const char *, int, ...) = dlsym(RTLD_NEXT, "openat");
    return real_openat(directory_fd, name, flags);
}

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset)
{
    long number = ++write_count, first_failure = get_count_variable("FAIL_FROM_WRITE");
    if (number == get_count_variable("KILL_AT_WRITE"))
        raise(SIGKILL);
    if (first_failure && number >= first_failure) {
        errno = ENOSPC;
        return -1;
    }
    ssize_t (*real_pwrite)(int, const void *, size_t, off64_t) = dlsym(RTLD_NEXT, "pwrite64");
    return real_pwrite(fd, data, size, offset);
}
