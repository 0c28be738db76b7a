#include "darshan-log/state-file/summary.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/base/wrapping-add.h"
#include "darshan-log/format/merge.h"
#include "darshan-log/state-file/initialize.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A summary's ticks are nanoseconds since its `first_sample_ns`, because its clock samples are zero. */

enum entry_kind { NAMED_RECORD, AGGREGATE_RECORD, HEATMAP };

/* A row of `block_offsets`. It locates the shard of a record, or a heat map. */
struct entry {
    struct key {
        uint64_t id, kind, region;
    } key;
    uint64_t offset;
};

enum { KEY_WORDS = sizeof(struct key) / sizeof(uint64_t) };

static struct dlog_state_file *get_header(const struct dlog_state_summary *summary)
{
    return (struct dlog_state_file *)summary->file.data;
}

/* Returns a zeroed block, or null. Invalidates all pointers into the summary. */
static void *append_block(struct dlog_state_summary *summary, enum dlog_block_kind kind, int region,
                          size_t size)
{
    size_t line_count = dlog_count_cache_lines(size);
    struct dlog_block *block = dlog_buffer_extend(&summary->file, line_count * DLOG_CACHE_LINE_SIZE);
    if (block) {
        *block = (struct dlog_block){kind, region, line_count};
        get_header(summary)->used = summary->file.size;
    }
    return block;
}

static uint32_t append_string(struct dlog_state_summary *summary, const char *text)
{
    size_t size = strnlen(text, PATH_MAX);
    struct dlog_string *string = append_block(summary, DLOG_TEXT_BLOCK, 0, sizeof *string + size + 1);
    if (!string)
        return 0;
    memcpy(string->text, text, size);
    return dlog_get_block_offset(get_header(summary), string);
}

static void *find_block(const struct dlog_state_summary *summary, struct key key)
{
    const struct entry *entry = dlog_hash_map_find_wide(&summary->block_offsets, &key.id, KEY_WORDS);
    return entry ? summary->file.data + entry->offset : NULL;
}

/* Returns `block`, or null if it is null or cannot be indexed. */
static void *index_block(struct dlog_state_summary *summary, struct key key, void *block)
{
    struct entry *entry =
        block ? dlog_hash_map_find_or_insert_wide(&summary->block_offsets, &key.id, KEY_WORDS) : NULL;
    if (entry)
        entry->offset = dlog_get_block_offset(get_header(summary), block);
    summary->file.failed |= !entry;
    return entry ? block : NULL;
}

/* Appends a record with one shard that has `size` bytes of data, and returns that shard, or null. */
static struct dlog_shard *append_record(struct dlog_state_summary *summary, struct key key,
                                        struct dlog_bytes name, size_t size)
{
    uint32_t record_offset = summary->file.size;
    struct dlog_record *record = append_block(summary, DLOG_RECORD_BLOCK, (int)key.region,
                                              offsetof(struct dlog_record, name) + name.size);
    if (!record)
        return NULL;
    record->id = key.id;
    record->is_aggregate = key.kind == AGGREGATE_RECORD;
    record->name_length = name.size;
    record->block.next = summary->file.size;
    memcpy(record->name, name.data, name.size);
    struct dlog_shard *shard = append_block(summary, DLOG_SHARD_BLOCK, (int)key.region, sizeof *shard + size);
    if (shard)
        shard->record = record_offset;
    return index_block(summary, key, shard);
}

/* Merges `words` into the record with `key`. Returns false if that does not exist, and the summary has
 * reached `max_size`. */
static bool merge_counters(struct dlog_state_summary *summary, struct key key, struct dlog_bytes name,
                           const dlog_word *words, size_t max_size)
{
    const struct dlog_module *module = &dlog_modules[key.region];
    struct dlog_shard *shard = find_block(summary, key);
    if (shard)
        dlog_merge_tick_records(module, shard->words, words);
    else if (summary->file.size >= max_size)
        return false;
    else if ((shard = append_record(summary, key, name, module->word_count * sizeof *words)))
        memcpy(shard->words, words, module->word_count * sizeof *words);
    return true;
}

static bool merge_into_aggregate(struct dlog_state_summary *summary, enum dlog_region region,
                                 struct dlog_bytes directory, const dlog_word *words, size_t max_size)
{
    struct key key = {dlog_hash_bytes(directory.data, directory.size), AGGREGATE_RECORD, region};
    return merge_counters(summary, key, directory, words, max_size);
}

