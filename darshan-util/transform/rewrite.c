#include "darshan-util/transform/rewrite.h"
#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/wrapping-add.h"
#include "darshan-log/build/regions.h"
#include "darshan-log/format/trace-regions.h"
#include "darshan-util/events/trace-cursor.h"
#include "darshan-util/reader/log-header.h"
#include "darshan-util/reader/region-access.h"
#include "darshan-util/transform/load-log.h"
#include "darshan-util/transform/unknown-data.h"

#include <errno.h>

enum { BATCH_SIZE = 1 << 18 };

struct rewriter {
    struct dlog_reader *log;
    struct dlog_builder *builder;
    bool reduce_shared;
    struct dlog_hash_map new_keys;         /* the merge keys of the records to add */
    bool has_merged_records[DLOG_REGIONS]; /* some records of the log's region were moved into `builder` */
};

bool dlog_can_rewrite_log(const struct dlog_reader *log)
{
    for (int region = DLOG_POSIX; region < DLOG_REGIONS; region++)
        if (dlog_reader_has_region(log, region) &&
            dlog_reader_region(log, region)->version != dlog_modules[region].version)
            return false;
    return dlog_reader_job(log)->method == DLOG_ZLIB && !dlog_reader_is_byte_swapped(log) &&
           !dlog_reader_error(log);
}

/* Records with the same key must be in the builder together. A reduction needs the records of all ranks for a
 * file, so the key then omits the rank. */
static uint64_t compute_merge_key(const struct rewriter *rewriter, enum dlog_region region, uint64_t id,
                                  int64_t rank)
{
    uint64_t key[] = {region, id, rewriter->reduce_shared && dlog_is_shareable_region(region) ? 0 : rank};
    return dlog_hash_bytes(key, sizeof key);
}

static bool matches_new_record(const struct rewriter *rewriter, enum dlog_region region,
                               const dlog_word *record)
{
    return dlog_hash_map_find(&rewriter->new_keys,
                              compute_merge_key(rewriter, region, record[DLOG_ID].u, record[DLOG_RANK].i));
}

/* Returns false if allocation fails. */
static bool collect_new_keys(struct rewriter *rewriter)
{
    for (size_t i = 0; i < dlog_builder_count_entries(rewriter->builder); i++) {
        const struct dlog_entry *entry = dlog_builder_get_entry(rewriter->builder, i);
        if (entry->region != DLOG_NAMES &&
            !dlog_hash_map_find_or_insert(&rewriter->new_keys,
                                          compute_merge_key(rewriter, entry->region, entry->id, entry->rank)))
            return false;
    }
    return true;
}

static void load_matching_records(struct rewriter *rewriter)
{
    for (int region = DLOG_POSIX; region < DLOG_REGIONS; region++) {
        if (!rewriter->builder->counts[region] || region == DLOG_PROCESS)
            continue;
        dlog_reader_select(rewriter->log, region);
        for (dlog_word *record; (record = dlog_reader_next(rewriter->log));) {
            if (matches_new_record(rewriter, region, record)) {
                dlog_load_record(rewriter->builder, rewriter->log, region, record);
                rewriter->has_merged_records[region] = true;
            }
        }
    }
}

static void copy_compressed_region(const struct dlog_reader *log, enum dlog_region region,
                                   struct dlog_writer *writer)
{
    if (writer->error)
        return;
    int error = dlog_reader_copy_extent(log, dlog_reader_get_extent(log, region),
                                        dlog_writer_put_compressed_chunk, writer);
    writer->error = writer->error ?: error;
}

/* The records pass in batches through a temporary builder, which adapts them to the job's new start and end.
 */
static void copy_unmatched_records(struct rewriter *rewriter, enum dlog_region region,
                                   struct dlog_writer *writer)
{
    struct dlog_builder batch = {.job = rewriter->builder->job};
    dlog_reader_select(rewriter->log, region);
    for (bool at_end = false; !at_end;) {
        dlog_word *record = dlog_reader_next(rewriter->log);
        at_end = !record;
        if (record && !matches_new_record(rewriter, region, record))
            dlog_load_record(&batch, rewriter->log, region, record);
        if (!at_end && batch.data.size < BATCH_SIZE)
            continue;
        dlog_builder_encode_region(&batch, region, dlog_writer_put_chunk, writer);
        rewriter->builder->data.failed |= dlog_builder_has_failed(&batch);
        dlog_builder_free(&batch);
    }
}

static void copy_shifted_trace(struct dlog_reader *log, enum dlog_region region, int64_t shift_ns,
                               struct dlog_writer *writer)
{
    struct dlog_trace_cursor cursor = {0};
    for (dlog_trace_cursor_begin(&cursor, log, region); dlog_trace_cursor_next_process(&cursor);) {
        struct dlog_trace_header process = cursor.process;
        process.origin_ns = dlog_add_with_wraparound(process.origin_ns, shift_ns);
        dlog_writer_put(writer, &process, sizeof process);
        for (struct dlog_bytes item; (item = dlog_trace_cursor_read_item(&cursor)).size;)
            dlog_writer_put_incompressible_chunk(writer, item.data, item.size);
    }
    dlog_stream_free(&cursor.stream);
}

/* Writes the log's content of `region`, followed by the builder's. */
static void write_region(void *context, enum dlog_region region, struct dlog_writer *writer)
{
    struct rewriter *rewriter = context;
    struct dlog_reader *log = rewriter->log;
    const struct dlog_job_info *old_job = dlog_reader_job(log);
    const struct dlog_job *new_job = &rewriter->builder->job;
    int64_t shift_ns = old_job->start_ns - new_job->start_ns;
    bool content_changes = shift_ns || rewriter->has_merged_records[region] ||
                           (region == DLOG_HEATMAP && new_job->end_ns != old_job->end_ns);
    if (!content_changes || region == DLOG_NAMES || region == DLOG_TEXTS ||
        !dlog_reader_has_region(log, region))
        copy_compressed_region(log, region, writer);
    else if (dlog_is_trailer_trace(region))
        copy_shifted_trace(log, region, shift_ns, writer);
    else
        copy_unmatched_records(rewriter, region, writer);
    dlog_builder_write_region(rewriter->builder, region, writer);
}

void dlog_rewrite_log(struct dlog_reader *log, struct dlog_builder *builder, bool reduce_shared,
                      struct dlog_writer *writer)
{
    struct rewriter rewriter = {log, builder, reduce_shared, DLOG_HEAP_HASH_MAP(sizeof(uint64_t))};
    bool has_all_keys = collect_new_keys(&rewriter);
    if (has_all_keys) {
        load_matching_records(&rewriter);
        if (reduce_shared)
            dlog_builder_reduce_shared_records(builder);
        dlog_write_regions(writer, &builder->job, write_region, &rewriter);
        dlog_copy_unknown_sections(log, writer);
    }
    dlog_hash_map_free(&rewriter.new_keys);
    if (!writer->error)
        writer->error = !has_all_keys || dlog_builder_has_failed(builder) ? ENOMEM
                        : dlog_reader_error(log)                          ? EIO
                                                                          : 0;
}
