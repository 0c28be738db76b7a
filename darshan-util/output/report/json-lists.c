#include "darshan-util/output/report/json-lists.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/analysis/model/meta-operations.h"
#include "darshan-util/analysis/model/signal-names.h"
#include "darshan-util/output/report/json-values.h"
#include "darshan-util/support/top-n.h"

#include <string.h>

/* Upper bounds of the encoded size of an entry, in bytes, excluding its strings. */
enum {
    FILE_ENTRY_SIZE = 200,
    LAYER_ENTRY_SIZE = 420,
    META_ENTRY_SIZE = 120,
    DATASET_ENTRY_SIZE = 200,
    PATH_GROUP_ENTRY_SIZE = 200,
    PROCESS_ENTRY_SIZE = 660,
};

enum { MAX_LISTED_DATASETS = 10 };

/* Encodes one element of a list, and adds an upper bound of its encoded size to `*size`. */
typedef json_t *entry_encoder(const void *entry, size_t *size);

/* A byte that needs escaping in JSON or in HTML counts as \uXXXX. `text` may be null. */
static size_t estimate_string_size(const char *text)
{
    size_t size = 0;
    for (; text && *text; text++)
        size += *text >= ' ' && *text <= '~' && !strchr("<\"\\", *text) ? 1 : 6;
    return size;
}

static json_t *encode_layer_stats(const struct analysis_layer_stats *stats)
{
    json_t *object = set_string(json_object(), "name", dlog_io_layers[stats->layer].name);
    object = set_integer(object, "ranks", stats->rank_count);
    object = set_transfer_counts(set_byte_counts(object, stats->bytes), stats->transfers);
    object = set_integer(object, "opens", stats->opens);
    object = set_integer(object, "common_size", stats->common_size);
    object = set_member(object, "rank_seconds", encode_operation_seconds(stats->rank_seconds));
    object = set_integer(object, "slowest_rank", stats->slowest.rank);
    object = set_real(object, "slowest_seconds", stats->slowest.seconds);
    if (stats->last_transfer_time > 0) {
        object = set_real(object, "first_transfer", stats->first_transfer_time);
        object = set_real(object, "last_transfer", stats->last_transfer_time);
    }
    return object;
}

/* A file's dataset list is in reverse order of the log. On a tie the inserted dataset wins, which restores
 * that order. */
static int compare_datasets(const void *inserted, const void *existing)
{
    const struct analysis_dataset *a = *(const struct analysis_dataset *const *)inserted,
                                  *b = *(const struct analysis_dataset *const *)existing;
    return a->rank_seconds >= b->rank_seconds ? 1 : -1;
}

static json_t *set_dataset_members(json_t *object, const struct analysis_file *file, size_t *size)
{
    const struct analysis_dataset *top[MAX_LISTED_DATASETS];
    size_t top_count = 0, total_count = 0;
    for (const struct analysis_dataset *dataset = file->datasets; dataset;
         dataset = dataset->next, total_count++)
        top_count = dlog_top_n_insert(top, top_count, MAX_LISTED_DATASETS, &dataset, sizeof(void *),
                                      compare_datasets);
    json_t *array = json_array();
    for (size_t i = 0; i < top_count; i++) {
        json_t *entry = set_string(json_object(), "name", top[i]->name);
        entry = set_transfer_counts(set_byte_counts(entry, top[i]->bytes), top[i]->transfers);
        array = append_element(array, set_real(entry, "rank_seconds", top[i]->rank_seconds));
        *size += DATASET_ENTRY_SIZE + estimate_string_size(top[i]->name);
    }
    return set_integer(set_member(object, "datasets", array), "dataset_count", total_count);
}

static json_t *encode_meta_calls(const struct analysis_meta_stats *meta)
{
    json_t *object = json_object();
    for (int i = 0; i < ANALYSIS_META_OPERATIONS; i++)
        if (meta->calls[i])
            object = set_integer(object, get_meta_operation_name(i), meta->calls[i]);
    return object;
}

static json_t *encode_file(const void *entry, size_t *size)
{
    static const char *const kind_names[] = {[ANALYSIS_FILE] = "file",
                                             [ANALYSIS_DIRECTORY] = "directory",
                                             [ANALYSIS_AGGREGATE] = "folded",
                                             [ANALYSIS_OBJECT] = "object",
                                             [ANALYSIS_STREAM] = "stream"};
    const struct analysis_file *file = entry;
    const char *hints = file->attribution ? file->attribution->hints : NULL;
    const char *mount_point = file->file_system ? file->file_system->path : NULL;
    *size += FILE_ENTRY_SIZE + estimate_string_size(file->name) + estimate_string_size(hints) +
             estimate_string_size(mount_point);
    json_t *object = set_string(json_object(), "name", file->name);
    object = set_string(object, "kind", kind_names[file->kind]);
    object = set_byte_counts(set_real(object, "seconds", file->seconds), file->bytes);
    object = set_integer(object, "ranks", file->rank_count);
    object = set_string(object, "file_system", mount_point);
    if (file->stripe_count)
        object =
            set_integer(set_integer(object, "stripes", file->stripe_count), "stripe_size", file->stripe_size);
    if (file->datasets)
        object = set_dataset_members(object, file, size);
    if (hints)
        object = set_string(object, "hints", hints);
    if (file->meta) {
        object = set_member(object, "metadata_calls", encode_meta_calls(file->meta));
        *size += META_ENTRY_SIZE;
    }
    json_t *layers = json_array();
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next) {
        layers = append_element(layers, encode_layer_stats(stats));
        *size += LAYER_ENTRY_SIZE;
    }
    return set_member(object, "layers", layers);
}

