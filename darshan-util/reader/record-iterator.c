#include "darshan-util/reader/record-iterator.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/reader-state.h"
#include "darshan-util/reader/region-access.h"
#include "darshan-util/reader/upgrade.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTES_TO_WORDS(size) ((size) / sizeof(dlog_word))

enum { MAX_RECORD_WORDS = BYTES_TO_WORDS(DLOG_MAX_RECORD_SIZE) };

/* Returns false, after reporting an error in the current record, if `value` is outside [min, max]. */
static bool check_range(struct dlog_reader *log, const char *name, int64_t value, int64_t min, int64_t max)
{
    if (value >= min && value <= max)
        return true;
    dlog_reader_set_region_error(log, log->cursor.region,
                                 "record %" PRIu64 ": %s is %" PRId64 ", expected %" PRId64 " to %" PRId64,
                                 log->cursor.record_index, name, value, min, max);
    return false;
}

static uint32_t get_stored_version(const struct dlog_reader *log)
{
    return log->regions[log->cursor.region].info.version;
}

/* Consumes a record of `word_count` words, and converts each word to the host's byte order. */
static dlog_word *read_words(struct dlog_reader *log, size_t word_count)
{
    dlog_word *record = dlog_stream_read(&log->stream, word_count * sizeof *record);
    if (record && log->byte_swapped)
        dlog_swap_words(record, word_count);
    log->cursor.record_size = word_count * sizeof *record;
    return record;
}

/* Reverts the byte swap of read_words for a character array. */
static void unswap_text(const struct dlog_reader *log, void *text, size_t size)
{
    if (log->byte_swapped)
        dlog_swap_words(text, BYTES_TO_WORDS(size));
}

/* Returns the element count in word `index` of the next record. Returns -1 if there is no record, or after
 * reporting a count that is out of range. */
static int64_t peek_count(struct dlog_reader *log, size_t index, const char *name)
{
    const uint64_t *words = dlog_stream_peek(&log->stream, (index + 1) * sizeof *words);
    if (!words)
        return -1;
    int64_t count = (int64_t)dlog_convert_uint64(log, words[index]);
    return check_range(log, name, count, 0, MAX_RECORD_WORDS) ? count : -1;
}

/* Returns the buffer for a converted record of `size` bytes, or null after reporting an error. */
static void *reserve_record_buffer(struct dlog_reader *log, size_t size)
{
    if (size > log->record_buffer_size) {
        free(log->record_buffer);
        log->record_buffer = malloc(size);
        log->record_buffer_size = log->record_buffer ? size : 0;
    }
    log->cursor.record_size = size;
    if (!log->record_buffer)
        dlog_reader_set_region_error(log, log->cursor.region, "out of memory for a record of %zu bytes",
                                     size);
    return log->record_buffer;
}

static dlog_word *read_counter_record(struct dlog_reader *log)
{
    const struct dlog_module *module = dlog_get_record_layout(log->cursor.region);
    dlog_word *record = read_words(log, BYTES_TO_WORDS(dlog_get_record_size(module)));
    /* The bytes after the counters are text or UUIDs, except for the object id that ends a DAOS record. */
    if (record && module->extra_bytes)
        unswap_text(log, record + module->word_count,
                    log->cursor.region == DLOG_DAOS ? 2 * DLOG_UUID_SIZE : module->extra_bytes);
    return record;
}

static dlog_word *read_old_counter_record(struct dlog_reader *log)
{
    const struct dlog_old_layout *layout = log->cursor.old_layout;
    for (const dlog_word *old_record; (old_record = read_words(log, dlog_count_old_record_words(layout)));) {
        dlog_word *record =
            reserve_record_buffer(log, dlog_get_record_size(dlog_get_record_layout(log->cursor.region)));
        if (!record || dlog_upgrade_record(layout, old_record, record))
            return record;
    }
    return NULL;
}