static void convert_to_summary_ticks(const struct dlog_state_summary *summary,
                                     const struct dlog_state_file *source, const struct dlog_module *module,
                                     dlog_word *words)
{
    const double max_ns = 1e18, ns_per_tick = dlog_state_file_get_ns_per_tick(source);
    double offset_ns = (double)(source->first_sample_ns - get_header(summary)->first_sample_ns);
    for (uint32_t i = DLOG_FIRST_COUNTER; i < module->word_count; i++) {
        enum dlog_merge_rule rule = module->counters[i].rule;
        if (!dlog_is_real_rule(rule) || !words[i].i)
            continue;
        double ns = dlog_is_timestamp_rule(rule)
                        ? offset_ns + ((double)words[i].i - (double)source->first_sample.ticks) * ns_per_tick
                        : (double)words[i].i * ns_per_tick;
        words[i].i = (int64_t)DLOG_CLAMP(ns, 1, max_ns);
    }
}

static void add_counter_record(struct dlog_state_summary *summary, struct dlog_state_file_view view,
                               const struct dlog_record *record, struct dlog_bytes name)
{
    enum { LARGE_FILE_BYTES = 1 << 20 };
    enum dlog_region region = record->block.region;
    dlog_word words[DLOG_MAX_WORDS];
    if (!dlog_record_read(view, record, words))
        return;
    convert_to_summary_ticks(summary, view.header, &dlog_modules[region], words);
    if (!record->is_aggregate) {
        /* The last parts of the size are reserved for large files, and for directories. */
        bool is_important = (name.size && *name.data == '<') ||
                            dlog_sum_record_bytes(&dlog_modules[region], words) >= LARGE_FILE_BYTES;
        if (merge_counters(summary, (struct key){record->id, NAMED_RECORD, region}, name, words,
                           summary->max_size / 8 * (is_important ? 7 : 6)))
            return;
        const char *slash = memrchr(name.data, '/', name.size);
        name.size = slash ? slash - name.data : 0;
        get_header(summary)->evicted_count++;
    }
    if (!merge_into_aggregate(summary, region, name, words, summary->max_size))
        merge_into_aggregate(summary, region, (struct dlog_bytes){""}, words, SIZE_MAX);
}

/* Layouts cannot be aggregated, so one is kept only for a file that has kept its name. */
static void add_lustre_layout(struct dlog_state_summary *summary, struct dlog_state_file_view view,
                              const struct dlog_record *record, struct dlog_bytes name)
{
    struct key key = {record->id, NAMED_RECORD, DLOG_LUSTRE};
    const struct dlog_shard *source =
        dlog_state_file_get_block(view, record->block.next, DLOG_SHARD_BLOCK, sizeof *source);
    if (!source || find_block(summary, key) || summary->file.size >= summary->max_size / 4 * 3)
        return;
    size_t size = dlog_get_block_size(&source->block) - sizeof *source;
    struct dlog_shard *shard = append_record(summary, key, name, size);
    if (shard)
        memcpy(shard->words, source->words, size);
}

static void add_heatmap(struct dlog_state_summary *summary, const struct dlog_heatmap_block *source)
{
    struct key key = {0, HEATMAP, source->block.region};
    struct dlog_heatmap_block *target = find_block(summary, key);
    if (!target &&
        (target = index_block(
             summary, key, append_block(summary, DLOG_HEATMAP_BLOCK, source->block.region, sizeof *target))))
        target->map.origin_ns = get_header(summary)->identity.origin_ns;
    if (target)
        dlog_heatmap_merge(&target->map, &source->map);
}

static void add_block(struct dlog_state_summary *summary, struct dlog_state_file_view view,
                      const struct dlog_block *block)
{
    const struct dlog_record *record = (const struct dlog_record *)block;
    struct dlog_bytes name;
    if (block->kind == DLOG_RECORD_BLOCK && dlog_record_get_name(record, &name)) {
        (block->region == DLOG_LUSTRE ? add_lustre_layout : add_counter_record)(summary, view, record, name);
    } else if (dlog_is_valid_heatmap_block(block)) {
        add_heatmap(summary, (const struct dlog_heatmap_block *)block);
    } else if (block->kind == DLOG_TRACE_ROWS_BLOCK) {
        get_header(summary)->trace.dropped_count += ((const struct dlog_trace_rows_block *)block)->count;
    }
}

