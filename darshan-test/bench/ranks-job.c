#include "darshan-test/bench/ranks-job.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/format/module-table.h"

#include <stdio.h>

enum { RANKS_PER_HOST = 128, RUN_SECONDS = 600 };
#define START_NS (1800000000L * DLOG_NS_PER_SECOND)

static union {
    struct dlog_state_file header;
    char bytes[1 << 18];
} memory;
static struct dlog_state_file *const state_file = &memory.header;

static void *add_block(enum dlog_block_kind kind, enum dlog_region region, size_t size)
{
    struct dlog_block *block = dlog_get_block_address(state_file, state_file->used);
    *block = (struct dlog_block){kind, region, dlog_count_cache_lines(size)};
    state_file->used += dlog_get_block_size(block);
    return block;
}

static uint32_t add_text(const char *text)
{
    struct dlog_string *string = add_block(DLOG_TEXT_BLOCK, 0, sizeof *string + strlen(text) + 1);
    memcpy(string->text, text, strlen(text));
    return dlog_get_block_offset(state_file, string);
}

static dlog_word *add_record(enum dlog_region region, const char *name)
{
    struct dlog_record *record = add_block(DLOG_RECORD_BLOCK, region, sizeof *record + strlen(name) + 1);
    struct dlog_shard *shard =
        add_block(DLOG_SHARD_BLOCK, region, sizeof *shard + dlog_get_record_size(&dlog_modules[region]));
    record->name_length = strlen(name);
    record->id = dlog_hash_bytes(name, record->name_length);
    memcpy(record->name, name, record->name_length);
    record->block.next = dlog_get_block_offset(state_file, shard);
    shard->record = dlog_get_block_offset(state_file, record);
    return shard->words;
}

/* Returns a value from 0 to `range` - 1 that depends only on the arguments. */
static int64_t get_pseudorandom(int rank, int stream_id, int64_t range)
{
    return (int64_t)(dlog_hash_bytes((int[]){rank, stream_id}, 2 * sizeof(int)) % (uint64_t)range);
}

static void add_write_counters(enum dlog_region region, int call_counter, const char *name,
                               const struct dlog_row *rows, int row_count)
{
    const struct dlog_counter_indices *indices = &dlog_modules[region].indices;
    dlog_word *counters = add_record(region, name);
    struct dlog_heatmap_block *heatmap_block = add_block(DLOG_HEATMAP_BLOCK, region, sizeof *heatmap_block);
    heatmap_block->map.origin_ns = START_NS;
    counters[call_counter].i = counters[indices->sizes.counts].i =
        counters[indices->size_bins[DLOG_WRITE] + 4].i = row_count;
    counters[indices->sizes.values].i = counters[indices->max_time_size[DLOG_WRITE]].i = rows->size;
    counters[indices->first_timestamp[DLOG_WRITE]].i = rows->start;
    counters[indices->max_time[DLOG_WRITE]].i = rows->end - rows->start;
    for (const struct dlog_row *row = rows; row < rows + row_count; row++) {
        counters[indices->bytes[DLOG_WRITE]].i += row->size;
        counters[indices->time[DLOG_WRITE]].i += row->end - row->start;
        counters[indices->last_timestamp[DLOG_WRITE]].i = row->end;
        dlog_heatmap_add(&heatmap_block->map, DLOG_WRITE, row->start, row->end, row->size);
    }
}

static void add_trace(const struct job *job, const char *name, const struct dlog_row *rows, int row_count)
{
    struct dlog_item item = {sizeof rows->file + strlen(name) + 1, DLOG_NAME_ITEM};
    struct dlog_trace_items_block *items_block =
        add_block(DLOG_TRACE_ITEMS_BLOCK, 0, sizeof *items_block + sizeof item + item.size);
    memcpy(mempcpy(mempcpy(items_block->items, &item, sizeof item), &rows->file, sizeof rows->file), name,
           strlen(name));
    state_file->trace.stored_size = items_block->size = sizeof item + item.size;
    state_file->trace.regions = job->trace_mask;
    struct dlog_trace_rows_block *rows_block = add_block(DLOG_TRACE_ROWS_BLOCK, 0, sizeof *rows_block);
    memcpy(rows_block->rows, rows, row_count * sizeof *rows);
    rows_block->count = row_count;
}

