#include "darshan-log/state-file/read.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/utf8.h"
#include "darshan-log/format/merge.h"
#include "darshan-log/format/top-values.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool validate_fields(const struct dlog_state_file *header, char *error, size_t error_size)
{
    const int64_t max_ns = DLOG_MAX_TIME_NS;
    const int64_t max_nprocs = 1 << 24; /* A log with more is treated as corrupt. */
    const struct dlog_allocation *allocation = &header->identity.allocation;
    const struct {
        const char *name;
        int64_t value, minimum, maximum;
    } fields[] = {
        {"start time (ns)", header->start_ns, 0, max_ns},
        {"end time (ns)", header->end_ns, 0, max_ns},
        {"job start time (ns)", header->identity.origin_ns, 0, max_ns},
        {"clock calibration time (ns)", header->first_sample_ns, 0, max_ns},
        {"rank", header->identity.rank, INT64_MIN, max_nprocs - 1},
        {"nprocs", header->identity.nprocs, INT64_MIN, max_nprocs},
        {"last byte of the host name", header->host[sizeof header->host - 1], 0, 0},
        {"last byte of the account", allocation->account[sizeof allocation->account - 1], 0, 0},
        {"last byte of the queue", allocation->queue[sizeof allocation->queue - 1], 0, 0},
    };
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(fields); i++) {
        bool too_small = fields[i].value < fields[i].minimum;
        if (too_small || fields[i].value > fields[i].maximum) {
            snprintf(error, error_size, "%s is %" PRId64 ", expected at %s %" PRId64, fields[i].name,
                     fields[i].value, too_small ? "least" : "most",
                     too_small ? fields[i].minimum : fields[i].maximum);
            return false;
        }
    }
    return true;
}

bool dlog_state_file_validate(struct dlog_state_file_view view, char *error, size_t error_size)
{
    const struct dlog_state_file *header = view.header;
    if (view.size >= sizeof header->magic &&
        memcmp(header->magic, DLOG_STATE_FILE_MAGIC, sizeof header->magic) != 0) {
        char magic[4 * sizeof header->magic + 1];
        dlog_copy_as_valid_utf8(magic, sizeof magic, header->magic, sizeof header->magic, "\n");
        snprintf(error, error_size, "magic is \"%s\", expected \"%s\"", magic, DLOG_STATE_FILE_MAGIC);
        return false;
    }
    if (view.size < DLOG_FIRST_BLOCK_OFFSET) {
        snprintf(error, error_size, "size is %zu bytes, expected at least %d", view.size,
                 DLOG_FIRST_BLOCK_OFFSET);
        return false;
    }
    return validate_fields(header, error, error_size);
}

bool dlog_state_file_is_valid(struct dlog_state_file_view view)
{
    return dlog_state_file_validate(view, NULL, 0);
}

/* Returns the block at `offset`, or null if its header is invalid or it does not lie entirely inside the
 * view. */
static const struct dlog_block *get_valid_block(struct dlog_state_file_view view, size_t offset)
{
    size_t used = view.header->used, end = MIN(used, view.size);
    if (offset < DLOG_FIRST_BLOCK_OFFSET || offset % DLOG_CACHE_LINE_SIZE ||
        offset + DLOG_CACHE_LINE_SIZE > end)
        return NULL;
    const struct dlog_block *block = dlog_get_block_address(view.header, offset);
    return block->line_count && offset + dlog_get_block_size(block) <= end && block->region < DLOG_REGIONS
               ? block
               : NULL;
}

const void *dlog_state_file_get_block(struct dlog_state_file_view view, size_t offset,
                                      enum dlog_block_kind kind, size_t min_size)
{
    const struct dlog_block *block = get_valid_block(view, offset);
    return block && block->kind == kind && dlog_get_block_size(block) >= min_size ? block : NULL;
}

const struct dlog_block *dlog_state_file_get_next_block(struct dlog_state_file_view view,
                                                        const struct dlog_block *previous)
{
    return get_valid_block(view, previous ? dlog_get_block_offset(view.header, previous) +
                                                dlog_get_block_size(previous)
                                          : DLOG_FIRST_BLOCK_OFFSET);
}

