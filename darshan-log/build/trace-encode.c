#include "darshan-log/build/trace-encode.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/format/layers.h"
#include "darshan-log/trace/dxt.h"
#include "darshan-log/trace/loops.h"

struct encoder {
    struct dlog_builder *builder;
    dlog_sink *sink;
    void *context;
    struct dlog_trace_source *sources; /* the processes of the current rank */
    size_t source_count;
    enum dlog_region region;
    struct dlog_row_reader reader;
};

struct source_cursor {
    const struct dlog_trace_source *source;
    int next_part;
    const char *released_end;
};

/* Decodes the next block of `thread` into `encoder->reader`, with start and end times. Returns false after
 * the last block. */
static bool read_next_block(struct encoder *encoder, struct source_cursor *cursor, int64_t thread)
{
    struct dlog_row_reader *reader = &encoder->reader;
    while (!cursor->next_part || !dlog_read_block(reader, thread)) {
        /* A corrupt block is skipped, so that the remaining blocks and regions are still written. */
        if (reader->failed && reader->rows) {
            reader->failed = false;
            continue;
        }
        if (cursor->next_part == DLOG_TRACE_PART_COUNT)
            return false;
        reader->remaining =
            dlog_get_trace_part(&encoder->builder->traces, cursor->source, cursor->next_part++);
    }
    dlog_release_spill_pages(cursor->source, reader->remaining, &cursor->released_end);
    dlog_convert_rows_to_timestamps(reader->rows, reader->block.count);
    return true;
}

/* Copies the block items and skips the name items. Consecutive blocks go to the sink in one call. */
static void encode_exact(struct encoder *encoder, const struct dlog_trace_source *source)
{
    enum { MAX_CHUNK_SIZE = 1 << 18 };
    const char *released_end = NULL;
    encoder->sink(encoder->context, &source->header, sizeof source->header);
    for (int part = 0; part < DLOG_TRACE_PART_COUNT; part++) {
        struct dlog_bytes remaining = dlog_get_trace_part(&encoder->builder->traces, source, part);
        struct dlog_item item;
        for (const char *content, *start = remaining.data;
             dlog_read_next_item(&remaining, &item, &content);) {
            const char *end = item.type == DLOG_BLOCK_ITEM ? remaining.data : content - sizeof item;
            if (end == remaining.data && remaining.size && end - start < MAX_CHUNK_SIZE)
                continue;
            encoder->sink(encoder->context, start, end - start);
            start = remaining.data;
            dlog_release_spill_pages(source, remaining, &released_end);
        }
    }
}

struct pattern_builder {
    struct dlog_row_writer writer;
    struct dlog_hash_map files; /* struct dlog_pattern_file rows, keyed by record id */
};

static uint64_t get_file_index(struct pattern_builder *pattern, uint64_t id)
{
    const struct dlog_pattern_file *file = dlog_hash_map_find_or_insert(&pattern->files, id);
    pattern->writer.output.failed |= !file;
    return file ? dlog_hash_map_get_index(&pattern->files, file) : 0;
}

/* Appends the names that contain the rank's number, which the rank merger needs to recognize one file for
 * each rank. */
static void append_rank_numbered_names(const struct dlog_builder *builder, struct pattern_builder *pattern,
                                       int64_t rank)
{
    const struct dlog_pattern_file *files = (const void *)pattern->files.rows;
    for (uint64_t i = 0; i < pattern->files.count; i++) {
        const struct dlog_entry *entry = dlog_builder_find_entry(builder, DLOG_NAMES, files[i].id, 0);
        const char *name =
            entry ? (const char *)dlog_builder_get_data(builder, entry) + sizeof files->id : "";
        struct dlog_item item = {sizeof i + strlen(name) + 1, DLOG_NAME_ITEM};
        if (!dlog_find_rank_digits(name, strlen(name), rank, &(struct dlog_pattern_file){0}))
            continue;
        dlog_buffer_append(&pattern->writer.output, &item, sizeof item);
        dlog_buffer_append(&pattern->writer.output, &i, sizeof i);
        dlog_buffer_append(&pattern->writer.output, name, item.size - sizeof i);
    }
}

