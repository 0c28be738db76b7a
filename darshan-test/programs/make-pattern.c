/* usage: make-pattern RANKS FILES RANK_STRIDE COUNT...
 * Writes the uncompressed content of a PATTERN section to stdout: one write call inside nested loops with the
 * given iteration counts. Each count grows by RANK_STRIDE from one rank to the next. */
#include "darshan-log/trace/rows.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_COUNT_ARGUMENT = 4 };

int main(int argc, char **argv)
{
    static struct dlog_row_writer rows;
    static struct dlog_buffer files;
    if (argc < FIRST_COUNT_ARGUMENT)
        return 2;
    for (int i = FIRST_COUNT_ARGUMENT; i < argc; i++) {
        dlog_write_row(&rows, 0, &(struct dlog_row){.kind = DLOG_RANK_STRIDE, .size = atol(argv[3])});
        dlog_write_row(&rows, 0, &(struct dlog_row){.kind = DLOG_LOOP, .size = atol(argv[i])});
    }
    dlog_write_row(&rows, 0,
                   &(struct dlog_row){.kind = DLOG_KIND(DLOG_AT_POSIX, DLOG_OP_WRITE, 0), .size = 1});
    for (int i = FIRST_COUNT_ARGUMENT; i < argc; i++)
        dlog_write_row(&rows, 0, &(struct dlog_row){.kind = DLOG_LOOP_END});
    dlog_end_block(&rows);
    for (long i = 1; i <= atol(argv[2]); i++)
        dlog_buffer_append(&files, &(struct dlog_pattern_file){i}, sizeof(struct dlog_pattern_file));
    dlog_write_file_table(&rows, &files);
    struct dlog_trace_header process = {rows.output.size, .rank_count = atoi(argv[1]), .thread_count = 1};
    return !fwrite(&process, sizeof process, 1, stdout) || !fwrite(rows.output.data, process.size, 1, stdout);
}