const void *dlog_state_file_find_next_block(struct dlog_state_file_view view, const void *previous,
                                            enum dlog_block_kind kind)
{
    const struct dlog_block *block = previous;
    do
        block = dlog_state_file_get_next_block(view, block);
    while (block && block->kind != kind);
    return block;
}

static bool is_complete_shard(const struct dlog_shard *shard)
{
    uint32_t words = dlog_modules[shard->block.region].word_count;
    return words && dlog_get_block_size(&shard->block) >= sizeof *shard + words * sizeof(dlog_word);
}

const char *dlog_state_file_get_string(struct dlog_state_file_view view, uint32_t offset)
{
    const struct dlog_string *string =
        dlog_state_file_get_block(view, offset, DLOG_TEXT_BLOCK, sizeof *string);
    return string && memchr(string->text, '\0', dlog_get_block_size(&string->block) - sizeof *string)
               ? string->text
               : "";
}

bool dlog_record_get_name(const struct dlog_record *record, struct dlog_bytes *name)
{
    *name = (struct dlog_bytes){record->name, record->name_length};
    return name->size <= DLOG_NAME_MAX &&
           offsetof(struct dlog_record, name) + name->size <= dlog_get_block_size(&record->block);
}

bool dlog_is_valid_heatmap_block(const struct dlog_block *block)
{
    const struct dlog_heatmap_block *heatmap = (const struct dlog_heatmap_block *)block;
    return block->kind == DLOG_HEATMAP_BLOCK && dlog_get_block_size(block) >= sizeof *heatmap &&
           heatmap->map.doublings >= 0 && heatmap->map.doublings <= DLOG_MAX_DOUBLINGS;
}

uint64_t dlog_state_file_get_partial_mask(struct dlog_state_file_view view)
{
    const uint64_t known_modules = (((uint64_t)2 << DLOG_DAOS) - 1) & ~(uint64_t)1;
    /* If the state file could not grow, the blocks that went to private memory instead are missing. */
    return (view.header->partial & known_modules) | (view.header->used > view.size ? 1 << DLOG_POSIX : 0);
}

bool dlog_state_file_has_records(struct dlog_state_file_view view)
{
    return dlog_state_file_find_next_block(view, NULL, DLOG_RECORD_BLOCK) != NULL;
}

double dlog_state_file_get_ns_per_tick(const struct dlog_state_file *header)
{
    double ticks = (double)header->latest_sample.ticks - (double)header->first_sample.ticks;
    double ns = (double)header->latest_sample.monotonic_ns - (double)header->first_sample.monotonic_ns;
    return ticks > 0 && ns > 0 ? ns / ticks : 1;
}

int64_t dlog_state_file_get_end_ns(struct dlog_state_file_view view)
{
    const struct dlog_state_file *header = view.header;
    int64_t latest_ticks = header->latest_sample.ticks;
    if (header->end_ns)
        return header->end_ns;
    for (const struct dlog_shard *shard = NULL;
         (shard = dlog_state_file_find_next_block(view, shard, DLOG_SHARD_BLOCK));) {
        const struct dlog_module *module = &dlog_modules[shard->block.region];
        for (uint32_t i = DLOG_FIRST_COUNTER; is_complete_shard(shard) && i < module->word_count; i++)
            if (module->counters[i].rule == DLOG_LAST && shard->words[i].i > latest_ticks)
                latest_ticks = shard->words[i].i;
    }
    double elapsed_ns =
        ((double)latest_ticks - (double)header->first_sample.ticks) * dlog_state_file_get_ns_per_tick(header);
    int64_t end_ns =
        header->first_sample_ns + (elapsed_ns > 0 && elapsed_ns < 1e18 ? (int64_t)elapsed_ns : 0);
    return MAX(end_ns, header->start_ns);
}