static bool encode_pattern(struct encoder *encoder, const struct dlog_trace_source *source,
                           struct pattern_builder *pattern)
{
    const struct dlog_row_reader *reader = &encoder->reader;
    struct dlog_loop_compressor *loops = dlog_loop_compressor_create(&pattern->writer);
    if (!loops)
        return false;
    pattern->files.row_size = sizeof(struct dlog_pattern_file);
    for (uint32_t thread = 0; thread < source->header.thread_count; thread++) {
        for (struct source_cursor cursor = {source}; read_next_block(encoder, &cursor, thread);) {
            uint64_t id = 0, file_index = 0;
            for (struct dlog_row *row = reader->rows; row < reader->rows + reader->block.count; row++)
                row->file = file_index = row->file == id && row > reader->rows
                                             ? file_index
                                             : get_file_index(pattern, id = row->file);
            dlog_loop_compressor_add(loops, reader->rows, reader->block.count);
        }
        dlog_loop_compressor_finish_thread(loops);
    }
    dlog_loop_compressor_free(loops);
    dlog_write_file_table(
        &pattern->writer,
        &(struct dlog_buffer){pattern->files.rows, pattern->files.count * pattern->files.row_size});
    append_rank_numbered_names(encoder->builder, pattern, source->header.rank);
    struct dlog_trace_header header = source->header;
    header.size = pattern->writer.output.size;
    bool succeeded = !pattern->writer.output.failed;
    if (succeeded) {
        encoder->sink(encoder->context, &header, sizeof header);
        encoder->sink(encoder->context, pattern->writer.output.data, header.size);
    }
    dlog_row_writer_free(&pattern->writer);
    dlog_hash_map_free(&pattern->files);
    return succeeded;
}

static void add_transfers(struct dlog_dxt_sorter *dxt, const struct encoder *encoder,
                          const struct dlog_trace_header *header)
{
    const struct dlog_row_reader *reader = &encoder->reader;
    const unsigned layer = dlog_io_layers[dlog_find_layer_by_region(encoder->region)].trace_layer;
    const bool has_rejected_files = encoder->builder->traces.rejected_files.count;
    const struct dlog_trace_clock clock = dlog_make_trace_clock(header, 1e-6);
    for (const struct dlog_row *row = reader->rows; row < reader->rows + reader->block.count; row++)
        if (dlog_is_transfer(row->kind) && dlog_get_event_layer(row->kind) == layer && !row->error &&
            !(has_rejected_files &&
              dlog_is_traced_file_rejected(&encoder->builder->traces, row->file, header->rank)))
            dlog_dxt_sorter_add(dxt, header->rank, row->file, dlog_get_event_operation(row->kind),
                                (struct dlog_segment){row->offset, row->size,
                                                      dlog_convert_trace_time(clock, row->start),
                                                      dlog_convert_trace_time(clock, row->end)});
}

static void scan_transfers(struct dlog_dxt_sorter *dxt)
{
    struct encoder *encoder = dxt->context;
    for (const struct dlog_trace_source *source = encoder->sources;
         source < encoder->sources + encoder->source_count; source++)
        for (struct source_cursor cursor = {source}; source->regions & dlog_get_trace_bit(encoder->region) &&
                                                     read_next_block(encoder, &cursor, DLOG_ANY_THREAD);)
            add_transfers(dxt, encoder, &source->header);
}

static void emit_dxt_record(struct dlog_dxt_sorter *dxt, struct dlog_trace_record *record)
{
    const struct encoder *encoder = dxt->context;
    memcpy(record->host, encoder->sources->host, sizeof record->host);
    encoder->sink(encoder->context, record, sizeof *record);
}

static void emit_dxt_segments(struct dlog_dxt_sorter *dxt, enum dlog_direction direction,
                              const struct dlog_segment *segments, size_t count)
{
    const struct encoder *encoder = dxt->context;
    (void)direction;
    encoder->sink(encoder->context, segments, count * sizeof *segments);
}

/* The encoder's working memory. It is allocated with mmap, because it is too large for a signal handler's
 * stack. */
