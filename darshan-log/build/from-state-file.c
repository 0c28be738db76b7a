#include "darshan-log/build/from-state-file.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/trace-from-state-file.h"
#include "darshan-log/format/layers.h"
#include "darshan-log/state-file/summary.h"

#include <string.h>

struct conversion {
    struct dlog_state_file_view view;
    struct dlog_builder *builder;
    int64_t rank;
    double tick_seconds;
    double first_seconds;            /* time of the first clock sample, since the job's start */
    double time_scale[DLOG_REGIONS]; /* the factor for each region's TIME counters, at most 1 */
    dlog_word process[PROCESS_WORDS];
};

static double sum_io_ticks(const struct dlog_counter_indices *indices, const dlog_word *words)
{
    return indices->time[0] ? (double)words[indices->time[0]].i + (double)words[indices->time[1]].i +
                                  (double)words[indices->meta_time].i
                            : 0;
}

/* If the I/O time of a layer, summed over threads or merged processes, exceeds `lifetime_seconds`, its times
 * are scaled down to fit. POSIX and STDIO count as one layer, because neither includes the other. */
static void compute_time_scales(struct conversion *conversion, double lifetime_seconds)
{
    double ticks[DLOG_REGIONS] = {0};
    bool is_multithreaded =
        conversion->process[PROCESS_THREADS].i > 1 || dlog_count_merged_processes(conversion->view.header);
    for (const struct dlog_record *record = NULL;
         is_multithreaded &&
         (record = dlog_state_file_find_next_block(conversion->view, record, DLOG_RECORD_BLOCK));) {
        dlog_word words[DLOG_MAX_WORDS];
        if (dlog_record_read(conversion->view, record, words))
            ticks[record->block.region] += sum_io_ticks(&dlog_modules[record->block.region].indices, words);
    }
    ticks[DLOG_POSIX] = ticks[DLOG_STDIO] = ticks[DLOG_META] = ticks[DLOG_POSIX] + ticks[DLOG_STDIO];
    for (const struct dlog_io_layer_info *layer = dlog_io_layers;
         layer < dlog_io_layers + DLOG_IO_LAYER_COUNT; layer++)
        if (layer->attribution_region)
            ticks[layer->attribution_region] = ticks[layer->file_region] =
                ticks[layer->dataset_region ?: layer->file_region];
    ticks[DLOG_LEVELS] = ticks[DLOG_MPIIO];
    for (int region = 0; region < DLOG_REGIONS; region++) {
        double seconds = ticks[region] * conversion->tick_seconds;
        conversion->time_scale[region] = seconds > lifetime_seconds ? lifetime_seconds / seconds : 1;
    }
}

/* Rounds to a multiple of 1 / `steps_per_second`, a power of two, and never to 0. Digits below the clock's
 * resolution are noise that does not compress. */
static double round_seconds(double seconds, double steps_per_second)
{
    double steps = seconds * steps_per_second;
    return (steps < 1 ? 1 : steps < 1e18 ? (double)(int64_t)(steps + 0.5) : steps) / steps_per_second;
}

static void convert_times(const struct conversion *conversion, enum dlog_region region, dlog_word *words)
{
    const struct dlog_module *module = &dlog_modules[region];
    for (uint32_t i = DLOG_FIRST_COUNTER; i < module->word_count; i++) {
        enum dlog_merge_rule rule = module->counters[i].rule;
        double ticks = (double)words[i].i;
        if (!dlog_is_real_rule(rule) || !words[i].i)
            continue;
        if (dlog_is_timestamp_rule(rule))
            words[i].f = round_seconds(conversion->first_seconds +
                                           (ticks - (double)conversion->view.header->first_sample.ticks) *
                                               conversion->tick_seconds,
                                       0x1p22);
        else
            words[i].f = round_seconds(ticks * conversion->tick_seconds *
                                           (rule == DLOG_TIME ? conversion->time_scale[region] : 1),
                                       0x1p26);
    }
}

