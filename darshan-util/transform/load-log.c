#include "darshan-util/transform/load-log.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/base/wrapping-add.h"
#include "darshan-log/format/merge.h"
#include "darshan-log/format/rank-stats.h"
#include "darshan-util/events/trace-cursor.h"
#include "darshan-util/reader/job-region.h"
#include "darshan-util/reader/layouts.h"
#include "darshan-util/reader/log-header.h"
#include "darshan-util/reader/name-table.h"
#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/region-access.h"

#include <string.h>

void dlog_load_job(struct dlog_job *job, const struct dlog_reader *log)
{
    const struct dlog_job_info *info = dlog_reader_job(log);
    *job = *dlog_reader_get_stored_job(log);
    /* The run time of an old format includes its last second. Moving the end to that second's last nanosecond
     * preserves both the printed end time and the run time. */
    if (job->end_ns && dlog_reader_has_old_format(log))
        job->end_ns += DLOG_NS_PER_SECOND - 1;
    /* Setting each value again escapes invalid UTF-8, and removes repeated keys and malformed lines. */
    memset(job->metadata, 0, sizeof job->metadata);
    for (size_t i = 0; i < info->metadata_count; i++)
        dlog_job_set_metadata(job, info->metadata[i].key, info->metadata[i].value);
}

struct loader {
    struct dlog_builder *builder;
    struct dlog_reader *log;
    enum dlog_region region;
    double shift_seconds;  /* start time of the log's job minus that of the builder's job */
    double last_timestamp; /* maximum shifted timestamp; tracked only if the log has no end time */
};

static struct dlog_entry *find_entry(const struct loader *loader, const dlog_word *record)
{
    return dlog_builder_find_entry(loader->builder, loader->region, record[DLOG_ID].u, record[DLOG_RANK].i);
}

/* Replaces any record with the same key. Returns the copy, or null if allocation fails. */
static void *store_record(const struct loader *loader, const dlog_word *record)
{
    size_t size = dlog_reader_record_size(loader->log);
    void *copy = dlog_builder_allocate_record(loader->builder, loader->region, record[DLOG_ID].u,
                                              record[DLOG_RANK].i, size);
    return copy ? memcpy(copy, record, size) : NULL;
}

static void update_last_timestamp(struct loader *loader, const struct dlog_module *module,
                                  const dlog_word *record)
{
    for (uint32_t i = DLOG_FIRST_COUNTER; i < module->word_count; i++)
        if (dlog_is_timestamp_rule(module->counters[i].rule) && record[i].f > loader->last_timestamp)
            loader->last_timestamp = record[i].f;
}

static void load_counter_record(struct loader *loader, dlog_word *record)
{
    const struct dlog_module *module = dlog_get_record_layout(loader->region);
    struct dlog_entry *existing = find_entry(loader, record);
    /* The header record of APMPI or APXC has no counters. */
    bool is_header = dlog_reader_record_size(loader->log) < dlog_get_record_size(module);
    if (!is_header) {
        dlog_shift_timestamps(module, record, loader->shift_seconds);
        if (!dlog_reader_job(loader->log)->end_ns)
            update_last_timestamp(loader, module, record);
    }
    if (!existing) {
        store_record(loader, record);
    } else if (!is_header && existing->size >= dlog_get_record_size(module)) {
        dlog_word *target = dlog_builder_get_data(loader->builder, existing);
        if (record[DLOG_RANK].i == DLOG_SHARED_RANK)
            dlog_add_repeated_rank_stats(module, target, record);
        /* The two records describe the same ranks, whereas the merge rules of these counters assume disjoint
         * ranks. */
        if (module->counters == dlog_modules[DLOG_LAYER_MPIIO].counters) {
            target[LAYER_IO_RANKS].i = MAX(target[LAYER_IO_RANKS].i, record[LAYER_IO_RANKS].i);
            target[LAYER_MAX_RANK_POSIX_BYTES].u += record[LAYER_MAX_RANK_POSIX_BYTES].u;
            record[LAYER_IO_RANKS].i = record[LAYER_MAX_RANK_POSIX_BYTES].i = 0;
        }
        dlog_merge_records(module, target, record);
    }
}

