/* The state that load-trace.c and accesses.c share while they read a trace. A "number" in these structures is
 * an array index plus 1, or 0 for none. */
#ifndef DARSHAN_UTIL_REPLAY_LOADER_H
#define DARSHAN_UTIL_REPLAY_LOADER_H

#include "darshan-util/replay/context.h"

/* Times in a trace that are not between 0 and this many seconds are treated as 0. */
enum { REPLAY_MAX_SECONDS = 1 << 30 };

/* The state of one record. The members from `rank` on are reset when the record's events change rank. */
struct replay_record_state {
    uint64_t id;
    uint32_t file;
    bool has_file, has_mpiio_calls;
    int64_t implicit_offsets[2]; /* by direction; used for transfers whose offset is not in the trace */

    int64_t rank;
    bool has_joined_group;
    bool is_view_owned_by_step; /* otherwise the loader frees `view` */
    struct file_view *view;
    size_t series_access_numbers[2]; /* by direction, the access that further transfers extend */
    size_t collective_step_number;   /* the latest nonblocking collective transfer */
    struct replay_range written_range;
    double last_write_time;
    int64_t last_write_end;
};

struct replay_rank_state {
    uint64_t rank;
    double seconds[REPLAY_CATEGORY_COUNT];
    uint8_t nonblocking_direction; /* the direction of the latest nonblocking transfer */
    /* A rename whose DLOG_OP_RENAME_TO event has not been read yet. */
    size_t rename_step_number, rename_access_number;
};

struct replay_loader {
    const struct replay *replay;
    struct replay_plan *plan;
    struct dlog_events *events;
    struct dlog_hash_map records, ranks;
    /* The record and the rank of the current event, and whether this process replays that rank. */
    struct replay_record_state *record;
    struct replay_rank_state *rank;
    bool is_local_rank;
    bool is_totals_only;
};

static inline void replay_free_record_view(struct replay_record_state *record)
{
    if (!record->is_view_owned_by_step)
        file_view_free(record->view);
}

#endif