/* Computes the counters that describe a whole rank, which no single thread can maintain. */
static void derive_rank_counters(struct conversion *conversion, enum dlog_region region, dlog_word *words)
{
    const struct dlog_module *module = &dlog_modules[region];
    if (region == DLOG_POSIX || region == DLOG_STDIO) {
        dlog_word contribution[PROCESS_WORDS] = {
            [PROCESS_BYTES_READ] = words[module->indices.bytes[DLOG_READ]],
            [PROCESS_BYTES_WRITTEN] = words[module->indices.bytes[DLOG_WRITE]],
            [PROCESS_F_IO_TIME].f = dlog_sum_record_seconds(module, words)};
        dlog_merge_records(&dlog_modules[DLOG_PROCESS], conversion->process, contribution);
    } else if (module->counters == dlog_modules[DLOG_LAYER_MPIIO].counters) {
        words[LAYER_MAX_RANK_POSIX_BYTES].u =
            words[LAYER_POSIX_BYTES_READ].u + words[LAYER_POSIX_BYTES_WRITTEN].u;
        words[LAYER_IO_RANKS].i = words[LAYER_MAX_RANK_POSIX_BYTES].u != 0;
    } else if (region == DLOG_LEVELS) {
        words[LEVELS_F_MIN_RANK_COLLECTIVE_TIME].f = words[LEVELS_F_TIME_1].f + words[LEVELS_F_TIME_3].f;
        words[LEVELS_F_MAX_RANK_COLLECTIVE_TIME] = words[LEVELS_F_MIN_RANK_COLLECTIVE_TIME];
    }
}

/* The only shard of a LUSTRE record holds it in the log's format. Of two records for a file, the longer is
 * kept, because it has more instantiated components. */
static void add_lustre_layout(struct conversion *conversion, const struct dlog_record *record)
{
    struct dlog_lustre_record record_header, *copy;
    const struct dlog_shard *shard = dlog_state_file_get_block(
        conversion->view, record->block.next, DLOG_SHARD_BLOCK, sizeof *shard + sizeof record_header);
    if (!shard || shard->record != dlog_get_block_offset(conversion->view.header, record))
        return;
    memcpy(&record_header, shard->words, sizeof record_header);
    record_header.id = record->id;
    record_header.rank = conversion->rank;
    size_t size = dlog_lustre_size(&record_header);
    const struct dlog_entry *existing =
        dlog_builder_find_entry(conversion->builder, DLOG_LUSTRE, record_header.id, record_header.rank);
    if ((uint64_t)(record_header.components | record_header.stripes) <= UINT16_MAX &&
        size <= dlog_get_block_size(&shard->block) - sizeof *shard && (!existing || existing->size <= size) &&
        (copy = dlog_builder_allocate_record(conversion->builder, DLOG_LUSTRE, record_header.id,
                                             record_header.rank, size))) {
        memcpy(copy, shard->words, size);
        *copy = record_header;
    }
}

struct record_name {
    uint64_t id;
    const char *name;
    size_t length;
    dlog_aggregate_name aggregate_name;
};

static bool read_name(const struct dlog_record *record, struct record_name *record_name)
{
    struct dlog_bytes name;
    if (!dlog_record_get_name(record, &name))
        return false;
    record_name->id = record->id;
    record_name->name = name.data;
    record_name->length = name.size;
    if (record->is_aggregate) {
        record_name->name = record_name->aggregate_name;
        record_name->length = dlog_format_aggregate_name(record_name->aggregate_name, name.data, name.size);
        record_name->id = dlog_hash_bytes(record_name->name, record_name->length);
    }
    return true;
}

void dlog_state_file_list_shareable_records(struct dlog_state_file_view view, struct dlog_buffer *keys)
{
    struct record_name record_name;
    for (const struct dlog_record *record = NULL;
         (record = dlog_state_file_find_next_block(view, record, DLOG_RECORD_BLOCK));)
        if (record->block.next && dlog_is_shareable_region(record->block.region) &&
            read_name(record, &record_name))
            dlog_buffer_append(keys, &(struct dlog_record_key){record->block.region, record_name.id},
                               sizeof(struct dlog_record_key));
}