static void fill_process_header(const struct job *job, int rank)
{
    state_file->id = dlog_hash_bytes(&rank, sizeof rank);
    state_file->used = DLOG_FIRST_BLOCK_OFFSET;
    state_file->evicted_count = job->layout == IRREGULAR ? rank % 3 : 0;
    state_file->identity = (struct dlog_job_identity){1, 1, START_NS, 4242, rank, job->rank_count};
    state_file->start_ns = state_file->first_sample_ns =
        START_NS + get_pseudorandom(rank, -1, DLOG_NS_PER_SECOND);
    state_file->end_ns =
        START_NS + (int64_t)RUN_SECONDS * DLOG_NS_PER_SECOND + get_pseudorandom(rank, -2, DLOG_NS_PER_SECOND);
    state_file->command = add_text("/home/someone/bin/simulate --input run.conf --checkpoint /scratch/run");
    snprintf(state_file->host, sizeof state_file->host, "node%05d", rank / RANKS_PER_HOST);
    state_file->process[PROCESS_PID].i = 1000 + get_pseudorandom(rank, -3, 100000);
    state_file->process[PROCESS_ENDING].i = DLOG_FINALIZED;
    state_file->process[PROCESS_PEAK_MEMORY].i = 4096 * get_pseudorandom(rank, -4, 1 << 18);
    state_file->process[PROCESS_MINOR_FAULTS].i = get_pseudorandom(rank, -5, 1 << 18);
    state_file->process[PROCESS_F_USER_TIME].f =
        1e-6 * (double)get_pseudorandom(rank, -6, RUN_SECONDS * 1000000L);
    state_file->process[PROCESS_F_SYSTEM_TIME].f = 1e-6 * (double)get_pseudorandom(rank, -7, 1000000);
}

struct dlog_state_file_view generate_state_file(const struct job *job, int rank)
{
    char name[64];
    struct dlog_row rows[JOB_WRITE_COUNT];
    bool is_irregular = job->layout == IRREGULAR;
    int row_count = is_irregular && rank % 211 == 7 ? 3 : JOB_WRITE_COUNT;
    int64_t size = JOB_WRITE_SIZE - (is_irregular ? rank / 37 % 3 : 0);
    snprintf(name, sizeof name, "/scratch/run/checkpoint.%d",
             job->layout == FILE_PER_RANK ? rank
             : is_irregular               ? rank / 100
                                          : 0);
    for (int i = 0; i < row_count; i++) {
        int64_t start =
            (i + 1) * 50L * DLOG_NS_PER_SECOND + get_pseudorandom(rank, i, DLOG_NS_PER_SECOND / 100);
        int64_t block_index = job->layout == FILE_PER_RANK ? i : (int64_t)i * job->rank_count + rank;
        rows[i] = (struct dlog_row){
            dlog_hash_bytes(name, strlen(name)),
            block_index * JOB_WRITE_SIZE,
            size,
            {start},
            {start + 1000000 + get_pseudorandom(rank, JOB_WRITE_COUNT + i, DLOG_NS_PER_SECOND / 10)},
            DLOG_KIND(DLOG_AT_POSIX, DLOG_OP_WRITE, 0)};
    }
    memset(&memory, 0, state_file->used);
    fill_process_header(job, rank);
    add_write_counters(DLOG_POSIX, POSIX_WRITES, name, rows, row_count);
    add_write_counters(DLOG_MPIIO, MPIIO_INDEP_WRITES, name, rows, row_count);
    add_record(DLOG_STDIO, "/scratch/run/run.conf")[STDIO_BYTES_READ].i = 1000;
    if (job->trace_mask)
        add_trace(job, name, rows, row_count);
    return (struct dlog_state_file_view){state_file, sizeof memory};
}
