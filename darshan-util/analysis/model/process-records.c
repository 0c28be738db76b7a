#include "darshan-util/analysis/model/process-records.h"
#include "darshan-util/analysis/model/wall-time.h"
#include "darshan-util/support/array.h"

#include <string.h>

/* Keeps -1, which means "not measured", for the counters and the CPU times. */
static void copy_clamped_record(dlog_word *target, const dlog_word *source)
{
    memcpy(target, source, PROCESS_WORDS * sizeof *target);
    for (int index = PROCESS_THREADS; index < PROCESS_F_START_TIMESTAMP; index++)
        target[index].i = source[index].i < 0 ? -1 : clamp_count(source[index].i);
    for (int index = PROCESS_F_START_TIMESTAMP; index < PROCESS_WORDS; index++)
        target[index].f =
            index > PROCESS_F_IO_TIME && source[index].f < 0 ? -1 : sanitize_seconds(source[index].f);
}

void add_process_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words)
{
    (void)region;
    struct analysis *analysis = context->analysis;
    struct analysis_process *process = context_allocate(context, sizeof *process);
    copy_clamped_record(process->record, words);
    process->host = context_intern_name(context, words[PROCESS_HOST].u);
    process->command = context_intern_name(context, words[PROCESS_COMMAND].u);
    if (!DLOG_ARRAY_APPEND(analysis->processes, analysis->process_count, process))
        context_abort(context);

    int64_t termination = words[PROCESS_ENDING].i;
    analysis->mpi |= termination == DLOG_FINALIZED || termination == DLOG_ABORTED;
    struct analysis_rank *rank = find_or_create_rank(context, clamp_count(words[DLOG_RANK].i));
    double start = process->record[PROCESS_F_START_TIMESTAMP].f;
    rank->start = rank->end > 0 ? min_double(rank->start, start) : start;
    rank->end = max_double(rank->end, process->record[PROCESS_F_END_TIMESTAMP].f);
}
