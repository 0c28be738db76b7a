/* The binary layout of a state file, which holds the live counters and trace of one process. It is normally a
 * mapped file, which survives a kill, and otherwise private memory.
 *
 * A state file is a header followed by contiguous blocks, which refer to each other by offset. The runtime
 * fills a block before it sets the block's kind or links it, so the file is consistent after every
 * instruction. Times in blocks are in clock ticks. A process holds a lock on its state file until it
 * terminates. */
#ifndef DARSHAN_LOG_STATE_FILE_DISK_LAYOUT_H
#define DARSHAN_LOG_STATE_FILE_DISK_LAYOUT_H

#include "darshan-log/config/identity.h"
#include "darshan-log/counters.h"
#include "darshan-log/format/heatmap.h"
#include "darshan-log/trace/section.h"

/* The last byte is the version. Change it with any change to the structures in this header, to those that
 * they contain, or to the counter tables. */
#define DLOG_STATE_FILE_MAGIC "DLEDGER1"
#define DLOG_STATE_FILE_SUFFIX ".ledger"
#define DLOG_AGGREGATE_NAME_SUFFIX "/<other files>"

enum { DLOG_CACHE_LINE_SIZE = 64, DLOG_COMMAND_SIZE = 2048 };

enum dlog_block_kind {
    DLOG_FREE_BLOCK,
    DLOG_RECORD_BLOCK,
    DLOG_SHARD_BLOCK,
    DLOG_OVERFLOW_TABLE_BLOCK,
    DLOG_HEATMAP_BLOCK,
    DLOG_TEXT_BLOCK,
    DLOG_TRACE_ROWS_BLOCK,
    DLOG_TRACE_ITEMS_BLOCK
};

struct dlog_block {
    uint8_t kind, region;
    uint16_t line_count; /* the block's size, in units of DLOG_CACHE_LINE_SIZE */
    uint32_t next; /* offset of a record's first shard, a shard's next sibling, or the next free block */
};

/* One name in one module. Its counters are the result of merging its shards. */
struct dlog_record {
    struct dlog_block block;
    _Atomic uint64_t id;
    _Atomic uint32_t
        next_in_bucket;        /* offset of the next record in the same bucket of the runtime's hash table */
    _Atomic int32_t pin_count; /* references that prevent eviction; negative once the record is evicted */
    int64_t block_size;        /* the file system's block size; 0 until the file is opened */
    uint16_t name_length;
    uint16_t cost_bucket; /* log-scale bucket of its bytes plus ticks at the most recent eviction */
    uint8_t is_aggregate; /* set if it aggregates evicted records; `name` is then their directory */
    char name[];
};

/* The counters of one record that one thread or stream updates, without atomics. */
struct dlog_shard {
    struct dlog_block block;
    const void *owner; /* the thread or stream; meaningless outside the process */
    uint32_t record;
    uint32_t overflow_tables[2]; /* offsets of the overflow tables for access sizes and for strides */
    uint8_t last_direction;      /* enum dlog_direction plus 1; 0 before the first transfer */
    bool overflow_is_full[2];
    int64_t last_byte[2];
    dlog_word words[];
};

/* In a live shard, a list of frequent values holds the first four distinct values, unsorted. An overflow
 * table counts the next ones. */
enum { DLOG_OVERFLOW_TABLE_CAPACITY = 28 };
struct dlog_overflow_table {
    struct dlog_block block;
    uint32_t used;
    uint8_t index[64]; /* open-addressed hash index; each slot is an entry index plus 1, or 0 */
    /* Once the table is full: a bit for each hash that none of the 32 counted values has. */
    uint64_t absent_hashes[16];
    dlog_word entries[]; /* each is a count followed by the words of the value */
};

struct dlog_heatmap_block {
    struct dlog_block block;
    struct dlog_heatmap map;
};

struct dlog_string {
    struct dlog_block block;
    char text[];
};

/* The events of one thread that are not yet encoded, with start and end times in ticks. */
struct dlog_trace_rows_block {
    struct dlog_block block;
    uint32_t thread;
    _Atomic uint32_t count;
    /* While the rows are being encoded: the trace's stored size once that is complete. */
    _Atomic uint64_t pending_stored_size;
    struct dlog_row rows[DLOG_BLOCK_ROWS];
};

