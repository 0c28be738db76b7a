/* usage: make-archive ROOT FIRST_NUMBER COUNT LOGS_PER_DAY
 * Writes COUNT logs of a synthetic site, numbered from FIRST_NUMBER, to ROOT/YEAR/MONTH/DAY. Log 0 is from
 * 2026-01-01. A log's number is its random seed. The users, programs, rank counts, files, sizes and modules
 * vary, and most file names occur in only one log. */
#include "darshan-log/base/hash.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/builder.h"
#include "darshan-log/format/module-table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_START_TIME = 1767225600, USER_COUNT = 400, SECONDS_PER_DAY = 86400 };

static const char *const programs[] = {"vasp_std",        "gmx_mpi",   "lmp",   "wrf.exe", "pw.x",
                                       "namd2",           "cp2k.psmp", "nekrs", "enzo",    "e3sm.exe",
                                       "python3 train.py"};
static const char *const mounts[] = {"/scratch", "/scratch", "/projects", "/home", "/tmp"};

static struct dlog_builder builder;
static struct dlog_writer writer;

/* Returns a random number in [0, count), with a distribution that is skewed towards 0. */
static long get_skewed_random(long count)
{
    return (long)((double)count * drand48() * drand48() * drand48());
}

static void add_file_record(enum dlog_region region, uint64_t id, long rank, int direction, int64_t size,
                            double seconds)
{
    const struct dlog_module *module = &dlog_modules[region];
    const struct dlog_counter_indices *indices = &module->indices;
    int64_t call_count = 1 + (int64_t)(seconds / (2e-5 + (double)size / 5e8));
    int read_counter = region == DLOG_POSIX   ? POSIX_READS
                       : region == DLOG_STDIO ? STDIO_READS
                                              : MPIIO_INDEP_READS;
    dlog_word record[DLOG_MAX_WORDS] = {{.u = id}, {rank}, {1}};
    record[read_counter + direction].i = call_count;
    record[indices->bytes[direction]].i = call_count * size;
    record[indices->time[direction]].f = seconds;
    record[indices->meta_time].f = drand48() / 100;
    record[indices->first_timestamp[direction]].f = drand48();
    record[indices->last_timestamp[direction]].f =
        record[indices->first_timestamp[direction]].f + seconds * 1.1;
    if (indices->max_byte[direction])
        record[indices->max_byte[direction]].i = call_count * size - 1;
    if (indices->size_bins[direction]) {
        record[indices->size_bins[direction] + (size > 100) + (size > 1024) + (size > 10240) +
               (size > 102400)]
            .i = call_count;
        record[indices->sizes.values].i = record[indices->max_time_size[direction]].i = size;
        record[indices->sizes.counts].i = call_count;
        record[indices->max_time[direction]].f = seconds * drand48() / (double)call_count;
    }
    dlog_builder_add_record(&builder, region, record);
}

static void add_files(long number, long user, double run_seconds)
{
    long file_count = 1 + get_skewed_random(60);
    bool uses_mpiio = builder.job.nprocs > 1 && lrand48() % 3 == 0;
    for (long i = 0; i < file_count; i++) {
        char name[128];
        const char *mount = mounts[(user + i % 2) % 5];
        int direction = i % 4 == 1 ? DLOG_READ : DLOG_WRITE;
        int length = direction == DLOG_READ ? sprintf(name, "%s/u%ld/input/table-%ld.dat", mount, user, i)
                                            : sprintf(name, "%s/u%ld/runs/%07ld/output/checkpoint-%04ld.h5",
                                                      mount, user, number, i);
        uint64_t id = dlog_hash_bytes(name, length);
        int64_t size = 64L << lrand48() % 17;
        double seconds = run_seconds * drand48() * drand48() * drand48() / 2 / (double)file_count;
        dlog_builder_set_name(&builder, id, name, length);
        add_file_record(i % 5 == 4 ? DLOG_STDIO : DLOG_POSIX, id, i % builder.job.nprocs, direction, size,
                        seconds);
        if (uses_mpiio && i % 5 == 0)
            add_file_record(DLOG_MPIIO, id, i % builder.job.nprocs, direction, size, seconds);
    }
}

