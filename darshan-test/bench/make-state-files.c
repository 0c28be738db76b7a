/* usage: make-state-files RANK_COUNT HOST_COUNT shared|each counters|exact|dxt killed|late LOG
 * Writes the state files of a synthetic job to the directories host0, host1 and so on. With "killed", they
 * are those of ranks that were killed. With "late", they hold each rank's I/O after MPI_Finalize, and belong
 * to the log that ranks.c writes. */
#include "darshan-log/base/sys.h"
#include "darshan-log/format/trace-regions.h"
#include "darshan-log/state-file/copy.h"
#include "darshan-log/state-file/initialize.h"
#include "darshan-test/bench/ranks-job.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 7)
        errx(2, "got %d arguments, expected RANK_COUNT HOST_COUNT LAYOUT TRACE killed|late LOG", argc - 1);
    int rank_count = (int)strtol(argv[1], NULL, 10);
    int64_t host_count = strtol(argv[2], NULL, 10);
    bool is_killed = !strcmp(argv[5], "killed");
    uint64_t trace_mask = !strcmp(argv[4], "exact") ? dlog_get_trace_bit(DLOG_EXACT)
                          : !strcmp(argv[4], "dxt") ? dlog_get_trace_bit(DLOG_DXT_POSIX)
                                                    : 0;
    struct job job = {rank_count, strcmp(argv[3], "each") ? SHARED_FILE : FILE_PER_RANK, trace_mask};
    for (int rank = 0; rank < rank_count; rank++) {
        char directory[32];
        struct dlog_state_file_view view = generate_state_file(&job, rank);
        struct dlog_state_file *header = (struct dlog_state_file *)view.header;
        header->id += !is_killed;
        header->is_mpi_rank = is_killed;
        header->identity.origin_ns = is_killed ? header->start_ns : header->identity.origin_ns;
        header->process[PROCESS_ENDING].i = is_killed ? DLOG_VANISHED : DLOG_EXITED;
        header->log_path = dlog_state_file_append_string(header, argv[6]);
        memcpy(header->magic, DLOG_STATE_FILE_MAGIC, sizeof header->magic);
        snprintf(directory, sizeof directory, "host%d", (int)(rank * host_count / rank_count));
        dlog_create_directory(directory, 0700);
        if (!dlog_state_file_copy(view, directory, NULL))
            err(1, "cannot write the state file of rank %d to %s", rank, directory);
    }
    return 0;
}
