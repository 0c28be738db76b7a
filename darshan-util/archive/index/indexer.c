/* Each worker thread takes a batch of names, analyses the logs that the index does not have, and stores their
 * rows. The calling thread commits periodically. */
#include "darshan-util/archive/index/indexer.h"

#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/analysis/analyze.h"
#include "darshan-util/archive/index/job-rows.h"
#include "darshan-util/archive/index/log-file.h"
#include "darshan-util/archive/index/store.h"
#include "darshan-util/archive/index/user-names.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum {
    /* Logs whose analysis needs more memory than this are processed one at a time. */
    MAX_CONCURRENT_LOG_MEMORY = 128 << 20,
    /* A worker stores its results before the end of the batch once their analyses take this much memory. */
    MAX_PENDING_MEMORY = 4 << 20,
};
enum { COMMIT_INTERVAL_NS = DLOG_NS_PER_SECOND / 2, FAST_BATCH_NS = DLOG_NS_PER_SECOND / 20 };

struct indexer {
    const struct archive_index_options *options;
    struct archive_index_stats *stats; /* protected by the store's lock */
    struct archive_tree_walker walker;
    struct archive_store store;
    struct archive_user_names user_names;
    pthread_mutex_t large_log_mutex; /* held while a log takes more than MAX_CONCURRENT_LOG_MEMORY */
    atomic_bool cancelled;
    uid_t root_owner;
    int64_t start_ns;
};

/* One file of a batch. */
struct log_entry {
    const char *name;    /* NULL if the file is unchanged */
    int64_t fingerprint; /* 0 if stat failed */
    uid_t owner;
    struct analysis *analysis; /* NULL if the file is skipped */
    struct archive_job_rows rows;
    char skip_reason[DLOG_ERROR_SIZE], path[PATH_MAX];
};

struct worker {
    struct indexer *indexer;
    pthread_t thread;
    struct archive_name_batch batch;
    int64_t directory_id;
    bool holds_large_log_mutex;
    struct log_entry entries[ARCHIVE_MAX_BATCH_SIZE];
};

/* Returns a non-zero value that changes whenever the file does. It is stored, so the formula must not change.
 */
static int64_t compute_fingerprint(const struct stat *status)
{
    const int64_t fields[] = {status->st_ino, status->st_size, status->st_ctim.tv_sec,
                              status->st_ctim.tv_nsec};
    return (int64_t)(dlog_hash_bytes(fields, sizeof fields) | 1);
}

static void free_entry_analysis(struct log_entry *entry)
{
    analysis_free(entry->analysis);
    entry->analysis = NULL;
}

/* Sets either `analysis` or `skip_reason`. Returns false if the reason is that `max_memory` did not suffice.
 */
static bool analyze_log(struct log_entry *entry, int fd, size_t max_memory)
{
    struct dlog_reader *log = dlog_reader_open_fd(fd, entry->skip_reason);
    if (!log)
        return true;
    bool fits_in_memory = dlog_reader_error(log) ||
                          (entry->analysis = analysis_create_with_limit(log, ANALYSIS_BASIC, max_memory));
    if (!fits_in_memory) {
        archive_set_memory_limit_error(entry->skip_reason, max_memory);
    } else if (dlog_reader_error(log)) {
        snprintf(entry->skip_reason, sizeof entry->skip_reason, "%s", dlog_reader_error(log));
        free_entry_analysis(entry);
    }
    dlog_reader_close(log);
    return fits_in_memory;
}

static void build_entry_rows(struct indexer *indexer, struct log_entry *entry)
{
    /* Any user can write a log that contains another user's uid. That uid is trusted only if root or the
     * owner of the tree owns the file. */
    bool is_trusted = entry->owner == 0 || entry->owner == indexer->root_owner;
    int64_t uid = is_trusted ? entry->analysis->job.uid : entry->owner;
    const char *user_name = archive_get_user_name(&indexer->user_names, uid);
    if (!user_name || !archive_build_job_rows(&entry->rows, entry->analysis, entry->path, uid, user_name)) {
        strcpy(entry->skip_reason, "out of memory for the job's rows");
        free_entry_analysis(entry);
    }
}

