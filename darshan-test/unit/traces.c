/* usage: traces SEED JOB_COUNT
 *
 * Generates jobs with nested loops, noise and extreme values, writes each as an exact trace and as a pattern,
 * and checks that reading returns the same events. Prints the total sizes of the two kinds of section, and
 * leaves the last of each in exact.seed and pattern.seed as fuzzer input. */
#undef NDEBUG
#include "darshan-log/build/writer.h"
#include "darshan-log/trace/loops.h"
#include "darshan-log/trace/ranks.h"
#include "darshan-util/include/darshan-events.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_RANKS = 6, THREAD_COUNT = 2, FILE_COUNT = 64, MAX_EVENTS = 6000 };

static struct {
    struct dlog_row rows[MAX_EVENTS];
    size_t count;
} expected_events[MAX_RANKS][THREAD_COUNT];
static int rank_count;

static uint64_t generate_random(uint64_t *state)
{
    uint64_t z = *state += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    return (z ^ z >> 27) * 0x94D049BB133111EBU >> 1 ^ z << 40;
}

static uint64_t generate_field_value(uint64_t *state)
{
    uint64_t value = generate_random(state), choice = generate_random(state);
    const uint64_t candidates[] = {0,
                                   0,
                                   value % 4,
                                   value % 64 * 4096,
                                   -(value % 3),
                                   value >> choice / 8 % 64,
                                   (uint64_t)INT64_MAX + value % 2};
    return candidates[choice % 7];
}

struct generator {
    int rank, thread;
    bool has_noise;
    uint64_t noise_state, iterations[DLOG_MAX_LOOP_DEPTH + 2];
    int64_t clock;
};

static void generate_event(struct generator *generator, uint64_t state, int depth)
{
    uint64_t values[] = {generate_random(&state) % FILE_COUNT, generate_field_value(&state),
                         generate_field_value(&state)};
    for (int level = 0; level < depth; level++)
        for (int field = 0; field < 3; field++)
            values[field] += generator->iterations[level] *
                             (field ? generate_field_value(&state) : generate_random(&state) % 8 == 0);
    values[1] += (uint64_t)generator->rank * 512 * (generate_random(&state) % 3);
    if (generator->has_noise && generate_random(&generator->noise_state) % 200 == 0)
        values[1 + generator->noise_state % 2] = generate_field_value(&generator->noise_state);
    uint64_t choice = generate_random(&state);
    int64_t start = generator->clock + (int64_t)(generate_field_value(&generator->noise_state) % 100000) - 20;
    generator->clock = start + (int64_t)(generate_field_value(&generator->noise_state) % 5000);
    if (expected_events[generator->rank][generator->thread].count < MAX_EVENTS)
        expected_events[generator->rank][generator->thread]
            .rows[expected_events[generator->rank][generator->thread].count++] = (struct dlog_row){
            values[0] % FILE_COUNT,  (int64_t)values[1],
            (int64_t)values[2],      {start},
            {generator->clock},      DLOG_KIND(choice % 3, choice / 3 % 4, choice / 12 % 2 << 15),
            choice / 24 % 8 ? 0 : -5};
}

static void generate_loop_body(struct generator *generator, uint64_t state, int depth)
{
    for (uint64_t remaining_parts = 1 + generate_random(&state) % (depth ? 3 : 12); remaining_parts--;) {
        uint64_t part_seed = generate_random(&state),
                 count = 1 + generate_random(&state) % (part_seed % 5 ? 5 : 60);
        bool is_loop = depth < DLOG_MAX_LOOP_DEPTH + 2 && generate_random(&state) % 5 < 2;
        if (!is_loop)
            generate_event(generator, part_seed, depth);
        for (uint64_t iteration = 0; is_loop && iteration < count &&
                                     expected_events[generator->rank][generator->thread].count < MAX_EVENTS;
             iteration++) {
            generator->iterations[depth] = iteration;
            generate_loop_body(generator, part_seed, depth + 1);
        }
    }
}

static void append_to_buffer(void *buffer, const void *data, size_t size)
{
    assert(dlog_buffer_append(buffer, data, size));
}

static void encode_rank(int rank, enum dlog_region region, struct dlog_row_writer *writer)
{
    static struct dlog_row block[DLOG_BLOCK_ROWS];
    struct dlog_loop_compressor *loops = dlog_loop_compressor_create(writer);
    struct dlog_buffer files = {0};
    for (int thread = 0; thread < THREAD_COUNT; thread++) {
        for (size_t offset = 0, count; (count = expected_events[rank][thread].count - offset);
             offset += count) {
            count = count < DLOG_BLOCK_ROWS ? count : DLOG_BLOCK_ROWS;
            memcpy(block, expected_events[rank][thread].rows + offset, count * sizeof *block);
            if (region == DLOG_PATTERN) {
                dlog_loop_compressor_add(loops, block, count);
                continue;
            }
            dlog_convert_rows_to_idle_times(block, count);
            for (size_t i = 0; i < count; i++)
                dlog_write_row(writer, thread, &block[i]);
            dlog_end_block(writer);
        }
        dlog_loop_compressor_finish_thread(loops);
    }
    for (uint64_t id = 0; region == DLOG_PATTERN && id < FILE_COUNT; id++)
        append_to_buffer(&files, &(struct dlog_pattern_file){id}, sizeof(struct dlog_pattern_file));
    dlog_write_file_table(writer, &files);
    dlog_buffer_free(&files);
    dlog_loop_compressor_free(loops);
}