static dlog_word *read_apmpi_record(struct dlog_reader *log)
{
    if (log->cursor.record_index)
        return read_counter_record(log);
    dlog_word *header = read_words(log, APMPI_HEADER_WORDS);
    if (header) {
        /* The flag is a 32-bit integer followed by 4 bytes of padding. */
        header[APMPI_SYNC_FLAG].u = (uint32_t)(header[APMPI_SYNC_FLAG].u >> (log->byte_swapped ? 32 : 0));
        log->has_apmpi_sync_times = header[APMPI_SYNC_FLAG].u;
    }
    return header;
}

static dlog_word *read_apxc_record(struct dlog_reader *log)
{
    return log->cursor.record_index ? read_counter_record(log) : read_words(log, APXC_HEADER_WORDS);
}

static dlog_word *read_mdhim_record(struct dlog_reader *log)
{
    int64_t server_count = peek_count(log, MDHIM_SERVERS, "server count");
    return server_count < 0 ? NULL : read_words(log, MDHIM_WORDS + MAX(server_count, 1));
}

/* A version 1 record describes one striping, which becomes a single component that covers the whole file. */
static dlog_word *read_lustre_v1_record(struct dlog_reader *log)
{
    enum { STRIPE_SIZE = DLOG_FIRST_COUNTER + 3, STRIPE_COUNT, FIRST_OST };
    int64_t stripe_count = peek_count(log, STRIPE_COUNT, "stripe count");
    const dlog_word *old_record = stripe_count < 0 ? NULL : read_words(log, FIRST_OST + stripe_count);
    if (!old_record)
        return NULL;
    struct dlog_lustre_record head = {old_record[DLOG_ID].u, old_record[DLOG_RANK].i, 1, stripe_count};
    struct dlog_lustre_record *record = reserve_record_buffer(log, dlog_lustre_size(&head));
    if (!record)
        return NULL;
    *record = head;
    *dlog_get_lustre_components(record) =
        (struct dlog_lustre_component){old_record[STRIPE_SIZE].i, stripe_count, -1, -1, 0, -1, -1};
    memcpy(dlog_get_lustre_osts(record), old_record + FIRST_OST, stripe_count * sizeof *old_record);
    return (dlog_word *)record;
}

static dlog_word *read_lustre_record(struct dlog_reader *log)
{
    if (get_stored_version(log) == 1)
        return read_lustre_v1_record(log);
    struct dlog_lustre_record stored = {0};
    if ((stored.components = peek_count(log, DLOG_FIRST_COUNTER, "component count")) < 0 ||
        (stored.stripes = peek_count(log, DLOG_FIRST_COUNTER + 1, "stripe count")) < 0 ||
        !check_range(log, "size in bytes", (int64_t)dlog_lustre_size(&stored), sizeof stored,
                     DLOG_MAX_RECORD_SIZE))
        return NULL;
    struct dlog_lustre_record *record = (void *)read_words(log, BYTES_TO_WORDS(dlog_lustre_size(&stored)));
    if (!record)
        return NULL;
    /* The first component with a stripe size of -1 and all later ones are unused, and are removed. */
    const int64_t *osts = dlog_get_lustre_osts(record);
    struct dlog_lustre_component *component = dlog_get_lustre_components(record);
    record->components = record->stripes = 0;
    for (; record->components < stored.components && component->stripe_size != -1;
         record->components++, component++) {
        if (!check_range(log, "component stripe count", component->stripe_count, 0,
                         stored.stripes - record->stripes))
            return NULL;
        record->stripes += component->stripe_count;
        unswap_text(log, component->pool, sizeof component->pool);
    }
    memmove(component, osts, record->stripes * sizeof *osts);
    log->cursor.record_size = dlog_lustre_size(record);
    return (dlog_word *)record;
}

/* Returns a copy of `heatmap` with `bin_count` bins in each direction. Added bins are zero. */
static dlog_word *resize_heatmap(struct dlog_reader *log, const struct dlog_heatmap_record *heatmap,
                                 int64_t bin_count)
{
    struct dlog_heatmap_record *resized =
        reserve_record_buffer(log, sizeof *heatmap + 2 * bin_count * sizeof(int64_t));
    if (!resized)
        return NULL;
    memset(resized, 0, log->cursor.record_size);
    *resized = *heatmap;
    resized->bins = bin_count;
    for (int array = 0; array < 2; array++)
        memcpy((int64_t *)(resized + 1) + array * bin_count,
               (const int64_t *)(heatmap + 1) + array * heatmap->bins,
               MIN(heatmap->bins, bin_count) * sizeof(int64_t));
    return (dlog_word *)resized;
}

