/* The binary layout of the EXACT and PATTERN sections, which docs/log-format.md describes.
 *
 * A section is a sequence of processes, each a header followed by items. Events are rows, encoded in blocks
 * that can be decoded independently. No structure in a section is aligned. */
#ifndef DARSHAN_LOG_TRACE_SECTION_H
#define DARSHAN_LOG_TRACE_SECTION_H

#include "darshan-log/base/buffer.h"
#include "darshan-log/event.h"
#include "darshan-log/format.h"

#include <string.h>

/* The header of one process, or in a pattern of a group of ranks. */
struct dlog_trace_header {
    uint64_t size;          /* bytes of the items that follow */
    int64_t origin_ns;      /* the process's time 0, relative to the job's start */
    uint64_t dropped_count; /* number of dropped events */
    int32_t rank,
        rank_count; /* the first rank, and the number of consecutive ranks that a pattern represents */
    int32_t drift;  /* clock correction: nanoseconds to add for each second since time 0 */
    uint32_t thread_count;
};

/* Converts the times of a process's rows to seconds since the job's start. */
struct dlog_trace_clock {
    double origin, step;
};

/* `unit_seconds` is the unit of the rows' times. */
static inline struct dlog_trace_clock dlog_make_trace_clock(const struct dlog_trace_header *header,
                                                            double unit_seconds)
{
    return (struct dlog_trace_clock){(double)header->origin_ns * 1e-9,
                                     unit_seconds * (1 + header->drift * 1e-9)};
}

static inline double dlog_convert_trace_time(struct dlog_trace_clock clock, int64_t time)
{
    return clock.origin + (double)time * clock.step;
}

enum dlog_item_type {
    DLOG_BLOCK_ITEM = 1,
    DLOG_FILES_ITEM,
    DLOG_NAME_ITEM, /* a uint64_t id or file index, a name and a NUL; never written to a log */
};

struct dlog_item {
    uint32_t size; /* bytes of content after this header */
    uint16_t type, count;
    uint32_t thread;
};

/* In a pattern, a row's `file` is an index into an array of these, stored in DLOG_FILES_ITEM items. */
struct dlog_pattern_file {
    uint64_t id; /* the record id of the first rank's file */
    uint32_t digits_offset,
        digit_count; /* offset and length of the rank number in the name; `digit_count` is 0 if it has none */
};

/* One event. In a block, its times are the idle time before it and its duration. The idle time counts from
 * the end of the previous row of the same layer in that block; in a pattern, from the end of the thread's
 * previous event. */
struct dlog_row {
    uint64_t file;
    int64_t offset, size;
    union {
        int64_t start, idle_time;
    };
    union {
        int64_t end, duration;
    };
    uint32_t kind;
    int32_t error;
};

/* From the lowest bit, `kind` holds 8 bits of operation, 4 of layer, 4 of the parent call's layer plus 1, and
 * 16 of flags. */
#define DLOG_KIND(layer, operation, flags) \
    ((uint32_t)(operation) | (uint32_t)(layer) << 8 | (uint32_t)(flags) << 16)
enum { DLOG_PARENT_SHIFT = 12, DLOG_LAYER_SLOTS = 16 };

static inline unsigned dlog_get_event_operation(uint32_t kind)
{
    return kind & 0xFF;
}

static inline unsigned dlog_get_event_layer(uint32_t kind)
{
    return kind >> 8 & 0xF;
}

static inline bool dlog_is_transfer(uint32_t kind)
{
    return dlog_get_event_operation(kind) <= DLOG_OP_WRITE;
}

/* Values of `kind` for the rows of a pattern that describe its structure and are not events. */
enum dlog_pattern_opcode {
    DLOG_LOOP = 128, /* begins a loop; `size` is the iteration count */
    DLOG_LOOP_END,
    DLOG_RANK_STRIDE,    /* `offset` and `size` are added to those of the next row for each further rank */
    DLOG_DURATION_RANGE, /* `offset` and `size` are the minimum and maximum duration of the next event */
    /* `file`, `offset` and `size` are added to those of the next event in each iteration of loop number
       `error`, where 0 is the innermost. */
    DLOG_STRIDE,
};

enum {
    DLOG_BLOCK_ROWS = 2048,
    DLOG_BLOCK_SIZE = sizeof(struct dlog_item) + 96 * DLOG_BLOCK_ROWS,
    DLOG_MAX_TRACE_THREADS = 1 << 12,
    DLOG_MAX_LOOP_DEPTH = 8,
    DLOG_MAX_LOOP_TERMS = 1024, /* maximum number of events and nested loops in one outermost loop */
};

/* Removes the next item from the front of `bytes`. Returns false if no complete item remains. */
static inline bool dlog_read_next_item(struct dlog_bytes *bytes, struct dlog_item *item, const char **content)
{
    if (bytes->size < sizeof *item)
        return false;
    memcpy(item, bytes->data, sizeof *item);
    if (item->size > bytes->size - sizeof *item)
        return false;
    *content = bytes->data + sizeof *item;
    *bytes = (struct dlog_bytes){*content + item->size, bytes->size - sizeof *item - item->size};
    return true;
}

#endif
