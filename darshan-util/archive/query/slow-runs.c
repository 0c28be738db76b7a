#include "darshan-util/archive/query/slow-runs.h"

#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/support/arithmetic.h"

/* A run is slow if it takes SLOWDOWN_FACTOR times the baseline, and at least MIN_EXCESS_SECONDS longer. The
 * baseline is the median of the last HISTORY_SIZE runs, and needs at least MIN_HISTORY_SIZE of them. */
enum { HISTORY_SIZE = 9, MIN_HISTORY_SIZE = 5, SLOWDOWN_FACTOR = 2, MIN_EXCESS_SECONDS = 1 };

/* The arguments of the SQL function. */
enum { USER, PROGRAM, NPROCS, RUN_SECONDS, BYTES, IO_SECONDS, ARGUMENT_COUNT };

struct run_history {
    uint64_t key, run_count;
    double run_seconds[HISTORY_SIZE], io_seconds[HISTORY_SIZE], bytes[HISTORY_SIZE]; /* ring buffers */
};

/* For an even `count`, returns the larger of the two middle values. */
static double find_median(const double *values, int count)
{
    for (int i = 0;; i++) {
        int less_count = 0, less_or_equal_count = 0;
        for (int j = 0; j < count; j++) {
            less_count += values[j] < values[i];
            less_or_equal_count += values[j] <= values[i];
        }
        if (i == count - 1 || (less_count <= count / 2 && less_or_equal_count > count / 2))
            return values[i];
    }
}

/* Returns -1 unless the run is slow. If it transferred more bytes than the median run, the I/O time in the
 * baseline is scaled up in proportion. */
static double compute_baseline_if_slow(const struct run_history *history, double run_seconds, double bytes)
{
    /* Counting rejects most runs before any median is computed. */
    int count = (int)MIN(history->run_count, HISTORY_SIZE), much_faster_count = 0;
    for (int i = 0; i < count; i++)
        much_faster_count += SLOWDOWN_FACTOR * history->run_seconds[i] <= run_seconds;
    if (count < MIN_HISTORY_SIZE || much_faster_count <= count / 2)
        return -1;
    double extra_bytes_fraction = divide_or_zero(bytes, find_median(history->bytes, count)) - 1;
    double baseline = find_median(history->run_seconds, count) +
                      MAX(extra_bytes_fraction, 0) * find_median(history->io_seconds, count);
    return run_seconds >= MAX(SLOWDOWN_FACTOR * baseline, baseline + MIN_EXCESS_SECONDS) ? baseline : -1;
}

static uint64_t hash_text_value(sqlite3_value *value)
{
    const void *text = sqlite3_value_blob(value) ?: "";
    return dlog_hash_bytes(text, sqlite3_value_bytes(value));
}

static void evaluate_run(sqlite3_context *context, int argument_count, sqlite3_value **arguments)
{
    (void)argument_count;
    uint64_t key = (hash_text_value(arguments[USER]) * 31 + hash_text_value(arguments[PROGRAM])) * 31 +
                   sqlite3_value_int64(arguments[NPROCS]);
    struct run_history *history = dlog_hash_map_find_or_insert(sqlite3_user_data(context), key);
    if (!history) {
        sqlite3_result_error_nomem(context);
        return;
    }
    double run_seconds = sqlite3_value_double(arguments[RUN_SECONDS]),
           bytes = sqlite3_value_double(arguments[BYTES]);
    double baseline = compute_baseline_if_slow(history, run_seconds, bytes);
    if (baseline >= 0)
        sqlite3_result_double(context, baseline);
    size_t slot = history->run_count++ % HISTORY_SIZE;
    history->run_seconds[slot] = run_seconds;
    history->io_seconds[slot] = sqlite3_value_double(arguments[IO_SECONDS]);
    history->bytes[slot] = bytes;
}

static void destroy_histories(void *histories)
{
    dlog_hash_map_free(histories);
    free(histories);
}

bool archive_define_baseline_function(sqlite3 *db)
{
    struct dlog_hash_map *histories = malloc(sizeof *histories);
    if (!histories)
        return false;
    *histories = DLOG_HEAP_HASH_MAP(sizeof(struct run_history));
    return sqlite3_create_function_v2(db, "baseline_if_slow", ARGUMENT_COUNT, SQLITE_UTF8, histories,
                                      evaluate_run, NULL, NULL, destroy_histories) == SQLITE_OK;
}