static void read_entry(struct worker *worker, struct log_entry *entry)
{
    size_t max_memory = worker->indexer->options->max_log_memory;
    stpcpy(stpcpy(stpcpy(entry->path, worker->batch.directory_path), "/"), entry->name);
    int fd = archive_open_log_at(worker->batch.directory_fd, entry->name, entry->skip_reason);
    if (fd < 0)
        return;
    if (!analyze_log(entry, fd, MIN(max_memory, MAX_CONCURRENT_LOG_MEMORY)) &&
        max_memory > MAX_CONCURRENT_LOG_MEMORY) {
        malloc_trim(0); /* returns the memory of the failed attempt before waiting */
        pthread_mutex_lock(&worker->indexer->large_log_mutex);
        worker->holds_large_log_mutex = true;
        analyze_log(entry, fd, max_memory);
    }
    close(fd);
    if (entry->analysis)
        build_entry_rows(worker->indexer, entry);
}

static void store_entry(struct indexer *indexer, int64_t directory_id, const struct log_entry *entry)
{
    struct archive_entry_key key = {directory_id, entry->name};
    if (entry->analysis) {
        archive_store_put_job(&indexer->store, key, entry->fingerprint, &entry->rows.buffer);
        indexer->stats->indexed_count++;
        return;
    }
    archive_store_put_skipped(&indexer->store, key, entry->skip_reason);
    indexer->stats->skipped_count++;
    if (indexer->options->on_skipped)
        indexer->options->on_skipped(indexer->options->context, entry->path, entry->skip_reason);
}

/* Stores and releases the entries from index `begin` up to `end`. */
static void store_entries(struct worker *worker, size_t begin, size_t end)
{
    struct indexer *indexer = worker->indexer;
    archive_store_lock(&indexer->store);
    for (size_t i = begin; i < end; i++)
        if (worker->entries[i].name)
            store_entry(indexer, worker->directory_id, &worker->entries[i]);
    archive_store_unlock(&indexer->store);
    for (size_t i = begin; i < end; i++)
        free_entry_analysis(&worker->entries[i]);
    if (worker->holds_large_log_mutex) {
        malloc_trim(0); /* otherwise every thread's malloc arena could retain the memory of a large log */
        worker->holds_large_log_mutex = false;
        pthread_mutex_unlock(&indexer->large_log_mutex);
    }
}

/* Initializes the entries of the batch. Returns the number of files that are new or have changed. */
static size_t find_changed_entries(struct worker *worker)
{
    const struct archive_name_batch *batch = &worker->batch;
    struct archive_store *store = &worker->indexer->store;
    for (size_t i = 0; i < batch->count; i++) {
        struct stat status;
        bool has_status = fstatat(batch->directory_fd, batch->names[i], &status, AT_SYMLINK_NOFOLLOW) == 0;
        worker->entries[i].name = batch->names[i];
        worker->entries[i].fingerprint = has_status ? compute_fingerprint(&status) : 0;
        worker->entries[i].owner = has_status ? status.st_uid : (uid_t)-1;
    }
    size_t unchanged_count = 0;
    archive_store_lock(store);
    worker->directory_id = archive_store_get_directory_id(store, batch->directory_path);
    for (struct log_entry *entry = worker->entries; entry < worker->entries + batch->count; entry++) {
        struct archive_entry_key key = {worker->directory_id, entry->name};
        if (entry->fingerprint && archive_store_get_fingerprint(store, key) == entry->fingerprint) {
            entry->name = NULL;
            unchanged_count++;
        }
    }
    worker->indexer->stats->unchanged_count += (int64_t)unchanged_count;
    archive_store_unlock(store);
    return batch->count - unchanged_count;
}

static void index_batch(struct worker *worker)
{
    size_t count = find_changed_entries(worker) ? worker->batch.count : 0;
    for (size_t i = 0, first_pending = 0, pending_memory = 0; i < count; i++) {
        struct log_entry *entry = &worker->entries[i];
        if (entry->name)
            read_entry(worker, entry);
        pending_memory += entry->analysis ? entry->analysis->arena.total_size : 0;
        if (pending_memory > MAX_PENDING_MEMORY || worker->holds_large_log_mutex || i + 1 == count) {
            store_entries(worker, first_pending, i + 1);
            first_pending = i + 1;
            pending_memory = 0;
        }
    }
    close(worker->batch.directory_fd);
}

/* The batch size grows only while batches are fast, so that a few large logs are still spread over all
 * threads. */
static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    struct indexer *indexer = worker->indexer;
    size_t batch_size = 1;
    while (!indexer->cancelled && !indexer->store.failed &&
           archive_read_name_batch(&indexer->walker, &worker->batch, batch_size)) {
        int64_t start_ns = dlog_read_clock_ns(CLOCK_MONOTONIC);
        index_batch(worker);
        bool was_fast = dlog_read_clock_ns(CLOCK_MONOTONIC) - start_ns < FAST_BATCH_NS;
        batch_size = was_fast ? MIN(2 * batch_size, ARCHIVE_MAX_BATCH_SIZE) : 1;
    }
    for (int i = 0; i < ARCHIVE_MAX_BATCH_SIZE; i++)
        dlog_buffer_free(&worker->entries[i].rows.buffer);
    return NULL;
}

