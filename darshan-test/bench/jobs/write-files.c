/* usage: write-files FILE_COUNT [kill]
 * Writes FILE_COUNT small files, and then exits or raises SIGKILL. If FILE_COUNT is above 1, it writes the
 * monotonic time at the end of main to the file "exit-time". */
#include "darshan-test/bench/jobs/clock-and-check.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static void write_file(const char *name, const void *data, long size)
{
    int fd = open(name, O_CREAT | O_WRONLY, 0644);
    check_or_exit(write(fd, data, size) == size && !close(fd));
}

int main(int argc, char **argv)
{
    static const char data[100];
    char text[64];
    check_or_exit(argc > 1);
    long file_count = atol(argv[1]);
    for (long i = 0; i < file_count; i++) {
        snprintf(text, sizeof text, "sample%07ld", i);
        write_file(text, data, sizeof data);
    }
    if (argc > 2)
        raise(SIGKILL);
    if (file_count > 1)
        write_file("exit-time", text, snprintf(text, sizeof text, "%.9f\n", get_monotonic_seconds()));
    return 0;
}