static void sort_top_values(struct dlog_state_file_view view, struct dlog_top_value_indices list,
                            uint32_t offset, dlog_word *words)
{
    if (!list.width || (!words[list.counts + 1].i && words[list.values].i))
        return;
    size_t entry_words = 1 + list.width;
    const struct dlog_overflow_table *overflow_table = dlog_state_file_get_block(
        view, offset, DLOG_OVERFLOW_TABLE_BLOCK,
        sizeof *overflow_table + DLOG_OVERFLOW_TABLE_CAPACITY * entry_words * sizeof *words);
    struct dlog_candidates candidates;
    candidates.used = 0;
    dlog_candidates_add_record(&candidates, list, words);
    for (size_t i = 0; overflow_table && i < DLOG_OVERFLOW_TABLE_CAPACITY; i++)
        dlog_candidates_add(&candidates, list.width, &overflow_table->entries[i * entry_words + 1],
                            overflow_table->entries[i * entry_words].i);
    dlog_candidates_select_top(&candidates, list, words);
}

void dlog_shard_read(struct dlog_state_file_view view, const struct dlog_shard *shard, dlog_word *words)
{
    const struct dlog_module *module = &dlog_modules[shard->block.region];
    memcpy(words, shard->words, module->word_count * sizeof *words);
    sort_top_values(view, module->indices.sizes, shard->overflow_tables[0], words);
    sort_top_values(view, module->indices.strides, shard->overflow_tables[1], words);
}

/* The calls of different threads can overlap, so their summed time is limited to the interval from the first
 * transfer to the last. A write time that includes syncs is not limited, because a sync can lie outside that
 * interval. */
static void clamp_overlapping_time(enum dlog_region region, dlog_word *words)
{
    const struct dlog_counter_indices *indices = &dlog_modules[region].indices;
    bool has_syncs = (region == DLOG_POSIX && (words[POSIX_FSYNCS].i || words[POSIX_FDSYNCS].i)) ||
                     (region == DLOG_MPIIO && words[MPIIO_SYNCS].i);
    for (int direction = DLOG_READ; indices->time[0] && direction <= (has_syncs ? DLOG_READ : DLOG_WRITE);
         direction++) {
        int64_t first = words[indices->first_timestamp[direction]].i,
                last = words[indices->last_timestamp[direction]].i;
        if (first > 0 && last > first && words[indices->time[direction]].i > last - first)
            words[indices->time[direction]].i = last - first;
    }
}

bool dlog_record_read(struct dlog_state_file_view view, const struct dlog_record *record, dlog_word *words)
{
    enum dlog_region region = record->block.region;
    /* The limit terminates a list that corruption has made circular. */
    size_t shard_count = 0,
           max_shard_count = MIN(view.header->used, view.size) /
                             (sizeof(struct dlog_shard) + dlog_get_record_size(&dlog_modules[region]));
    const struct dlog_shard *shard =
        dlog_state_file_get_block(view, record->block.next, DLOG_SHARD_BLOCK, sizeof *shard);
    for (; shard && shard_count < max_shard_count;
         shard = dlog_state_file_get_block(view, shard->block.next, DLOG_SHARD_BLOCK, sizeof *shard)) {
        dlog_word shard_words[DLOG_MAX_WORDS];
        if (shard->block.region != region || !is_complete_shard(shard) ||
            shard->record != dlog_get_block_offset(view.header, record))
            break;
        dlog_shard_read(view, shard, shard_count ? shard_words : words);
        if (shard_count++)
            dlog_merge_tick_records(&dlog_modules[region], words, shard_words);
    }
    if (shard_count > 1)
        clamp_overlapping_time(region, words);
    return shard_count > 0;
}

struct dlog_bytes dlog_state_file_get_spill(struct dlog_state_file_view view)
{
    const struct dlog_trace_state *state = &view.header->trace;
    uint64_t offset = state->spill_offset, size = state->spill_size;
    if (view.spill.data || !size || offset >= view.size)
        return view.spill;
    return (struct dlog_bytes){(const char *)view.header + offset, MIN(size, view.size - offset)};
}
