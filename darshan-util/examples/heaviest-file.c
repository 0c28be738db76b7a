/* Prints the byte count and the name of the POSIX record that transferred the most bytes. To build it:
 *     cc heaviest-file.c $(pkg-config --cflags --libs darshan-util) */
#include <darshan-reader.h>

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    char error[DLOG_ERROR_SIZE] = "usage: heaviest-file LOG";
    struct dlog_reader *log = argc == 2 ? dlog_reader_open(argv[1], error) : NULL;
    if (!log) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }

    uint64_t max_bytes = 0, max_id = 0;
    dlog_reader_select(log, DLOG_POSIX);
    for (const dlog_word *record; (record = dlog_reader_next(log));) {
        uint64_t bytes = record[POSIX_BYTES_READ].u + record[POSIX_BYTES_WRITTEN].u;
        if (bytes > max_bytes) {
            max_bytes = bytes;
            max_id = record[DLOG_ID].u;
        }
    }
    const char *name = dlog_reader_name(log, max_id);
    printf("%" PRIu64 " %s\n", max_bytes, name ? name : "-");

    const char *read_error = dlog_reader_error(log);
    if (read_error)
        fprintf(stderr, "%s\n", read_error);
    int status = read_error != NULL;
    dlog_reader_close(log);
    return status;
}
