#include "darshan-util/transform/compressor.h"
#include "darshan-util/reader/codec.h"
#include "darshan-util/support/task.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Each batch of input becomes one compressed stream. BZIP2_BATCH_SIZE fits the largest block of bzip2. */
enum { ZLIB_BATCH_SIZE = 1 << 18, BZIP2_BATCH_SIZE = 880000, OUTPUT_CAPACITY = 1 << 20, BATCH_COUNT = 6 };

struct batch {
    struct dlog_task task;
    struct dlog_codec codec;
    enum dlog_method method;
    char *input, *output; /* one allocation, which begins at `input` */
    size_t input_size;
    bool succeeded;
};

struct threaded_compressor {
    struct dlog_compressor interface; /* must be first: get_compressor casts its address */
    /* `batches` is a ring. The batches from `finished_count` up to `started_count` are being compressed. */
    size_t started_count, finished_count;
    struct batch batches[BATCH_COUNT];
};

static struct threaded_compressor *get_compressor(const struct dlog_writer *writer)
{
    return (struct threaded_compressor *)writer->compressor;
}

static void compress_batch(void *context)
{
    struct batch *batch = context;
    batch->codec.input = batch->input;
    batch->codec.input_size = batch->input_size;
    batch->codec.output = batch->output;
    batch->codec.output_size = OUTPUT_CAPACITY;
    batch->succeeded = dlog_codec_encode(&batch->codec, batch->method);
}

static bool write_oldest_batch(struct dlog_writer *writer)
{
    struct threaded_compressor *compressor = get_compressor(writer);
    struct batch *batch = &compressor->batches[compressor->finished_count++ % BATCH_COUNT];
    dlog_task_wait(&batch->task);
    dlog_writer_append(writer, batch->output, batch->codec.output - batch->output);
    batch->input_size = 0;
    return batch->succeeded;
}

static bool add_input(struct dlog_writer *writer, const void *data, size_t size)
{
    struct threaded_compressor *compressor = get_compressor(writer);
    enum dlog_method method = writer->region < DLOG_SLOTS ? writer->header.method : DLOG_ZLIB;
    size_t batch_size = method == DLOG_BZIP2 ? BZIP2_BATCH_SIZE : ZLIB_BATCH_SIZE;
    for (size_t offset = 0, chunk_size; offset < size; offset += chunk_size) {
        struct batch *batch = &compressor->batches[compressor->started_count % BATCH_COUNT];
        if (!batch->input && !(batch->input = malloc(BZIP2_BATCH_SIZE + OUTPUT_CAPACITY)))
            return false;
        batch->output = batch->input + BZIP2_BATCH_SIZE;
        batch->method = method;
        chunk_size = MIN(size - offset, batch_size - batch->input_size);
        memcpy(batch->input + batch->input_size, (const char *)data + offset, chunk_size);
        if ((batch->input_size += chunk_size) < batch_size)
            break;
        dlog_task_start(&batch->task, compress_batch, batch);
        if (++compressor->started_count - compressor->finished_count == BATCH_COUNT &&
            !write_oldest_batch(writer))
            return false;
    }
    return true;
}

static bool flush_batches(struct dlog_writer *writer)
{
    struct threaded_compressor *compressor = get_compressor(writer);
    struct batch *last = &compressor->batches[compressor->started_count % BATCH_COUNT];
    /* The calling thread compresses the last batch, so that a small log starts no thread. */
    if (last->input_size) {
        compress_batch(last);
        compressor->started_count++;
    }
    while (compressor->finished_count < compressor->started_count)
        if (!write_oldest_batch(writer))
            return false;
    /* Restarting the ring lets all small regions use the buffers of the first batch. */
    compressor->started_count = compressor->finished_count = 0;
    return true;
}

struct dlog_compressor *dlog_compressor_create(void)
{
    struct threaded_compressor *compressor = calloc(1, sizeof *compressor);
    if (!compressor)
        return NULL;
    compressor->interface = (struct dlog_compressor){add_input, flush_batches};
    return &compressor->interface;
}

void dlog_compressor_destroy(struct dlog_compressor *compressor)
{
    if (!compressor)
        return;
    struct batch *batches = ((struct threaded_compressor *)compressor)->batches;
    for (struct batch *batch = batches; batch < batches + BATCH_COUNT; batch++) {
        dlog_task_free(&batch->task);
        dlog_codec_free(&batch->codec);
        free(batch->input);
    }
    free(compressor);
}
