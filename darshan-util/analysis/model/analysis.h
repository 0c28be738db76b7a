/* The result of analyzing one log: I/O time and bytes by file, layer, rank and directory, and the findings.
 * docs/report.md explains the estimates. The analysis has no global state, so threads can analyze different
 * logs concurrently.
 *
 * A member named `rank_seconds` is a sum over ranks; one named `seconds` is wall-clock time. An array of two
 * elements is indexed by enum dlog_direction. Names, commands and every text built from them hold unescaped
 * bytes from the log: escape them for display. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_ANALYSIS_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_ANALYSIS_H

#include "darshan-log/counters.h"
#include "darshan-log/format/job.h"
#include "darshan-log/format/layers.h"
#include "darshan-util/support/arena.h"
#include "darshan-util/support/arithmetic.h"

/* An array of times by operation type is indexed by DLOG_READ, DLOG_WRITE and ANALYSIS_META. */
enum { ANALYSIS_META = DLOG_WRITE + 1, ANALYSIS_OPERATION_TYPES };

enum {
    ANALYSIS_META_OPERATIONS = META_BYTES_MAPPED - DLOG_FIRST_COUNTER,
    ANALYSIS_MPIIO_LEVELS = 4,
    ANALYSIS_MAX_COMMON_SIZES = 8,
    ANALYSIS_MAX_LISTED = 5, /* the maximum number of files, and of ranks, that a finding lists */
    ANALYSIS_MAX_TIME_COLUMNS = 200,
    ANALYSIS_MAX_HEATMAP_ROWS = 128,
};

/* One rank's part of the I/O on a file. */
struct analysis_rank_io {
    int64_t rank, bytes;
    double seconds, meta_seconds; /* `seconds` includes `meta_seconds` */
};

/* Allocated only for a file that has a shared record, or more than one record, at a layer. */
struct analysis_multi_rank_stats {
    struct analysis_rank_io fastest;
    struct analysis_rank_io current; /* the running sum for the rank of the most recent record */
};

/* The totals of one file at one layer, over all ranks. A log can have millions of these, so every member adds
 * noticeably to the memory use. */
struct analysis_layer_stats {
    struct analysis_layer_stats *next; /* the next lower layer that accessed the file */
    enum dlog_io_layer layer;
    int32_t rank_count;
    int64_t bytes[2], transfers[2];
    int64_t transfers_up_to_10k, transfers_up_to_100k;
    int64_t consecutive, sequential, misaligned, alignment; /* POSIX only */
    int64_t collective_transfers;
    int64_t opens, stat_calls, seeks, syncs; /* for STDIO, `syncs` counts flushes */
    int64_t end_offset[2];                   /* the highest offset accessed, plus 1; 0 if unknown */
    int64_t common_size, common_size_count;
    double rank_seconds[ANALYSIS_OPERATION_TYPES];
    double outermost_rank_seconds; /* the part of `rank_seconds` that no higher layer includes */
    double first_transfer_time, last_transfer_time; /* seconds since the job started */
    struct analysis_rank_io slowest;
    struct analysis_multi_rank_stats *multi_rank; /* null for one record that is not shared */
};

/* The sums of META records, which only logs with a trailer have. META_INDEX(SYNC) is the index of the sync
 * calls in both arrays. */
#define META_INDEX(operation) (META_##operation##_CALLS - DLOG_FIRST_COUNTER)
struct analysis_meta_stats {
    int64_t calls[ANALYSIS_META_OPERATIONS], bytes_mapped;
    double rank_seconds[ANALYSIS_META_OPERATIONS];
};

/* The I/O that each library's calls on one file caused in the lower layers, summed over ranks. */
struct analysis_attribution {
    uint64_t record_id;
    /* LAYER records; all zero, but never null, for a layer that has none. The one for POSIX is derived from
     * the POSIX records, and has only the calls, bytes and times of POSIX itself. */
    dlog_word *layers[DLOG_IO_LAYER_COUNT];
    dlog_word levels[LEVELS_WORDS];
    const char *hints; /* the MPI-IO hints, or null */
};

/* An HDF5 dataset or a PnetCDF variable. */
struct analysis_dataset {
    struct analysis_dataset *next;
    const char *name;
    int64_t bytes[2], transfers[2];
    double rank_seconds;
};