static dlog_word *read_heatmap_record(struct dlog_reader *log)
{
    const double max_bin_seconds = 1e12;
    struct dlog_record_cursor *cursor = &log->cursor;
    int64_t bin_count =
        peek_count(log, BYTES_TO_WORDS(offsetof(struct dlog_heatmap_record, bins)), "bin count");
    struct dlog_heatmap_record *heatmap =
        bin_count < 0 ? NULL : (void *)read_words(log, BYTES_TO_WORDS(sizeof *heatmap) + 2 * bin_count);
    if (!heatmap)
        return NULL;
    if (!(heatmap->bin_seconds >= 0 && heatmap->bin_seconds < max_bin_seconds)) {
        dlog_reader_set_region_error(log, cursor->region,
                                     "record %" PRIu64
                                     ": bin width is %g seconds, expected at least 0 and less than %g",
                                     cursor->record_index, heatmap->bin_seconds, max_bin_seconds);
        return NULL;
    }
    memset(heatmap->unused, 0, sizeof heatmap->unused);
    if (!cursor->record_index) {
        cursor->first_bin_count = bin_count;
        cursor->first_bin_seconds = heatmap->bin_seconds;
    }
    /* In logs of Darshan 3.4.0 to 3.4.3, the bin counts of two ranks can differ by one. */
    if (heatmap->bin_seconds == cursor->first_bin_seconds && llabs(bin_count - cursor->first_bin_count) == 1)
        return resize_heatmap(log, heatmap, cursor->first_bin_count);
    return (dlog_word *)heatmap;
}

size_t dlog_reader_segments(struct dlog_reader *log, struct dlog_segment **segments,
                            enum dlog_direction *direction)
{
    struct dlog_record_cursor *cursor = &log->cursor;
    *direction = cursor->remaining_segments[DLOG_WRITE] ? DLOG_WRITE : DLOG_READ;
    size_t count = cursor->remaining_segments[*direction];
    if (!count)
        return 0;
    /* The version after the one that this release writes appends a thread id to each segment. */
    bool has_thread_id = get_stored_version(log) > dlog_modules[cursor->region].version;
    size_t stored_size = sizeof **segments + (has_thread_id ? sizeof(uint64_t) : 0);
    if (!dlog_stream_peek(&log->stream, stored_size)) {
        dlog_reader_check_region_end(log, &log->stream, cursor->region, true);
        *cursor = (struct dlog_record_cursor){cursor->region};
        return 0;
    }
    count = MIN(count, dlog_stream_get_unread_size(&log->stream) / stored_size);
    cursor->remaining_segments[*direction] -= (int64_t)count;
    char *bytes = dlog_stream_read(&log->stream, count * stored_size);
    *segments = (struct dlog_segment *)bytes;
    for (size_t i = 0; has_thread_id && i < count; i++)
        memmove(*segments + i, bytes + i * stored_size, sizeof **segments);
    if (log->byte_swapped)
        dlog_swap_words(bytes, BYTES_TO_WORDS(count * sizeof **segments));
    /* DXT_MPIIO version 1 did not record offsets. */
    if (cursor->region == DLOG_DXT_MPIIO && get_stored_version(log) == 1)
        for (size_t i = 0; i < count; i++)
            (*segments)[i].offset = -1;
    return count;
}