/* Adds the per-server counts, which follow the counters, and then merges the counters. */
static void load_mdhim_record(struct loader *loader, dlog_word *record)
{
    struct dlog_entry *existing = find_entry(loader, record);
    size_t size = dlog_reader_record_size(loader->log);
    if (existing) {
        size_t old_size = existing->size;
        dlog_word *target = dlog_builder_grow_record(loader->builder, existing, MAX(size, old_size));
        for (size_t i = MDHIM_WORDS; target && i < size / sizeof *record; i++)
            target[i].u = record[i].u + (i < old_size / sizeof *record ? target[i].u : 0);
        if (target && size > old_size)
            target[MDHIM_SERVERS] = record[MDHIM_SERVERS];
    }
    load_counter_record(loader, record);
}

/* A Lustre layout grows as its components are instantiated, so the larger record is the later one. */
static void load_lustre_record(struct loader *loader, dlog_word *record)
{
    const struct dlog_entry *existing = find_entry(loader, record);
    if (!existing || existing->size < dlog_reader_record_size(loader->log))
        store_record(loader, record);
}

static void load_heatmap_record(struct loader *loader, dlog_word *record)
{
    struct dlog_heatmap *heatmap =
        dlog_builder_get_heatmap(loader->builder, record[DLOG_ID].u, record[DLOG_RANK].i);
    if (heatmap)
        dlog_heatmap_merge_record(heatmap, (const struct dlog_heatmap_record *)record,
                                  dlog_reader_job(loader->log)->start_ns);
}

static void load_dxt_record(struct loader *loader, dlog_word *record)
{
    struct dlog_builder *builder = loader->builder;
    const struct dlog_trace_record *source = (const void *)record;
    struct dlog_trace_record *target;
    if (!find_entry(loader, record)) {
        if (!(target = store_record(loader, record)))
            return;
        target->writes = target->reads = 0;
    }
    struct dlog_entry *entry = find_entry(loader, record);
    struct dlog_segment *segments;
    enum dlog_direction direction;
    /* All writes must precede all reads. The existing reads are saved here, and appended after the new
     * writes. */
    struct dlog_buffer saved_reads = {0};
    target = dlog_builder_get_data(builder, entry);
    if (source->writes && target->reads) {
        entry->size -= target->reads * sizeof *segments;
        builder->data.failed |=
            !dlog_buffer_append(&saved_reads, (char *)target + entry->size, target->reads * sizeof *segments);
    }
    for (size_t count = 1; count;) {
        count = dlog_reader_segments(loader->log, &segments, &direction);
        size_t old_size = entry->size,
               restored_size = direction == DLOG_READ || !count ? saved_reads.size : 0;
        if (!(target = dlog_builder_grow_record(builder, entry,
                                                old_size + restored_size + count * sizeof *segments)))
            break;
        if (restored_size)
            memcpy((char *)target + old_size, saved_reads.data, restored_size);
        saved_reads.size -= restored_size;
        struct dlog_segment *copy = (struct dlog_segment *)((char *)target + old_size + restored_size);
        for (size_t i = 0; i < count; i++) {
            copy[i] = segments[i];
            copy[i].start += loader->shift_seconds;
            copy[i].end += loader->shift_seconds;
        }
        *(direction == DLOG_WRITE ? &target->writes : &target->reads) += (int64_t)count;
    }
    dlog_buffer_free(&saved_reads);
}

static void load_record(struct loader *loader, dlog_word *record)
{
    /* The regions whose records are not fixed-size counter arrays. */
    static void (*const custom_loaders[DLOG_REGIONS])(struct loader *, dlog_word *) = {
        [DLOG_LUSTRE] = load_lustre_record,   [DLOG_DXT_POSIX] = load_dxt_record,
        [DLOG_DXT_MPIIO] = load_dxt_record,   [DLOG_MDHIM] = load_mdhim_record,
        [DLOG_HEATMAP] = load_heatmap_record,
    };
    (custom_loaders[loader->region] ?: load_counter_record)(loader, record);
}

/* A log with a corrupt job region has no start time, so its timestamps are not shifted. */
static int64_t get_shift_ns(const struct dlog_builder *builder, const struct dlog_reader *log)
{
    const struct dlog_job_info *info = dlog_reader_job(log);
    return info->lost ? 0 : info->start_ns - builder->job.start_ns;
}

