/* usage: make-log PATH FILE_COUNT RECORD_COUNT EVENT_COUNT
 * Writes a synthetic log with those numbers of files, POSIX records and DXT segments, in constant memory. The
 * values are pseudorandom with a fixed seed, so that the log compresses no better than that of a real job. */
#include "darshan-log/base/hash.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/writer.h"
#include "darshan-log/format/module-table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 128 };

static struct dlog_writer writer;

static uint64_t format_name_and_get_id(char name[NAME_SIZE], long file_index)
{
    return dlog_hash_bytes(name, snprintf(name, NAME_SIZE, "/scratch/project/run%03ld/output/part-%08ld.dat",
                                          file_index / 1000, file_index));
}

static void write_posix_record(uint64_t id, long rank, double time)
{
    int64_t call_count = 1 + lrand48() % 200, size = 1 + lrand48() % 1000000;
    double seconds = drand48() / 100;
    const struct dlog_counter_indices *indices = &dlog_modules[DLOG_POSIX].indices;
    int direction = id % 3 ? DLOG_WRITE : DLOG_READ;
    dlog_word record[POSIX_WORDS] = {{.u = id},
                                     {rank},
                                     [POSIX_OPENS] = {1},
                                     [POSIX_MODE] = {0644},
                                     [POSIX_MEM_ALIGNMENT] = {8},
                                     [POSIX_FILE_ALIGNMENT] = {4096}};
    record[POSIX_READS + direction].i = record[POSIX_ACCESS1_COUNT].i = call_count;
    record[POSIX_CONSEC_READS + direction].i = record[POSIX_SEQ_READS + direction].i = call_count - 1;
    record[indices->size_bins[direction] + 4].i = call_count;
    record[POSIX_ACCESS1_ACCESS].i = record[indices->max_time_size[direction]].i = size;
    record[indices->bytes[direction]].i = call_count * size;
    record[indices->max_byte[direction]].i = call_count * size - 1;
    record[POSIX_F_OPEN_START_TIMESTAMP].f = time;
    record[POSIX_F_OPEN_END_TIMESTAMP].f = time += record[POSIX_F_META_TIME].f = drand48() / 1e4;
    record[indices->first_timestamp[direction]].f = time += drand48() / 1e5;
    record[indices->last_timestamp[direction]].f = time += record[indices->time[direction]].f = seconds;
    record[indices->max_time[direction]].f = seconds * drand48();
    record[POSIX_F_CLOSE_START_TIMESTAMP].f = time += drand48() / 1e5;
    record[POSIX_F_CLOSE_END_TIMESTAMP].f = time + drand48() / 1e5;
    dlog_writer_put(&writer, record, sizeof record);
}

static void write_dxt_record(uint64_t id, long rank, long event_count)
{
    struct dlog_trace_record trace = {id, rank, .host = "node", .writes = event_count / 2,
                                      .reads = event_count - event_count / 2};
    struct dlog_segment segment = {0};
    dlog_writer_put(&writer, &trace, sizeof trace);
    for (long i = 0; i < event_count; i++) {
        segment.offset += segment.length;
        segment.length = 4096 << lrand48() % 3;
        segment.start = segment.end + drand48() / 1e5;
        segment.end = segment.start + drand48() / 1e4;
        dlog_writer_put(&writer, &segment, sizeof segment);
    }
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    long file_count = atol(argv[2]), record_count = atol(argv[3]), event_count = atol(argv[4]);
    long rank_count = 64 + record_count / file_count;
    const int64_t start = 1700000000L * DLOG_NS_PER_SECOND;
    struct dlog_job job = {1000,
                           start,
                           start + 1000L * DLOG_NS_PER_SECOND,
                           rank_count,
                           42,
                           0,
                           DLOG_LIB_VERSION_KEY "=" DLOG_INTERFACE_LEVEL "\n",
                           "./simulate",
                           "\nlustre\t/scratch\next4\t/"};
    char name[NAME_SIZE];
    dlog_writer_open(&writer, argv[1], 0644);
    dlog_writer_put_job(&writer, &job);
    dlog_writer_begin_region(&writer, DLOG_NAMES);
    for (long i = 0; i < file_count; i++) {
        uint64_t id = format_name_and_get_id(name, i);
        dlog_writer_put(&writer, &id, sizeof id);
        dlog_writer_put(&writer, name, strlen(name) + 1);
    }
    dlog_writer_begin_region(&writer, DLOG_POSIX);
    for (long i = 0; i < record_count; i++)
        write_posix_record(format_name_and_get_id(name, i % file_count), (i + i / file_count) % rank_count,
                           900.0 * (double)i / (double)record_count);
    dlog_writer_begin_region(&writer, DLOG_DXT_POSIX);
    for (long i = 0; event_count && i < file_count; i++)
        write_dxt_record(format_name_and_get_id(name, i), i % rank_count, event_count / file_count);
    return dlog_writer_publish(&writer, DLOG_IF_EXISTS_REPLACE) != 0;
}