enum analysis_file_kind {
    ANALYSIS_FILE,
    ANALYSIS_DIRECTORY,
    ANALYSIS_AGGREGATE, /* "DIR/<other files>": the sum of many evicted records */
    ANALYSIS_OBJECT,    /* a DAOS object whose bytes are already counted by a DFS file */
    ANALYSIS_STREAM,    /* stdin, stdout or stderr, which are excluded from the job's I/O time and bytes */
};

struct analysis_file {
    const char *name;
    enum analysis_file_kind kind;
    int stripe_count; /* 0 unless the file is on Lustre */
    int64_t stripe_size;
    int64_t bytes[2]; /* bytes transferred at the lowest layer */
    int64_t rank_count;
    double seconds; /* I/O time of the slowest rank, or the sum over sequential processes */
    double rank_seconds;
    /* While records are read: the time of higher layers that the current layer's records have not yet
     * accounted for. */
    double unmatched_rank_seconds;
    struct analysis_layer_stats *layer_stats; /* a list from the top layer down */
    struct analysis_dataset *datasets;
    struct analysis_meta_stats *meta;         /* null if the file has no META record */
    struct analysis_attribution *attribution; /* null if the file has no attribution record */
    struct analysis_path_group *file_system;  /* null for a stream or an object */
    struct analysis_file *next_in_directory;
};

/* The totals of the files in one directory or on one file system. */
struct analysis_path_group {
    const char *path, *type; /* `type` is null for a directory */
    int64_t file_count, files_with_data[2], bytes[2];
    double seconds;
    bool is_network;                         /* file systems only */
    struct analysis_file *first_file;        /* directories only */
    struct analysis_path_group *file_system; /* directories only */
    struct analysis_path_group
        *next_directory; /* a list that starts at a file system and links its directories */
};

struct analysis_size_count {
    int64_t size, count;
};

enum analysis_access_class {
    ANALYSIS_READ_ONLY,
    ANALYSIS_WRITE_ONLY,
    ANALYSIS_READ_WRITE,
    ANALYSIS_NO_DATA,
    ANALYSIS_ACCESS_CLASSES
};

struct analysis_class_totals {
    int64_t file_count, total_size, max_size; /* the size of a file is its highest `end_offset` */
};

/* The totals of one layer. Unless noted they include the standard streams, so that they equal those of
 * darshan-parser. */
struct analysis_layer_totals {
    bool present, partial;
    int64_t file_count, bytes[2], transfers[2];
    struct analysis_size_count common_sizes[ANALYSIS_MAX_COMMON_SIZES]; /* unused elements have count 0 */
    struct analysis_class_totals access_classes[ANALYSIS_ACCESS_CLASSES];
    double rank_seconds[ANALYSIS_OPERATION_TYPES];
    double exclusive_rank_seconds; /* excludes the lower layers and the standard streams */
    double seconds;                /* excludes the standard streams */
    int64_t file_bytes[2];         /* excludes the standard streams */
};

struct analysis_region {
    bool present, partial;
    uint32_t version;
    uint64_t stored_bytes;
    /* The totals of the DLOG_SUM counters, indexed like a record. Null unless this is a layer's file or
     * dataset region; `layer` is valid only then. */
    int64_t *sums;
    enum dlog_io_layer layer;
};

struct analysis_rank {
    int64_t rank;
    double seconds;    /* I/O time in addition to the job's `common_rank_seconds` */
    int64_t bytes;     /* a lower bound, because a shared record has the bytes of its slowest rank only */
    double start, end; /* the lifetime of its processes; both 0 if unknown */
    double accumulated_seconds; /* scratch value of wall-time.c */
};

struct analysis_process {
    dlog_word record[PROCESS_WORDS];
    const char *host, *command;
};

struct analysis_time_axis {
    int column_count;
    double column_seconds;
};

/* Bytes by group of adjacent ranks (row), direction and time (column). */
struct analysis_heatmap {
    bool from_trace;
    int row_count; /* 0 if the layer has no heat map */
    int64_t ranks_per_row;
    int64_t (*cells)[2][ANALYSIS_MAX_TIME_COLUMNS];
};

struct analysis_timeline {
    bool estimated; /* each record's bytes are distributed evenly between its first and last transfer */
    bool empty;
    struct analysis_time_axis axis;
    int64_t bytes[2][ANALYSIS_MAX_TIME_COLUMNS];
};