static struct loader create_loader(struct dlog_builder *builder, struct dlog_reader *log,
                                   enum dlog_region region)
{
    double shift_seconds = (double)get_shift_ns(builder, log) / DLOG_NS_PER_SECOND;
    return (struct loader){builder, log, region, shift_seconds, shift_seconds};
}

static void load_trace_section(struct dlog_builder *builder, struct dlog_reader *log, enum dlog_region region)
{
    struct dlog_buffer *section = &builder->traces.loaded[region - DLOG_EXACT];
    struct dlog_trace_cursor cursor = {0};
    for (dlog_trace_cursor_begin(&cursor, log, region); dlog_trace_cursor_next_process(&cursor);) {
        struct dlog_trace_header process = cursor.process;
        size_t header_offset = section->size;
        if (!dlog_buffer_extend(section, sizeof process))
            break;
        process.size = dlog_trace_cursor_read_all_items(&cursor, section).size;
        process.origin_ns = dlog_add_with_wraparound(process.origin_ns, get_shift_ns(builder, log));
        memcpy(section->data + header_offset, &process, sizeof process);
    }
    dlog_stream_free(&cursor.stream);
}

static void load_names(struct dlog_builder *builder, struct dlog_reader *log)
{
    /* The builder writes only the names that its records refer to, and does not look inside traces. */
    bool has_trace = dlog_reader_has_trailer_trace(log);
    for (size_t i = 0, count = dlog_reader_count_names(log); i < count; i++) {
        const struct dlog_name *name = dlog_reader_get_name_at(log, i);
        dlog_builder_set_name(builder, name->id, name->text, name->length);
        if (has_trace && !name->in_trailer)
            dlog_builder_keep_name(builder, name->id);
    }
}

void dlog_load_record(struct dlog_builder *builder, struct dlog_reader *log, enum dlog_region region,
                      dlog_word *record)
{
    struct loader loader = create_loader(builder, log, region);
    load_record(&loader, record);
}

/* Uses both the metadata and the PROCESS section: the list of missing ranks may be truncated, and the PROCESS
 * section may hold the child processes of a rank that is itself missing. */
void dlog_load_ranks(struct dlog_reader *log, bool *present)
{
    const char *missing_ranks = dlog_reader_metadata(log, DLOG_MISSING_RANKS_KEY);
    if (!missing_ranks) {
        memset(present, true, dlog_reader_job(log)->nprocs);
        return;
    }
    dlog_reader_select(log, DLOG_PROCESS);
    for (const dlog_word *process; (process = dlog_reader_next(log));)
        if (process[DLOG_RANK].i >= 0 && !dlog_rank_list_contains(missing_ranks, process[DLOG_RANK].i))
            present[process[DLOG_RANK].i] = true;
}

bool dlog_load_log(struct dlog_builder *builder, struct dlog_reader *log)
{
    struct dlog_job *job = &builder->job;
    struct loader loader = create_loader(builder, log, DLOG_NAMES);
    load_names(builder, log);
    load_trace_section(builder, log, DLOG_EXACT);
    load_trace_section(builder, log, DLOG_PATTERN);
    for (; loader.region < DLOG_REGIONS; loader.region++) {
        dlog_reader_select(log, loader.region);
        for (dlog_word *record; !dlog_builder_has_failed(builder) && (record = dlog_reader_next(log));)
            load_record(&loader, record);
        if ((int)loader.region < DLOG_SLOTS && dlog_region_has_records(loader.region) &&
            dlog_reader_has_region_error(log, loader.region))
            job->partial |= 1ULL << loader.region;
    }
    /* A job without an end time ran at least until its last timestamp. */
    if (!dlog_reader_job(log)->end_ns && loader.last_timestamp >= 0 &&
        loader.last_timestamp < (double)(INT64_MAX - job->start_ns) / DLOG_NS_PER_SECOND - 1)
        job->end_ns =
            MAX(job->end_ns, job->start_ns + (int64_t)(loader.last_timestamp * DLOG_NS_PER_SECOND) + 1);
    return !dlog_reader_error(log) && !dlog_builder_has_failed(builder);
}