/* Requires the store's lock. */
static void commit_transaction(struct indexer *indexer)
{
    archive_store_commit(&indexer->store);
    indexer->stats->elapsed_seconds =
        (double)(dlog_read_clock_ns(CLOCK_MONOTONIC) - indexer->start_ns) / DLOG_NS_PER_SECOND;
}

/* Leaves the last transaction open, so that it also deletes the old jobs of moved logs. */
static void commit_until_workers_end(struct indexer *indexer, struct worker *workers, int worker_count)
{
    for (int joined_count = 0;;) {
        int64_t deadline_ns = dlog_read_clock_ns(CLOCK_REALTIME) + COMMIT_INTERVAL_NS;
        struct timespec deadline = {deadline_ns / DLOG_NS_PER_SECOND, deadline_ns % DLOG_NS_PER_SECOND};
        while (joined_count < worker_count &&
               pthread_timedjoin_np(workers[joined_count].thread, NULL, &deadline) == 0)
            joined_count++;
        if (joined_count == worker_count)
            return;
        archive_store_lock(&indexer->store);
        commit_transaction(indexer);
        if (indexer->options->on_commit)
            indexer->options->on_commit(indexer->options->context, indexer->stats);
        archive_store_unlock(&indexer->store);
    }
}

static int get_default_thread_count(void)
{
    cpu_set_t cpus;
    /* sched_getaffinity fails if the host has more CPUs than a cpu_set_t holds. */
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return ARCHIVE_MAX_THREADS;
    return MIN(CPU_COUNT(&cpus), ARCHIVE_MAX_THREADS);
}

/* Returns false if the threads could not be started. */
static bool run_workers(struct indexer *indexer, struct dlog_error *error)
{
    int thread_count = indexer->options->thread_count ?: get_default_thread_count();
    struct worker *workers = calloc(thread_count, sizeof *workers);
    if (!workers)
        return dlog_set_out_of_memory(error, "the worker threads");
    int started_count = 0, start_error = 0;
    while (started_count < thread_count && !start_error) {
        workers[started_count].indexer = indexer;
        start_error =
            pthread_create(&workers[started_count].thread, NULL, run_worker, &workers[started_count]);
        started_count += !start_error;
    }
    indexer->cancelled = start_error != 0;
    commit_until_workers_end(indexer, workers, started_count);
    free(workers);
    errno = start_error;
    return !start_error || dlog_set_error(error, "cannot start thread %d of %d: %m; use a lower --threads",
                                          started_count + 1, thread_count);
}

static bool index_tree(struct indexer *indexer, const char *root, struct dlog_error *error)
{
    const struct archive_index_options *options = indexer->options;
    if (!archive_store_open(&indexer->store, options->database_path, options->wait_notices, error))
        return false;
    indexer->start_ns = dlog_read_clock_ns(CLOCK_MONOTONIC);
    bool ok = run_workers(indexer, error);
    if (ok) {
        archive_store_lock(&indexer->store);
        indexer->stats->missing_job_count =
            archive_store_update_missing_jobs(&indexer->store, &indexer->walker, root, options->prune);
        commit_transaction(indexer);
        archive_store_unlock(&indexer->store);
    }
    return archive_store_close(&indexer->store) && ok;
}

bool archive_index_logs(const struct archive_index_options *options, struct archive_index_stats *stats,
                        struct dlog_error *error)
{
    char root[PATH_MAX];
    struct stat root_status;
    struct indexer indexer = {
        .options = options, .stats = stats, .large_log_mutex = PTHREAD_MUTEX_INITIALIZER};
    *stats = (struct archive_index_stats){0};
    if (!realpath(options->root, root) || stat(root, &root_status) != 0 ||
        !archive_open_tree_walker(&indexer.walker, root, options->warnings))
        return dlog_set_error(error, "%s: %m", options->root);
    indexer.root_owner = root_status.st_uid;
    archive_init_user_names(&indexer.user_names);
    bool ok = index_tree(&indexer, root, error);
    stats->ignored_file_count = indexer.walker.ignored_file_count;
    stats->listing_failed = indexer.walker.listing_failed;
    archive_free_user_names(&indexer.user_names);
    archive_close_tree_walker(&indexer.walker);
    return ok;
}