static void add_record(struct conversion *conversion, const struct dlog_record *record)
{
    enum dlog_region region = record->block.region;
    struct record_name record_name;
    dlog_word words[DLOG_MAX_WORDS];
    if (!read_name(record, &record_name))
        return;
    if (region == DLOG_LUSTRE) {
        add_lustre_layout(conversion, record);
    } else if (dlog_record_read(conversion->view, record, words)) {
        words[DLOG_ID].u = record_name.id;
        words[DLOG_RANK].i = conversion->rank;
        convert_times(conversion, region, words);
        derive_rank_counters(conversion, region, words);
        /* A packed record cannot be looked up, which the trace needs for its names and triggers. */
        if (!record->is_aggregate && !conversion->view.header->trace.regions &&
            dlog_builder_pack_record(conversion->builder, region, words, record_name.name,
                                     record_name.length))
            return;
        dlog_builder_add_record(conversion->builder, region, words);
    }
    dlog_builder_set_name(conversion->builder, record_name.id, record_name.name, record_name.length);
}

static void add_heatmap(struct conversion *conversion, const struct dlog_heatmap_block *heatmap_block)
{
    enum dlog_io_layer layer = dlog_find_layer_by_region(heatmap_block->block.region);
    const char *name = layer < DLOG_IO_LAYER_COUNT ? dlog_io_layers[layer].heatmap_name : "";
    if (!*name)
        return;
    struct dlog_heatmap *map = dlog_builder_get_heatmap(
        conversion->builder, dlog_builder_add_text(conversion->builder, name), conversion->rank);
    if (map)
        dlog_heatmap_merge(map, &heatmap_block->map);
}

static double convert_to_job_seconds(const struct dlog_builder *builder, int64_t ns)
{
    return (double)(ns - builder->job.start_ns) / DLOG_NS_PER_SECOND;
}

void dlog_builder_add_state_file(struct dlog_builder *builder, struct dlog_state_file_view view, int64_t rank)
{
    const struct dlog_state_file *header = view.header;
    struct conversion conversion = {view, builder, rank,
                                    dlog_state_file_get_ns_per_tick(header) / DLOG_NS_PER_SECOND,
                                    convert_to_job_seconds(builder, header->first_sample_ns)};
    double start = convert_to_job_seconds(builder, header->start_ns),
           end = convert_to_job_seconds(builder, dlog_state_file_get_end_ns(view));
    memcpy(conversion.process, header->process, sizeof conversion.process);
    compute_time_scales(&conversion, 0.999 * (end - start));
    for (const struct dlog_block *block = NULL; (block = dlog_state_file_get_next_block(view, block));) {
        if (block->kind == DLOG_RECORD_BLOCK)
            add_record(&conversion, (const struct dlog_record *)block);
        else if (dlog_is_valid_heatmap_block(block))
            add_heatmap(&conversion, (const struct dlog_heatmap_block *)block);
    }

    conversion.process[DLOG_ID].u = header->id;
    conversion.process[DLOG_RANK].i = rank;
    conversion.process[PROCESS_HOST].u = dlog_builder_add_text(builder, header->host);
    conversion.process[PROCESS_COMMAND].u =
        dlog_builder_add_text(builder, dlog_state_file_get_string(view, header->command));
    conversion.process[PROCESS_F_START_TIMESTAMP].f = round_seconds(start, 0x1p22);
    conversion.process[PROCESS_F_END_TIMESTAMP].f = round_seconds(end, 0x1p22);
    dlog_builder_add_record(builder, DLOG_PROCESS, conversion.process);
    dlog_builder_add_trace(builder, view, rank);
    dlog_job_add_count(&builder->job, DLOG_MERGED_PROCESSES_KEY, dlog_count_merged_processes(header));
    builder->job.partial |= dlog_state_file_get_partial_mask(view);
}
