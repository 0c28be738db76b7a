#include "darshan-util/analysis/model/file-totals.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/analysis/model/layer-classes.h"

/* The log does not store file types. A directory has no opens, stats or transfers, and has calls that the
 * runtime records for directories. */
static bool is_directory(const struct analysis_file *file)
{
    static const int directory_operations[] = {
        META_INDEX(MKDIR),      META_INDEX(RMDIR),       META_INDEX(OPENDIR),       META_INDEX(READDIR),
        META_INDEX(OTHER_STAT), META_INDEX(FAILED_OPEN), META_INDEX(FAILED_LOOKUP), META_INDEX(FAILED_OTHER)};
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next)
        if (sum_read_write(stats->transfers) || stats->opens || stats->stat_calls)
            return false;
    for (size_t i = 0; file->meta && i < DLOG_ARRAY_LENGTH(directory_operations); i++)
        if (file->meta->calls[directory_operations[i]])
            return true;
    return false;
}

/* Returns the bytes of the layers below the libraries, or those of the lowest library if lower records may be
 * missing. In a job that uses DFS they are not missing, but are counted under the ids of DFS. */
static int64_t compute_file_bytes(const struct analysis *analysis, const struct analysis_file *file,
                                  int direction)
{
    int64_t storage_bytes = 0, library_bytes = 0;
    bool has_storage_layer = false;
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next) {
        if (is_library_layer(stats->layer)) {
            library_bytes = stats->bytes[direction];
        } else {
            has_storage_layer = true;
            add_saturating(&storage_bytes, stats->bytes[direction]);
        }
    }
    bool may_lack_records =
        has_storage_layer ? analysis->layers[DLOG_IO_POSIX].partial : !analysis->layers[DLOG_IO_DFS].present;
    return may_lack_records ? max_int64(storage_bytes, library_bytes) : storage_bytes;
}

static void finalize_file(struct analysis_context *context, struct analysis_file *file)
{
    struct analysis *analysis = context->analysis;
    if (file->kind == ANALYSIS_FILE && is_directory(file))
        file->kind = ANALYSIS_DIRECTORY;
    if (analysis->layers[DLOG_IO_DFS].present && file->layer_stats &&
        file->layer_stats->layer == DLOG_IO_DAOS)
        file->kind = ANALYSIS_OBJECT;
    for (struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next) {
        double rank_seconds = analysis_get_inclusive_seconds(stats);
        stats->slowest.seconds = max_double(stats->slowest.seconds, rank_seconds / stats->rank_count);
        if (file->kind == ANALYSIS_STREAM)
            analysis->stream_seconds = max_double(analysis->stream_seconds, stats->slowest.seconds);
        else if (rank_seconds > 0)
            file->seconds += stats->slowest.seconds * stats->outermost_rank_seconds / rank_seconds;
        file->rank_count = max_int64(file->rank_count, stats->rank_count);
    }
    file->seconds =
        min_double(max_double(file->seconds, divide_or_zero(file->rank_seconds, context->concurrency)),
                   analysis->io_seconds);
    int64_t *job_bytes = file->kind == ANALYSIS_STREAM ? analysis->stream_bytes : analysis->bytes;
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        file->bytes[direction] = compute_file_bytes(analysis, file, direction);
        if (file->kind != ANALYSIS_OBJECT)
            add_saturating(&job_bytes[direction], file->bytes[direction]);
    }
    analysis->regular_file_count += file->kind == ANALYSIS_FILE;
}

void compute_file_totals(struct analysis_context *context)
{
    for (size_t i = 0; i < object_map_get_count(&context->files); i++)
        finalize_file(context, object_map_get(&context->files, i));
}