static json_t *encode_path_group(const void *entry, size_t *size)
{
    const struct analysis_path_group *group = entry;
    *size += PATH_GROUP_ENTRY_SIZE + estimate_string_size(group->path);
    json_t *object = set_string(json_object(), "path", group->path);
    if (group->type)
        object = set_string(object, "type", group->type);
    object = set_byte_counts(set_real(object, "seconds", group->seconds), group->bytes);
    object = set_integer(object, "files", group->file_count);
    object = set_integer(object, "files_read", group->files_with_data[DLOG_READ]);
    return set_integer(object, "files_written", group->files_with_data[DLOG_WRITE]);
}

static json_t *encode_termination(const dlog_word *record)
{
    static const char *const names[] = {
        [DLOG_VANISHED] = "unseen",        [DLOG_EXITED] = "exit",      [DLOG_EXECUTED] = "exec",
        [DLOG_FINALIZED] = "MPI_Finalize", [DLOG_SIGNALLED] = "signal", [DLOG_RUNNING] = "still running",
        [DLOG_ABORTED] = "MPI_Abort",      [DLOG_SANDBOXED] = "sandbox"};
    uint64_t termination =
        record[PROCESS_ENDING].u < DLOG_ARRAY_LENGTH(names) ? record[PROCESS_ENDING].u : DLOG_VANISHED;
    bool has_status =
        termination == DLOG_EXITED || termination == DLOG_SIGNALLED || termination == DLOG_ABORTED;
    return has_status ? json_sprintf("%s %jd", names[termination], (intmax_t)record[PROCESS_STATUS].i)
                      : json_string(names[termination]);
}

static json_t *encode_process(const void *entry, size_t *size)
{
    static const char *const keys[PROCESS_WORDS] = {
        [DLOG_RANK] = "rank",
        [PROCESS_PID] = "pid",
        [PROCESS_PARENT_PID] = "parent_pid",
        [PROCESS_BYTES_READ] = "bytes_read",
        [PROCESS_BYTES_WRITTEN] = "bytes_written",
        [PROCESS_KERNEL_BYTES_READ] = "kernel_bytes_read",
        [PROCESS_KERNEL_BYTES_WRITTEN] = "kernel_bytes_written",
        [PROCESS_STORAGE_BYTES_READ] = "storage_bytes_read",
        [PROCESS_STORAGE_BYTES_WRITTEN] = "storage_bytes_written",
        [PROCESS_PEAK_MEMORY] = "peak_memory",
        [PROCESS_MAJOR_FAULTS] = "major_faults",
        [PROCESS_CYCLES] = "cycles",
        [PROCESS_INSTRUCTIONS] = "instructions",
        [PROCESS_CACHE_MISSES] = "cache_misses",
        [PROCESS_F_START_TIMESTAMP] = "start",
        [PROCESS_F_END_TIMESTAMP] = "end",
        [PROCESS_F_IO_TIME] = "seconds",
        [PROCESS_F_USER_TIME] = "user_seconds",
        [PROCESS_F_SYSTEM_TIME] = "system_seconds",
    };
    const struct analysis_process *process = entry;
    *size +=
        PROCESS_ENTRY_SIZE + estimate_string_size(process->command) + estimate_string_size(process->host);
    json_t *object = set_string(json_object(), "command", process->command);
    object = set_string(object, "host", process->host);
    for (int index = 0; index < PROCESS_WORDS; index++) {
        if (!keys[index])
            continue;
        /* A negative value means "not measured". Testing the integer works for doubles too, which have the
         * same sign bit. */
        dlog_word value = process->record[index];
        object = set_member(object, keys[index],
                            value.i < 0                          ? json_null()
                            : index >= PROCESS_F_START_TIMESTAMP ? json_real(value.f)
                                                                 : json_integer(value.i));
    }
    if (process->record[PROCESS_ENDING].i == DLOG_SIGNALLED)
        object = set_string(object, "signal_name", get_signal_name(process->record[PROCESS_STATUS].i));
    return set_member(object, "ending", encode_termination(process->record));
}

json_t *set_list_members(json_t *document, const struct report *report, size_t size_budget)
{
    const struct analysis *analysis = report->analysis;
    const struct {
        const char *key;
        void *const *entries;
        size_t count;
        entry_encoder *encode_entry;
        size_t budget_divisor; /* the list may use the remaining budget divided by this */
    } lists[] = {
        {"file_systems", (void *const *)analysis->file_systems, analysis->file_system_count,
         encode_path_group, 4},
        {"directories", (void *const *)analysis->directories, analysis->directory_count, encode_path_group,
         10},
        {"processes", (void *const *)analysis->processes, analysis->process_count, encode_process, 4},
        {"files", (void *const *)analysis->files, analysis->file_count, encode_file, 1},
    };
    json_t *omitted_counts = json_object();
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(lists); i++) {
        json_t *array = json_array();
        size_t size = 0, count = 0, max_size = size_budget / lists[i].budget_divisor;
        while (count < lists[i].count &&
               (report->max_list_length ? count < report->max_list_length : size < max_size))
            array = append_element(array, lists[i].encode_entry(lists[i].entries[count++], &size));
        size_budget -= MIN(size, size_budget);
        document = set_member(document, lists[i].key, array);
        omitted_counts = set_integer(omitted_counts, lists[i].key, lists[i].count - count);
    }
    return set_member(document, "omitted", omitted_counts);
}