/* A process that was killed has measured none of these, which must not invalidate the sums. The children's
 * bytes are not summed, because the children may be in the summary too. */
static void add_resource_usage(dlog_word *target, const dlog_word *source)
{
    const struct dlog_module *module = &dlog_modules[DLOG_PROCESS];
    dlog_word usage[PROCESS_WORDS] = {0};
    for (int i = PROCESS_THREADS; i < PROCESS_WORDS; i++) {
        bool is_real = dlog_is_real_rule(module->counters[i].rule);
        if (is_real ? !(source[i].f >= 0) : source[i].i < 0)
            continue;
        if (i != PROCESS_CHILDREN_BYTES_READ && i != PROCESS_CHILDREN_BYTES_WRITTEN)
            usage[i] = source[i];
        if (is_real ? target[i].f < 0 : target[i].i < 0)
            target[i].i = 0;
    }
    dlog_merge_records(module, target, usage);
}

static void add_header(struct dlog_state_file *target, struct dlog_state_file_view view)
{
    const struct dlog_state_file *source = view.header;
    int64_t end_ns = dlog_state_file_get_end_ns(view), reason = source->process[PROCESS_ENDING].i,
            process_count = dlog_count_merged_processes(target) + (dlog_count_merged_processes(source) ?: 1);
    target->process[PROCESS_PID].i = -MIN(process_count, INT32_MAX);
    target->start_ns = MIN(target->start_ns, source->start_ns);
    target->end_ns = MAX(target->end_ns, MIN(end_ns, DLOG_MAX_TIME_NS));
    target->uses_files |= source->uses_files;
    target->partial |= dlog_state_file_get_partial_mask(view);
    target->evicted_count = dlog_add_with_wraparound(target->evicted_count, source->evicted_count);
    target->trace.regions |= source->trace.regions;
    target->trace.dropped_count += source->trace.event_count + source->trace.dropped_count;
    /* These reasons mean that counts may be missing, so the report must see them. */
    if (reason == DLOG_SANDBOXED ||
        (reason == DLOG_VANISHED && target->process[PROCESS_ENDING].i == DLOG_EXITED))
        target->process[PROCESS_ENDING].i = reason;
    add_resource_usage(target->process, source->process);
}

static void initialize_summary(struct dlog_state_summary *summary, struct dlog_state_file_view first)
{
    struct dlog_state_file *header = dlog_buffer_extend(&summary->file, DLOG_FIRST_BLOCK_OFFSET);
    if (!header)
        return;
    summary->block_offsets.row_size = sizeof(struct entry);
    dlog_state_file_init(header, &first.header->identity, first.header->start_ns);
    memcpy(header->host, first.header->host, sizeof header->host);
    header->first_sample_ns = header->identity.origin_ns;
    header->process[PROCESS_PID].i = header->process[PROCESS_PARENT_PID].i = 0;
    header->process[PROCESS_ENDING].i = DLOG_EXITED;
    uint32_t log_path = append_string(summary, dlog_state_file_get_string(first, first.header->log_path));
    get_header(summary)->log_path = log_path;
}

void dlog_state_summary_add(struct dlog_state_summary *summary, struct dlog_state_file_view view)
{
    if (!summary->file.data)
        initialize_summary(summary, view);
    if (summary->file.failed)
        return;
    add_header(get_header(summary), view);
    for (const struct dlog_block *block = NULL;
         !summary->file.failed && (block = dlog_state_file_get_next_block(view, block));)
        add_block(summary, view, block);
}

bool dlog_state_summary_finish(struct dlog_state_summary *summary)
{
    char command[64];
    if (!summary->file.data)
        return false;
    snprintf(command, sizeof command, "<%" PRId64 " merged processes>",
             dlog_count_merged_processes(get_header(summary)));
    uint32_t offset = append_string(summary, command);
    get_header(summary)->command = offset;
    return !summary->file.failed;
}

void dlog_state_summary_free(struct dlog_state_summary *summary)
{
    dlog_buffer_free(&summary->file);
    dlog_hash_map_free(&summary->block_offsets);
}