/* Writes `expected_events` to the section `region` of ./log. Returns the section's uncompressed size. */
static size_t write_log(enum dlog_region region)
{
    static struct dlog_writer writer;
    struct dlog_buffer content = {0};
    struct dlog_rank_merger merger = {append_to_buffer, &content};
    for (int rank = 0; rank < rank_count; rank++) {
        struct dlog_row_writer rows = {0};
        encode_rank(rank, region, &rows);
        struct dlog_trace_header header = {rows.output.size, .rank = rank, .rank_count = 1,
                                           .thread_count = THREAD_COUNT};
        dlog_sink *sink = region == DLOG_PATTERN ? dlog_rank_merger_write : append_to_buffer;
        void *context = region == DLOG_PATTERN ? (void *)&merger : &content;
        /* The merger must accept a header that is split between calls. */
        sink(context, &header, 7);
        sink(context, (char *)&header + 7, sizeof header - 7);
        sink(context, rows.output.data, rows.output.size);
        dlog_row_writer_free(&rows);
    }
    assert(dlog_rank_merger_finish(&merger));
    dlog_writer_open(&writer, "log", 0600);
    dlog_writer_put_job(&writer, &(struct dlog_job){.start_ns = 1, .end_ns = 2, .nprocs = rank_count});
    dlog_writer_begin_region(&writer, region);
    dlog_writer_put_incompressible_chunk(&writer, content.data, content.size);
    assert(dlog_writer_publish(&writer, DLOG_IF_EXISTS_REPLACE) == 0);
    size_t size = content.size;
    FILE *seed = fopen(region == DLOG_PATTERN ? "pattern.seed" : "exact.seed", "w");
    assert(seed);
    assert(fputc(region - DLOG_EXACT, seed) >= 0);
    assert(fwrite(content.data, size, 1, seed) == 1);
    assert(fclose(seed) == 0);
    dlog_buffer_free(&content);
    return size;
}

static void check_log(enum dlog_region region, int selected_rank)
{
    char error[DLOG_ERROR_SIZE];
    struct dlog_reader *log = dlog_reader_open("log", error);
    struct dlog_events *events = dlog_events_open(log, selected_rank, 0, error);
    size_t read_counts[MAX_RANKS][THREAD_COUNT] = {0}, count = 0;
    double duration_error_us = 0;
    for (const struct dlog_event *event; (event = dlog_events_next(events)); count++) {
        assert(event->thread < THREAD_COUNT);
        assert(read_counts[event->rank][event->thread] < expected_events[event->rank][event->thread].count);
        const struct dlog_row *row =
            &expected_events[event->rank][event->thread].rows[read_counts[event->rank][event->thread]++];
        assert(event->file == row->file);
        assert(event->offset == row->offset);
        assert(event->size == row->size);
        assert(DLOG_KIND(event->layer, event->operation, event->flags) == row->kind);
        assert(event->error == row->error);
        if (region == DLOG_EXACT) {
            assert(fabs(event->start * 1e6 - (double)row->start) < 0.01);
            assert(fabs(event->end * 1e6 - (double)row->end) < 0.01);
        }
        duration_error_us += (event->end - event->start) * 1e6 - (double)(row->end - row->start);
    }
    /* A pattern stores mean durations, which must preserve the total up to rounding. */
    assert(selected_rank != DLOG_EVERY_RANK || fabs(duration_error_us) <= 0.501 * (double)count);
    for (int rank = 0; rank < rank_count; rank++)
        for (int thread = 0; thread < THREAD_COUNT; thread++)
            assert(read_counts[rank][thread] == (selected_rank == DLOG_EVERY_RANK || selected_rank == rank
                                                     ? expected_events[rank][thread].count
                                                     : 0));
    assert(!dlog_reader_error(log));
    dlog_events_close(events);
    dlog_reader_close(log);
}

int main(int argc, char **argv)
{
    assert(argc == 3);
    uint64_t state = strtoull(argv[1], NULL, 10);
    size_t sizes[2] = {0};
    for (long remaining_count = atol(argv[2]); remaining_count--;) {
        uint64_t program_seed = generate_random(&state), noise_rank_mask = generate_random(&state);
        rank_count = 1 + (int)(generate_random(&state) % MAX_RANKS);
        noise_rank_mask = program_seed % 2 ? noise_rank_mask : 0;
        for (int rank = 0; rank < rank_count; rank++) {
            for (int thread = 0; thread < THREAD_COUNT; thread++) {
                expected_events[rank][thread].count = 0;
                generate_loop_body(
                    &(struct generator){rank, thread, noise_rank_mask >> rank & 1, generate_random(&state)},
                    program_seed + thread, 0);
            }
        }
        for (enum dlog_region region = DLOG_EXACT; region <= DLOG_PATTERN; region++) {
            sizes[region - DLOG_EXACT] += write_log(region);
            check_log(region, DLOG_EVERY_RANK);
            check_log(region, (int)(program_seed / 2 % rank_count));
        }
    }
    printf("%zu %zu\n", sizes[0], sizes[1]);
}