/* An I/O anti-pattern that a rule detected. */
struct analysis_finding {
    const char *kind; /* a stable identifier, such as "small_requests" */
    const char *title, *evidence, *advice;
    double seconds; /* the estimated time lost; the estimates of different findings can overlap */
    int64_t file_count, rank_count; /* the numbers of all affected files and ranks */
    const struct analysis_file
        *files[ANALYSIS_MAX_LISTED]; /* by time lost, descending; unused elements are null */
    int64_t ranks[ANALYSIS_MAX_LISTED];
    int listed_rank_count;
};

/* A reason why the log does not cover all of the job's I/O. */
struct analysis_coverage_warning {
    const char *kind, *text;
};

struct analysis {
    struct dlog_job job;
    char format[9]; /* the version of the log format */
    double run_seconds;
    bool mpi; /* true if the job used MPI, so that its ranks ran concurrently */

    /* Both count each call once, at its outermost layer. */
    double io_seconds, rank_seconds[ANALYSIS_OPERATION_TYPES];
    double common_rank_seconds; /* I/O time that every rank has, estimated from the shared records */
    int64_t bytes[2];
    int64_t regular_file_count;   /* the number of `files` whose kind is ANALYSIS_FILE */
    int64_t evicted_record_count; /* records that were merged into aggregates, and so are not in
                                     `regular_file_count` */
    int64_t stream_bytes[2];
    double stream_seconds;
    const char
        *why_negligible; /* null unless the I/O time is negligible, in which case no rule is evaluated */

    struct analysis_layer_totals layers[DLOG_IO_LAYER_COUNT];
    struct analysis_region regions[DLOG_REGIONS];
    struct analysis_meta_stats meta;
    dlog_word levels[LEVELS_WORDS];

    /* These are sorted by I/O time, descending, except `ranks`, which is unordered and omits ranks that no
     * record mentions. */
    struct analysis_file **files;
    struct analysis_path_group **directories, **file_systems;
    struct analysis_process **processes;
    struct analysis_rank **ranks;
    size_t file_count, directory_count, file_system_count, process_count, rank_count;

    struct analysis_finding *findings; /* by time lost, descending */
    struct analysis_coverage_warning *warnings;
    size_t finding_count, warning_count;

    struct analysis_timeline timeline;
    struct analysis_time_axis heatmap_axis;
    struct analysis_heatmap heatmaps[DLOG_IO_LAYER_COUNT];
    struct analysis_trace *trace; /* null without ANALYSIS_WITH_TRACE, or if the log has no trace */

    /* Owns everything that the pointers above refer to, except the growable arrays `processes`, `findings`
     * and `warnings`. Its total_size is the approximate peak memory use of the analysis. */
    struct dlog_arena arena;
};

/* Returns null if the file was not accessed at `layer`. */
static inline struct analysis_layer_stats *analysis_find_layer_stats(const struct analysis_file *file,
                                                                     enum dlog_io_layer layer)
{
    struct analysis_layer_stats *stats = file->layer_stats;
    while (stats && stats->layer != layer)
        stats = stats->next;
    return stats;
}

static inline double analysis_sum_seconds(const double seconds[ANALYSIS_OPERATION_TYPES])
{
    return seconds[DLOG_READ] + seconds[DLOG_WRITE] + seconds[ANALYSIS_META];
}

/* Returns the time in a layer, including the lower layers, summed over ranks and operation types. */
static inline double analysis_get_inclusive_seconds(const struct analysis_layer_stats *stats)
{
    return analysis_sum_seconds(stats->rank_seconds);
}

/* Returns `seconds` as a fraction of the job's run time. */
static inline double analysis_get_run_fraction(const struct analysis *analysis, double seconds)
{
    return divide_or_zero(seconds, analysis->run_seconds);
}

/* Returns bytes read and written per second. */
static inline double analysis_compute_bandwidth(const int64_t bytes[2], double seconds)
{
    return divide_or_zero(sum_read_write(bytes), seconds);
}

/* Returns the noun for `count` of the job's ranks. The ranks of a job without MPI are called processes. */
static inline const char *analysis_get_rank_noun(const struct analysis *analysis, int64_t count)
{
    if (analysis->mpi)
        return count == 1 ? "rank" : "ranks";
    return count == 1 ? "process" : "processes";
}

#endif
