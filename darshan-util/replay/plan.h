/* The plan of a replay: the files, this process's steps, and the barriers. Every process reads the whole
 * trace, so all processes compute the same files and barriers without communicating. */
#ifndef DARSHAN_UTIL_REPLAY_PLAN_H
#define DARSHAN_UTIL_REPLAY_PLAN_H

#include "darshan-log/base/hash-map.h"
#include "darshan-util/events/file-view.h"

enum { REPLAY_ROOT_FILE = 0, REPLAY_NO_FILE = UINT32_MAX };
/* The categories of calls that are timed separately are DLOG_READ, DLOG_WRITE and REPLAY_OTHER. */
enum { REPLAY_OTHER = 2, REPLAY_CATEGORY_COUNT };
/* The allocation unit that the estimate of the required space assumes. */
enum { REPLAY_BLOCK_SIZE = 4096 };

/* A half-open range of file offsets. It is empty if `end` is 0. */
struct replay_range {
    int64_t start, end;
};

struct replay_file {
    uint64_t path_hash;
    char *path; /* relative to the replay directory, escaped, and starting with "." */
    uint32_t parent;
    bool is_directory, has_data, has_mpiio_calls;
    bool is_preexisting; /* it existed before the job started */
    bool is_shared;      /* more than one process uses it */
    /* After a rename or an unlink, descriptors that were opened by this path may refer to different inodes.
     */
    bool has_stale_handles;
    struct replay_range input_range; /* must contain data before the first step */
    int64_t min_size;                /* while the steps run, a lower bound on the file's size */
    /* The ranks that opened the file collectively through MPI-IO. */
    uint64_t group_hash;
    int64_t traced_member_count, group_size;
    bool is_group_member; /* whether this process replays one of those ranks */
};

/* One call, or a batch of consecutive transfers with the same size and stride. A plan can have millions of
 * steps, so a step is packed into 48 bytes. */
struct replay_step {
    double start_time;
    union {
        int64_t offset;
        uint32_t target_file;   /* for DLOG_OP_RENAME */
        struct file_view *view; /* for DLOG_OP_VIEW; owned by the step */
    };
    int64_t size;
    float duration; /* in seconds, summed over the batch */
    uint32_t file;
    uint32_t sequence; /* orders steps with the same start time */
    int32_t stride;    /* bytes between consecutive offsets of the batch */
    unsigned rank : 24;
    unsigned repeat_count : 8; /* the number of calls after the first */
    uint16_t flags;
    uint8_t operation;
    unsigned layer : 4, category : 2;
    bool is_failed_lookup : 1; /* then `file` is the directory that did not contain the name */
    bool is_split : 1;         /* a split collective transfer, such as MPI_File_write_at_all_begin */
};
_Static_assert(DLOG_MAX_RANKS <= 1 << 24, "replay_step.rank must hold every rank");

/* The input of the dependency analysis, for all ranks: a call that tests or changes a file's existence or
 * size, or a series of reads or writes of one file by one rank. */
struct replay_access {
    double time;
    struct replay_range range;
    double max_allocated_bytes; /* an upper bound on the space that the writes allocate */
    uint32_t file, target_file, process, sequence;
    uint16_t flags;
    uint8_t operation;
};

struct replay_totals {
    int64_t call_counts[REPLAY_CATEGORY_COUNT];
    double bytes[2];                       /* by direction */
    double seconds[REPLAY_CATEGORY_COUNT]; /* the maximum over all ranks */
    double start_time, end_time;
};

struct replay_plan {
    int64_t rank_count;
    struct dlog_hash_map files; /* of struct replay_file; a file is identified by its row index */
    struct replay_step *steps;
    struct replay_access *accesses;
    double *barrier_times; /* all processes synchronize before any step that starts at such a time or later */
    size_t step_count, access_count, barrier_count;
    struct replay_totals totals;
    int64_t max_transfer_size[2]; /* by direction, among this process's steps */
    int64_t skipped_call_count, incomplete_view_count;
    uint64_t dropped_event_count;
    double required_bytes, input_bytes;
    int64_t input_file_count;
};

static inline struct replay_file *replay_get_file(const struct replay_plan *plan, uint32_t file)
{
    return dlog_hash_map_get_row(&plan->files, file);
}

static inline void replay_extend_range(struct replay_range *range, struct replay_range addition)
{
    if (addition.end && (!range->end || addition.start < range->start))
        range->start = addition.start;
    if (addition.end > range->end)
        range->end = addition.end;
}

static inline bool replay_contains_range(struct replay_range outer, struct replay_range inner)
{
    return !inner.end || (outer.start <= inner.start && inner.end <= outer.end);
}

static inline int64_t replay_count_calls(const struct replay_totals *totals)
{
    return totals->call_counts[DLOG_READ] + totals->call_counts[DLOG_WRITE] +
           totals->call_counts[REPLAY_OTHER];
}

#endif
