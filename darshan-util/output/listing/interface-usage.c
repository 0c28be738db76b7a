#include "darshan-util/output/listing/interface-usage.h"

#include "darshan-log/base/hash-map.h"
#include "darshan-log/format/module-table.h"
#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/support/task.h"

#include <errno.h>
#include <fts.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

enum interface { SHARED_FILE, FILE_PER_PROCESS, MPIIO, PNETCDF, HDF5, INTERFACE_COUNT };
enum { BIN_COUNT = 5, BATCH_SIZE = 512, MAX_TASKS = 3, MIN_LOGS_PER_TASK = 8 };

struct log_result {
    char *path;
    bool opened, uses[INTERFACE_COUNT];
    int io_time_bin;
    char error[DLOG_ERROR_SIZE]; /* empty for a valid log */
};

/* Several threads read a batch of logs. The calling thread then adds the results in traversal order. */
struct tree_scan {
    const struct dlog_message_handler *file_errors;
    long log_count, interface_counts[INTERFACE_COUNT], histogram[BIN_COUNT];
    struct dlog_task tasks[MAX_TASKS];
    size_t batch_count;
    atomic_size_t next_index; /* the index of the first result that no thread has claimed */
    struct log_result batch[BATCH_SIZE];
};

static bool has_region(const struct dlog_reader *log, enum dlog_region region)
{
    return dlog_reader_region(log, region)->stored_size;
}

static void classify_log(struct log_result *result, struct dlog_reader *log)
{
    result->opened = true;
    result->uses[MPIIO] = has_region(log, DLOG_MPIIO);
    result->uses[PNETCDF] = has_region(log, DLOG_PNETCDF_FILE) || has_region(log, DLOG_PNETCDF_VAR);
    result->uses[HDF5] = has_region(log, DLOG_H5F) || has_region(log, DLOG_H5D);
    double io_seconds = 0, run_seconds = dlog_reader_job(log)->run_seconds;
    dlog_reader_select(log, DLOG_POSIX);
    for (const dlog_word *record; (record = dlog_reader_next(log));) {
        result->uses[record[DLOG_RANK].i == DLOG_SHARED_RANK ? SHARED_FILE : FILE_PER_PROCESS] = true;
        io_seconds += dlog_sum_record_seconds(&dlog_modules[DLOG_POSIX], record);
    }
    while (result->io_time_bin < BIN_COUNT - 1 &&
           io_seconds > run_seconds * (result->io_time_bin + 1) / BIN_COUNT)
        result->io_time_bin++;
}

static void read_unclaimed_logs(void *context)
{
    struct tree_scan *scan = context;
    for (size_t i; (i = scan->next_index++) < scan->batch_count;) {
        struct log_result *result = &scan->batch[i];
        struct dlog_reader *log = dlog_reader_open(result->path, result->error);
        if (!log)
            continue;
        classify_log(result, log);
        stpcpy(result->error, dlog_reader_error(log) ?: "");
        dlog_reader_close(log);
    }
}

static void process_batch(struct tree_scan *scan)
{
    for (size_t i = 0; i < MAX_TASKS && i < scan->batch_count / MIN_LOGS_PER_TASK; i++)
        dlog_task_start(&scan->tasks[i], read_unclaimed_logs, scan);
    read_unclaimed_logs(scan);
    for (size_t i = 0; i < MAX_TASKS; i++)
        dlog_task_wait(&scan->tasks[i]);
    for (struct log_result *result = scan->batch; result < scan->batch + scan->batch_count; result++) {
        scan->log_count++;
        scan->histogram[result->io_time_bin] += result->opened;
        for (int interface = 0; interface < INTERFACE_COUNT; interface++)
            scan->interface_counts[interface] += result->uses[interface];
        if (*result->error)
            dlog_report_message(scan->file_errors, "%s: %s", result->path, result->error);
        free(result->path);
    }
    scan->next_index = scan->batch_count = 0;
}

