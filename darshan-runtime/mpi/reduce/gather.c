#include "darshan-runtime/mpi/reduce/gather.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/build/trace-encode.h"

static void add_region_size(uint16_t *total, uint64_t size)
{
    *total = MIN(*total + size, (uint64_t)DRT_MIN_DEFLATE_SIZE);
}

void drt_gather_prepare(struct drt_tree *tree, struct drt_gather *gather, struct dlog_builder *builder,
                        const char *spool_directory)
{
    struct drt_subtree_totals *totals = &gather->totals, *child_totals = gather->child_totals;
    for (int region = DLOG_NAMES; region < DLOG_REGIONS; region++) {
        struct drt_spool *spool = &gather->spools[region];
        tree->out_of_memory |= !drt_spool_fill(spool, builder, region, spool_directory);
        add_region_size(&totals->region_sizes[region],
                        spool->is_deflated ? DRT_MIN_DEFLATE_SIZE : spool->file_size + spool->memory.size);
    }
    totals->region_sizes[DLOG_EXACT] = !!(builder->traces.regions & dlog_get_trace_bit(DLOG_EXACT));
    totals->dropped_event_count = (int64_t)builder->traces.dropped_count;
    totals->partial_mask = builder->job.partial;
    tree->out_of_memory |= dlog_builder_has_failed(builder);
    for (int child = 0; (child = drt_tree_get_next_child(tree, child)); child_totals++) {
        drt_tree_receive_value(tree, child, child_totals, sizeof *child_totals);
        for (int region = DLOG_NAMES; region < DLOG_REGIONS; region++)
            add_region_size(&totals->region_sizes[region], child_totals->region_sizes[region]);
        totals->dropped_event_count += child_totals->dropped_event_count;
        totals->partial_mask |= child_totals->partial_mask;
    }
    drt_tree_send_to_parent(tree, totals, sizeof *totals);
}

/* The destinations of a region's uncompressed data and of its compressed data. */
struct sink_pair {
    dlog_sink *uncompressed, *compressed;
    void *context;
};

/* A stream to the parent that compresses its input. */
struct deflate_stream {
    struct drt_tree *tree;
    struct dlog_deflater *deflater;
};

static void send_deflater_output(const struct deflate_stream *stream)
{
    struct dlog_buffer *output = &stream->deflater->output;
    stream->tree->out_of_memory |= output->failed;
    drt_tree_write_stream(stream->tree, output->data, output->size);
    output->size = 0;
}

static void compress_and_send(void *context, const void *data, size_t size)
{
    const struct deflate_stream *stream = context;
    dlog_deflater_write(stream->deflater, data, size);
    send_deflater_output(stream);
}

/* Ends the current zlib stream, and then forwards `data`, which is already compressed. */
static void send_compressed_data(void *context, const void *data, size_t size)
{
    const struct deflate_stream *stream = context;
    dlog_deflater_finish(stream->deflater);
    send_deflater_output(stream);
    drt_tree_write_stream(stream->tree, data, size);
}

static void discard_data(void *context, const void *data, size_t size)
{
    (void)context, (void)data, (void)size;
}

/* After a failure, all further data is discarded. A rank's data may have been truncated, and the pattern
 * merger would parse the next rank's data as its continuation. */
static dlog_sink *select_sink(const struct drt_tree *tree, struct sink_pair sinks, bool is_deflated)
{
    return tree->io_failed || tree->out_of_memory ? discard_data
           : is_deflated                          ? sinks.compressed
                                                  : sinks.uncompressed;
}

/* Passes this rank's data, and then the data of each child's subtree, to `sinks`. */
static void forward_region(struct drt_tree *tree, const struct drt_gather *gather, enum dlog_region region,
                           struct sink_pair sinks)
{
    const struct drt_spool *spool = &gather->spools[region];
    const struct drt_subtree_totals *child_totals = gather->child_totals;
    tree->io_failed |= !drt_spool_read(spool, tree->receive_buffer,
                                       select_sink(tree, sinks, spool->is_deflated), sinks.context);
    for (int child = 0; (child = drt_tree_get_next_child(tree, child)); child_totals++) {
        bool is_deflated =
            !dlog_is_trailer_trace(region) && child_totals->region_sizes[region] == DRT_MIN_DEFLATE_SIZE;
        if (child_totals->region_sizes[region])
            drt_tree_receive_stream(tree, child, select_sink(tree, sinks, is_deflated), sinks.context);
    }
}

void drt_gather_region(struct drt_tree *tree, struct drt_gather *gather, struct dlog_builder *builder,
                       enum dlog_region region, struct dlog_writer *writer)
{
    dlog_sink *log_sink =
        dlog_is_trailer_trace(region) ? dlog_writer_put_incompressible_chunk : dlog_writer_put_chunk;
    struct sink_pair sinks = tree->rank
                                 ? (struct sink_pair){drt_tree_write_stream, drt_tree_write_stream, tree}
                                 : (struct sink_pair){log_sink, dlog_writer_put_compressed_chunk, writer};
    if (region == DLOG_PATTERN) {
        struct dlog_rank_merger merger = {sinks.uncompressed, sinks.context, .feeds_merger = tree->rank};
        forward_region(tree, gather, region,
                       (struct sink_pair){dlog_rank_merger_write, dlog_rank_merger_write, &merger});
        tree->out_of_memory |= !dlog_rank_merger_finish(&merger);
    } else if (region == DLOG_EXACT) {
        dlog_encode_traces(builder, region, sinks.uncompressed, sinks.context);
        tree->out_of_memory |= dlog_builder_has_failed(builder);
        forward_region(tree, gather, region, sinks);
    } else if (tree->rank && gather->totals.region_sizes[region] == DRT_MIN_DEFLATE_SIZE) {
        struct deflate_stream stream = {tree, &gather->deflater};
        gather->deflater.has_records = dlog_modules[region].word_count;
        forward_region(tree, gather, region,
                       (struct sink_pair){compress_and_send, send_compressed_data, &stream});
        send_compressed_data(&stream, "", 0);
    } else {
        forward_region(tree, gather, region, sinks);
    }
    if (tree->rank)
        drt_tree_end_stream(tree);
}

void drt_gather_free(struct drt_gather *gather)
{
    for (int region = 0; region < DLOG_REGIONS; region++)
        drt_spool_free(&gather->spools[region]);
    dlog_deflater_free(&gather->deflater);
}
