/* The traces that a builder has received from state files and logs, held until the log is written. */
#ifndef DARSHAN_LOG_BUILD_TRACE_SET_H
#define DARSHAN_LOG_BUILD_TRACE_SET_H

#include "darshan-log/base/hash-map.h"
#include "darshan-log/trace/section.h"

/* The items of one process are stored in three parts. */
enum dlog_trace_part {
    DLOG_TRACE_STORED_PART, /* `stored_size` bytes at `data_offset` in the set's `data` */
    DLOG_TRACE_SPILL_PART,  /* the bytes of `spill`, which were written beyond the state file's mapping */
    DLOG_TRACE_TAIL_PART,   /* `tail_size` bytes of `data`, directly after the stored part */
    DLOG_TRACE_PART_COUNT
};

/* The trace of one process. */
struct dlog_trace_source {
    struct dlog_trace_header header;
    uint64_t regions; /* the dlog_get_trace_bit of each region that the trace is for */
    size_t data_offset, stored_size, tail_size;
    struct dlog_bytes spill;
    size_t mapped_size; /* size of the mapping that `spill` points to, or 0 */
    char host[64];
};

/* The traces of all processes in a builder. Must be zero-initialized. */
struct dlog_trace_set {
    struct dlog_buffer sources; /* one struct dlog_trace_source for each process */
    struct dlog_buffer data;
    struct dlog_buffer loaded[2];        /* the contents of the EXACT and PATTERN sections of other logs */
    struct dlog_hash_map rejected_files; /* keys (record id, rank) of the files that failed a DXT trigger */
    uint64_t regions;                    /* the bitwise OR of `regions` in all `sources` */
    uint64_t dropped_count;              /* dropped events, summed over `sources` */
};

/* A spill of at least this size is mapped instead of copied, and its pages are released in units of this
 * size. */
enum { DLOG_SPILL_MAPPING_UNIT = 1 << 20 };

struct dlog_bytes dlog_get_trace_part(const struct dlog_trace_set *traces,
                                      const struct dlog_trace_source *source, enum dlog_trace_part part);
/* If `remaining` is the unread tail of a mapped spill, releases the pages before it, which bounds the
 * resident memory. `*released_end` tracks the progress, and must be null at the first call. */
void dlog_release_spill_pages(const struct dlog_trace_source *source, struct dlog_bytes remaining,
                              const char **released_end);

/* Excludes the transfers of one rank on one file from the DXT regions. */
void dlog_reject_traced_file(struct dlog_trace_set *traces, uint64_t id, int64_t rank);
bool dlog_is_traced_file_rejected(const struct dlog_trace_set *traces, uint64_t id, int64_t rank);

bool dlog_trace_set_has_failed(const struct dlog_trace_set *traces);
void dlog_trace_set_free(struct dlog_trace_set *traces);

#endif