/* Returns false if out of memory. */
static bool add_log(struct tree_scan *scan, const char *path)
{
    char *copy = strdup(path);
    if (!copy)
        return false;
    scan->batch[scan->batch_count++] = (struct log_result){.path = copy};
    if (scan->batch_count == BATCH_SIZE)
        process_batch(scan);
    return true;
}

/* Returns false if out of memory. A directory that several links lead to is traversed only once. */
static bool visit_entry(struct tree_scan *scan, FTS *tree, FTSENT *entry, struct dlog_hash_map *visited)
{
    if (entry->fts_info == FTS_D) {
        const uint64_t key[] = {entry->fts_statp->st_dev, entry->fts_statp->st_ino};
        size_t old_count = visited->count;
        if (!dlog_hash_map_find_or_insert_wide(visited, key, 2))
            return false;
        if (visited->count == old_count)
            fts_set(tree, entry, FTS_SKIP);
    } else if (entry->fts_info == FTS_SLNONE) {
        dlog_report_message(scan->file_errors, "%s cannot be read: dangling symbolic link", entry->fts_path);
    } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR) {
        errno = entry->fts_errno;
        dlog_report_message(scan->file_errors, "%s cannot be read: %m", entry->fts_path);
    }
    return entry->fts_info != FTS_F || add_log(scan, entry->fts_path);
}

/* Uses fts because the callback of nftw has no context argument. Returns false if out of memory. */
static bool scan_tree(struct tree_scan *scan, const char *directory)
{
    struct dlog_hash_map visited = DLOG_HEAP_HASH_MAP(2 * sizeof(uint64_t));
    FTS *tree = fts_open((char *[]){(char *)directory, NULL}, FTS_LOGICAL, NULL);
    if (!tree)
        return false;
    FTSENT *entry;
    while ((entry = fts_read(tree)) && visit_entry(scan, tree, entry, &visited))
        ;
    bool ok = !entry && !errno; /* fts_read sets errno to 0 at the end of the tree */
    process_batch(scan);
    fts_close(tree);
    dlog_hash_map_free(&visited);
    for (size_t i = 0; i < MAX_TASKS; i++)
        dlog_task_free(&scan->tasks[i]);
    return ok;
}

static void print_counts(struct output_buffer *output, const struct tree_scan *scan, const char *directory)
{
    /* "proccess" is upstream Darshan's spelling, which scripts match. */
    static const char *const labels[INTERFACE_COUNT] = {"shared file", "file-per-proccess", "mpio", "pnetcdf",
                                                        "hdf5"};
    output_buffer_print_escaped(output, "log dir: ", directory);
    output_buffer_printf(output, "\ntotal logs: %ld\n", scan->log_count);
    for (int interface = 0; interface < INTERFACE_COUNT; interface++) {
        long count = scan->interface_counts[interface];
        output_buffer_printf(output, "%17s access: %f [%ld]\n", labels[interface],
                             scan->log_count ? (double)count / (double)scan->log_count : 0, count);
    }
    output_buffer_printf(output, "\nI/O percentage of runtime:\n");
    for (int bin = 0; bin < BIN_COUNT; bin++)
        output_buffer_printf(output, "%.2f-%.2f: %ld\n", (double)bin / BIN_COUNT,
                             (double)(bin + 1) / BIN_COUNT, scan->histogram[bin]);
}

bool listing_print_interface_usage(struct output_buffer *output, const char *directory,
                                   const struct dlog_message_handler *file_errors, struct dlog_error *error)
{
    struct stat status;
    if (stat(directory, &status) != 0)
        return dlog_set_error(error, "%s: %m", directory);
    struct tree_scan *scan = calloc(1, sizeof *scan);
    if (scan)
        scan->file_errors = file_errors;
    bool ok = scan && scan_tree(scan, directory);
    if (ok)
        print_counts(output, scan, directory);
    free(scan);
    return ok || dlog_set_out_of_memory(error, "the list of logs");
}
