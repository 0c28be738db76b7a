#include "darshan-log/trace/dxt.h"
#include "darshan-log/base/macros.h"

/* A pass collects up to MIN_PASS_SEGMENTS segments, or more if sorting would otherwise need more than about
 * TARGET_PASS_COUNT passes. */
enum { STREAM_BUFFER_SEGMENTS = 1 << 10, MIN_PASS_SEGMENTS = 1 << 19, TARGET_PASS_COUNT = 8 };

/* `file` and `rank` are the hash key. In the arrays, index 0 is for writes and index 1 for reads. */
struct dlog_dxt_record {
    uint64_t file;
    int64_t rank;
    size_t index;
    uint64_t counts[2], next[2], ends[2]; /* `next` and `ends` are indices into `segments` */
};

static struct dlog_dxt_record *get_list_record(const struct dlog_dxt_sorter *dxt, size_t list)
{
    return dlog_hash_map_get_row(&dxt->records, list / 2);
}

static enum dlog_direction get_list_direction(size_t list)
{
    return list % 2 ? DLOG_READ : DLOG_WRITE;
}

static struct dlog_dxt_record *find_record(struct dlog_dxt_sorter *dxt, int64_t rank, uint64_t file)
{
    const uint64_t key[] = {file, rank};
    if (dxt->end)
        return dlog_hash_map_find_wide(&dxt->records, key, DLOG_ARRAY_LENGTH(key));
    size_t record_count = dxt->records.count;
    struct dlog_dxt_record *record =
        dlog_hash_map_find_or_insert_wide(&dxt->records, key, DLOG_ARRAY_LENGTH(key));
    dxt->segments.failed |= !record;
    if (record && dxt->records.count > record_count)
        record->index = record_count;
    return record;
}

static void flush_streamed_segments(struct dlog_dxt_sorter *dxt)
{
    if (dxt->streamed_count)
        dxt->on_segments(dxt, get_list_direction(dxt->first), (const void *)dxt->segments.data,
                         dxt->streamed_count);
    dxt->streamed_count = 0;
}

/* Rounds to a multiple of 2^-20 s, just under a microsecond. Most bytes of the result are zero, and compress
 * well. */
static double round_time(double seconds)
{
    return seconds + 0x1.8p32 - 0x1.8p32;
}

void dlog_dxt_sorter_add(struct dlog_dxt_sorter *dxt, int64_t rank, uint64_t file,
                         enum dlog_direction direction, struct dlog_segment segment)
{
    struct dlog_dxt_record *record = dxt->last_record;
    if ((!record || record->file != file || record->rank != rank) &&
        !(record = dxt->last_record = find_record(dxt, rank, file)))
        return;
    struct dlog_segment *segments = (void *)dxt->segments.data;
    size_t side = direction == DLOG_READ, list = 2 * record->index + side;
    segment.start = round_time(segment.start);
    segment.end = round_time(segment.end);
    if (!dxt->end) {
        record->counts[side]++;
        dxt->segment_count++;
    } else if (list == dxt->first) {
        segments[dxt->streamed_count++] = segment;
        if (dxt->streamed_count == STREAM_BUFFER_SEGMENTS)
            flush_streamed_segments(dxt);
    } else if (record->next[side] < record->ends[side]) {
        segments[record->next[side]++] = segment;
    }
}

static void begin_list(struct dlog_dxt_sorter *dxt, size_t list)
{
    const struct dlog_dxt_record *record = get_list_record(dxt, list);
    if (list % 2 == 0)
        dxt->on_record(dxt, &(struct dlog_trace_record){record->file, record->rank,
                                                        .writes = (int64_t)record->counts[0],
                                                        .reads = (int64_t)record->counts[1]});
}

/* The first list of a pass is streamed to the callback as it arrives, so its length is not limited. */
static bool run_pass(struct dlog_dxt_sorter *dxt, size_t list_count)
{
    uint64_t capacity = MAX(dxt->segment_count / TARGET_PASS_COUNT, (uint64_t)MIN_PASS_SEGMENTS),
             used = STREAM_BUFFER_SEGMENTS;
    for (dxt->end = dxt->first + 1; dxt->end < list_count; dxt->end++) {
        struct dlog_dxt_record *record = get_list_record(dxt, dxt->end);
        if (used + record->counts[dxt->end % 2] > capacity)
            break;
        record->next[dxt->end % 2] = used;
        record->ends[dxt->end % 2] = used += record->counts[dxt->end % 2];
    }
    dxt->segments.size = 0;
    const struct dlog_segment *segments = dlog_buffer_extend(&dxt->segments, used * sizeof *segments);
    if (!segments)
        return false;
    begin_list(dxt, dxt->first);
    if (used > STREAM_BUFFER_SEGMENTS || get_list_record(dxt, dxt->first)->counts[dxt->first % 2])
        dxt->scan(dxt);
    flush_streamed_segments(dxt);
    for (size_t list = dxt->first + 1; list < dxt->end; list++) {
        const struct dlog_dxt_record *record = get_list_record(dxt, list);
        uint64_t count = record->counts[list % 2];
        begin_list(dxt, list);
        if (count)
            dxt->on_segments(dxt, get_list_direction(list), segments + record->ends[list % 2] - count, count);
    }
    return true;
}

bool dlog_dxt_sorter_run(struct dlog_dxt_sorter *dxt)
{
    dxt->records.row_size = sizeof(struct dlog_dxt_record);
    dxt->scan(dxt);
    size_t list_count = 2 * dxt->records.count;
    bool succeeded = !dxt->segments.failed;
    for (; succeeded && dxt->first < list_count; dxt->first = dxt->end)
        succeeded = run_pass(dxt, list_count);
    dlog_hash_map_free(&dxt->records);
    dlog_buffer_free(&dxt->segments);
    dxt->last_record = NULL;
    dxt->first = dxt->end = dxt->segment_count = 0;
    return succeeded;
}