static void add_processes(double run_seconds)
{
    for (long rank = 0; rank < builder.job.nprocs; rank++) {
        char host[16];
        sprintf(host, "n%04ld", (builder.job.jobid + rank / 4) % 3000);
        dlog_word record[PROCESS_WORDS] = {{lrand48()}, {rank}};
        record[PROCESS_HOST].u = dlog_builder_add_text(&builder, host);
        record[PROCESS_COMMAND].u = dlog_builder_add_text(&builder, builder.job.command);
        record[PROCESS_PID].i = 1000 + lrand48() % 60000;
        record[PROCESS_ENDING].i = DLOG_FINALIZED;
        record[PROCESS_PEAK_MEMORY].i = lrand48() / 4096 * 4096;
        record[PROCESS_CYCLES].i = record[PROCESS_INSTRUCTIONS].i = record[PROCESS_CACHE_MISSES].i = -1;
        record[PROCESS_F_END_TIMESTAMP].f = run_seconds;
        record[PROCESS_F_USER_TIME].f = run_seconds * drand48();
        dlog_builder_add_record(&builder, DLOG_PROCESS, record);
    }
}

static void create_log_path(char path[PATH_MAX], const char *root, time_t start, long user, long number)
{
    struct tm date;
    gmtime_r(&start, &date);
    int length = snprintf(path, PATH_MAX / 2, "%s", root);
    const int parts[] = {date.tm_year + 1900, date.tm_mon + 1, date.tm_mday};
    for (int i = 0; i < 3; i++) {
        length += sprintf(path + length, "/%d", parts[i]);
        mkdir(path, 0755);
    }
    sprintf(path + length, "/u%ld_app_id%ld-%ld_%d-%d-%ld-%ld%ld_1.darshan", user, number, lrand48() % 60000,
            parts[1], parts[2], start % SECONDS_PER_DAY, lrand48(), lrand48());
}

static int write_site_log(const char *root, long number, long logs_per_day)
{
    char path[PATH_MAX], account[16];
    srand48((long)dlog_hash_bytes(&number, sizeof number));
    long user = get_skewed_random(USER_COUNT), program = (user + get_skewed_random(6)) % 11;
    time_t start = FIRST_START_TIME + number / logs_per_day * SECONDS_PER_DAY + lrand48() % SECONDS_PER_DAY;
    double run_seconds =
        (double)(20 + (user * 37 + program * 101) % 900) * (lrand48() % 200 ? 1 + drand48() / 4 : 5);
    struct dlog_job *job = &builder.job;
    *job = (struct dlog_job){20000 + user, start * DLOG_NS_PER_SECOND,
                             start * DLOG_NS_PER_SECOND + (int64_t)(run_seconds * 1e9),
                             1L << get_skewed_random(7), 1000000 + number};
    sprintf(job->command, "%s%s -i input-%ld.yaml --steps %ld", program == 10 ? "" : "/apps/bin/",
            programs[program], lrand48() % 1000, lrand48() % 100000);
    strcpy(
        job->mounts,
        "\nlustre\t/scratch\ngpfs\t/projects\nnfs\t/home\nnfs\t/apps\ntmpfs\t/dev/shm\nxfs\t/tmp\next4\t/");
    sprintf(account, "proj%02ld", user % 40);
    dlog_job_set_metadata(job, DLOG_LIB_VERSION_KEY, DLOG_INTERFACE_LEVEL);
    dlog_job_set_metadata(job, DLOG_ACCOUNT_KEY, account);
    dlog_job_set_metadata(job, DLOG_QUEUE_KEY, user % 3 ? "batch" : "debug");
    add_files(number, user, run_seconds);
    if (number % 4) /* the other logs have no PROCESS records, like those of upstream Darshan */
        add_processes(run_seconds);
    create_log_path(path, root, start, user, number);
    dlog_writer_open(&writer, path, 0400);
    dlog_builder_write_log(&builder, &writer);
    dlog_builder_free(&builder);
    memset(&builder, 0, sizeof builder);
    return dlog_writer_publish(&writer, DLOG_IF_EXISTS_FAIL);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    mkdir(argv[1], 0755);
    for (long number = atol(argv[2]), end = number + atol(argv[3]); number < end; number++) {
        int error = write_site_log(argv[1], number, atol(argv[4]));
        if (error) {
            fprintf(stderr, "log %ld: %s\n", number, strerror(error));
            return 1;
        }
    }
    return 0;
}