struct workspace {
    struct dlog_dxt_sorter dxt;
    struct pattern_builder pattern;
};

static bool encode_rank(struct encoder *encoder, struct workspace *workspace)
{
    bool succeeded = true;
    if ((int)encoder->region < DLOG_SLOTS)
        return dlog_dxt_sorter_run(&workspace->dxt);
    for (const struct dlog_trace_source *source = encoder->sources;
         source < encoder->sources + encoder->source_count; source++) {
        if (!(source->regions & dlog_get_trace_bit(encoder->region)))
            continue;
        if (encoder->region == DLOG_EXACT)
            encode_exact(encoder, source);
        else
            succeeded &= encode_pattern(encoder, source, &workspace->pattern);
    }
    return succeeded;
}

/* A stable counting sort, because qsort calls malloc. The sources arrive in order of start time, which is
 * arbitrary among ranks. */
static void sort_by_rank(struct dlog_trace_set *traces, size_t count)
{
    struct dlog_trace_source *sources = (void *)traces->sources.data;
    struct dlog_buffer memory = {0};
    int32_t max_rank = 0;
    for (size_t i = 0; i < count; i++)
        max_rank = MAX(sources[i].header.rank, max_rank);
    size_t *next_index =
        count > 1 ? dlog_buffer_extend(&memory, (max_rank + 2UL) * sizeof *next_index + traces->sources.size)
                  : NULL;
    traces->data.failed |= memory.failed;
    if (!next_index)
        return;
    struct dlog_trace_source *copies = memcpy(next_index + max_rank + 2, sources, traces->sources.size);
    for (size_t i = 0; i < count; i++)
        next_index[copies[i].header.rank + 1]++;
    for (int32_t rank = 0; rank < max_rank; rank++)
        next_index[rank + 1] += next_index[rank];
    for (size_t i = 0; i < count; i++)
        sources[next_index[copies[i].header.rank]++] = copies[i];
    dlog_buffer_free(&memory);
}

void dlog_encode_traces(struct dlog_builder *builder, enum dlog_region region, dlog_sink *sink, void *context)
{
    struct dlog_trace_set *traces = &builder->traces;
    if (!(traces->regions & dlog_get_trace_bit(region)))
        return;
    struct encoder encoder = {builder, sink, context, (void *)traces->sources.data, .region = region};
    size_t remaining_count = traces->sources.size / sizeof *encoder.sources;
    struct workspace *workspace = dlog_allocate_pages(sizeof *workspace);
    if (!workspace) {
        traces->data.failed = true;
        return;
    }
    workspace->dxt.scan = scan_transfers;
    workspace->dxt.on_record = emit_dxt_record;
    workspace->dxt.on_segments = emit_dxt_segments;
    workspace->dxt.context = &encoder;
    sort_by_rank(traces, remaining_count);
    for (; remaining_count;
         remaining_count -= encoder.source_count, encoder.sources += encoder.source_count) {
        for (encoder.source_count = 1;
             encoder.source_count < remaining_count &&
             encoder.sources[encoder.source_count].header.rank == encoder.sources->header.rank;)
            encoder.source_count++;
        traces->data.failed |= !encode_rank(&encoder, workspace) || encoder.reader.failed;
    }
    dlog_buffer_free(&encoder.reader.memory);
    munmap(workspace, sizeof *workspace);
}

void dlog_encode_final_traces(struct dlog_builder *builder, enum dlog_region region, dlog_sink *sink,
                              void *context)
{
    struct dlog_trace_set *traces = &builder->traces;
    struct dlog_rank_merger merger = {sink, context};
    if ((int)region >= DLOG_SLOTS && traces->loaded[region - DLOG_EXACT].size)
        sink(context, traces->loaded[region - DLOG_EXACT].data, traces->loaded[region - DLOG_EXACT].size);
    if (region == DLOG_PATTERN)
        dlog_encode_traces(builder, region, dlog_rank_merger_write, &merger);
    else
        dlog_encode_traces(builder, region, sink, context);
    traces->data.failed |= !dlog_rank_merger_finish(&merger);
}