/* Encoded trace items. */
struct dlog_trace_items_block {
    struct dlog_block block;
    uint32_t size;
    char items[];
};

/* The offset from this host's monotonic clock to the wall time of rank 0, measured at monotonic time `at_ns`.
 */
struct dlog_clock_offset {
    int64_t at_ns, offset_ns;
};

/* A trace consists of the items in the DLOG_TRACE_ITEMS_BLOCK blocks, then the items spilled to the file
 * beyond the mapping, and then the rows in the DLOG_TRACE_ROWS_BLOCK blocks. */
struct dlog_trace_state {
    uint64_t regions; /* the dlog_get_trace_bit of each region that the trace is for */
    double small_trigger, unaligned_trigger;
    _Atomic uint64_t stored_size; /* total size of the encoded items */
    uint64_t spill_offset, spill_size;
    uint64_t event_count,
        dropped_count; /* counts of events that are encoded, and of those dropped for lack of space */
    struct dlog_clock_offset clocks[2]; /* measured at MPI_Init and at MPI_Finalize; zero if not measured */
};

/* A simultaneous reading of both clocks. Two samples give the tick rate. */
struct dlog_clock_sample {
    int64_t ticks, monotonic_ns;
};

struct dlog_state_file {
    char magic[8];
    uint64_t id;
    _Atomic uint32_t used;      /* the offset at which the last block ends */
    uint32_t command, log_path; /* offsets of string blocks */
    /* Set if the file belongs to `darshan run`, and so records the start and termination of the whole job. */
    uint8_t is_supervisor;
    uint8_t uses_files; /* set once the process has done more than the path lookups of program start-up */
    uint8_t collected; /* set if `darshan run` added this file to a log while the process was still running */
    uint8_t is_mpi_rank; /* set in an MPI rank (not in its child) between MPI_Init and MPI_Finalize */
    struct dlog_job_identity identity;
    int64_t start_ns, end_ns; /* wall time; `end_ns` stays 0 if the process is killed */
    int64_t first_sample_ns;  /* wall time of the first clock sample */
    struct dlog_clock_sample first_sample, latest_sample;
    uint64_t partial;              /* bit N is set if the module with id N dropped data */
    _Atomic int64_t evicted_count; /* the number of evicted records */
    char host[72];
    struct dlog_trace_state trace;
    dlog_word process[PROCESS_WORDS]; /* PROCESS counters; their times are in seconds, not ticks */
};

enum {
    DLOG_FIRST_BLOCK_OFFSET = (sizeof(struct dlog_state_file) + DLOG_CACHE_LINE_SIZE - 1) /
                              DLOG_CACHE_LINE_SIZE * DLOG_CACHE_LINE_SIZE
};

static inline void *dlog_get_block_address(const struct dlog_state_file *header, uint32_t offset)
{
    return (char *)header + offset;
}

static inline uint32_t dlog_get_block_offset(const struct dlog_state_file *header, const void *block)
{
    return (const char *)block - (const char *)header;
}

static inline size_t dlog_get_block_size(const struct dlog_block *block)
{
    return (size_t)block->line_count * DLOG_CACHE_LINE_SIZE;
}

typedef char dlog_aggregate_name[DLOG_NAME_MAX + sizeof DLOG_AGGREGATE_NAME_SUFFIX];

/* Writes the name of the record that aggregates the evicted records of `directory`, and returns its length.
 */
static inline size_t dlog_format_aggregate_name(dlog_aggregate_name name, const char *directory,
                                                size_t length)
{
    return stpcpy(mempcpy(name, directory, length), DLOG_AGGREGATE_NAME_SUFFIX) - name;
}

/* Returns `size` in units of DLOG_CACHE_LINE_SIZE, rounded up. */
static inline size_t dlog_count_cache_lines(size_t size)
{
    return (size + DLOG_CACHE_LINE_SIZE - 1) / DLOG_CACHE_LINE_SIZE;
}

#endif