static dlog_word *read_dxt_record(struct dlog_reader *log)
{
    struct dlog_segment *segments;
    enum dlog_direction direction;
    while (dlog_reader_segments(log, &segments, &direction)) /* Skip the rest of the previous record. */
        continue;
    struct dlog_trace_record *record =
        log->cursor.read_record ? (void *)read_words(log, BYTES_TO_WORDS(sizeof *record)) : NULL;
    if (!record)
        return NULL;
    /* No compression method stores 200 segments in one byte. The original size of a truncated region is
     * unknown, so its limit only prevents overflow. */
    const struct dlog_stream *stream = &log->stream;
    int64_t max_count = stream->truncated
                            ? INT64_MAX / 256
                            : (1 << 20) + 200 * (int64_t)(stream->region_end - stream->region_start);
    if (!check_range(log, "write count", record->writes, 0, max_count) ||
        !check_range(log, "read count", record->reads, 0, max_count))
        return NULL;
    unswap_text(log, record->host, sizeof record->host);
    record->host[sizeof record->host - 1] = '\0';
    log->cursor.remaining_segments[DLOG_WRITE] = record->writes;
    log->cursor.remaining_segments[DLOG_READ] = record->reads;
    /* Reading the segments overwrites the window. */
    void *record_copy = reserve_record_buffer(log, sizeof *record);
    return record_copy ? memcpy(record_copy, record, sizeof *record) : NULL;
}

/* The regions whose records are not fixed-size counter arrays. Each function reads versions 1 to max_version.
 */
static const struct {
    dlog_word *(*read_record)(struct dlog_reader *log);
    uint32_t max_version;
} custom_readers[DLOG_REGIONS] = {
    [DLOG_LUSTRE] = {read_lustre_record, 2},   [DLOG_DXT_POSIX] = {read_dxt_record, 2},
    [DLOG_DXT_MPIIO] = {read_dxt_record, 3},   [DLOG_MDHIM] = {read_mdhim_record, 1},
    [DLOG_APXC] = {read_apxc_record, 1},       [DLOG_APMPI] = {read_apmpi_record, 1},
    [DLOG_HEATMAP] = {read_heatmap_record, 1},
};

void dlog_reader_select(struct dlog_reader *log, enum dlog_region region)
{
    struct dlog_record_cursor *cursor = &log->cursor;
    *cursor = (struct dlog_record_cursor){region};
    if (!dlog_region_has_records(region) || !log->regions[region].info.stored_size)
        return;
    const struct dlog_module *module = dlog_get_record_layout(region);
    uint32_t version = get_stored_version(log),
             max_version = custom_readers[region].max_version ?: module->version;
    if (custom_readers[region].read_record)
        cursor->read_record =
            version >= 1 && version <= max_version ? custom_readers[region].read_record : NULL;
    else if (module->word_count && version == module->version)
        cursor->read_record = read_counter_record;
    else if ((cursor->old_layout = dlog_find_old_layout(region, version)))
        cursor->read_record = read_old_counter_record;
    if (!cursor->read_record) {
        dlog_reader_set_region_error(log, region, "version is %" PRIu32 ", expected 1 to %" PRIu32, version,
                                     max_version);
        return;
    }
    dlog_reader_begin_region(log, &log->stream, region);
    dlog_reader_prefetch(log, region);
    log->stream.readahead = log->regions[region].readahead;
    log->regions[region].readahead = NULL;
}

dlog_word *dlog_reader_next(struct dlog_reader *log)
{
    struct dlog_record_cursor *cursor = &log->cursor;
    if (!cursor->read_record)
        return NULL;
    dlog_word *record = cursor->read_record(log);
    if (record && check_range(log, "rank", record[DLOG_RANK].i, DLOG_SHARED_RANK, log->job_info.nprocs - 1)) {
        cursor->record_index++;
        return record;
    }
    dlog_reader_check_region_end(log, &log->stream, cursor->region, false);
    *cursor = (struct dlog_record_cursor){cursor->region};
    return NULL;
}

size_t dlog_reader_record_size(const struct dlog_reader *log)
{
    return log->cursor.record_size;
}

bool dlog_reader_is_reading_region(const struct dlog_reader *log, enum dlog_region region)
{
    return log->cursor.region == region && log->cursor.read_record;
}

bool dlog_reader_has_apmpi_sync_times(const struct dlog_reader *log)
{
    return log->has_apmpi_sync_times;
}
