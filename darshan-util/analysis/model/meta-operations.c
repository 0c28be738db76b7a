#include "darshan-util/analysis/model/meta-operations.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/analysis/model/file-map.h"

const char *get_meta_operation_name(int index)
{
    static const char *const names[] = {
        "unlink",      "mkdir",         "rmdir",           "opendir",     "readdir", "other_stat", "rename",
        "truncate",    "fallocate",     "access",          "link",        "lock",    "attribute",  "sync",
        "failed_open", "failed_lookup", "failed_transfer", "failed_other"};
    _Static_assert(DLOG_ARRAY_LENGTH(names) == ANALYSIS_META_OPERATIONS,
                   "every row of META_OPERATIONS needs a name");
    return names[index];
}

static void add_to_meta_stats(struct analysis_meta_stats *stats, const dlog_word *words)
{
    for (int i = 0; i < ANALYSIS_META_OPERATIONS; i++) {
        add_saturating(&stats->calls[i], words[META_UNLINK_CALLS + i].i);
        stats->rank_seconds[i] += sanitize_seconds(words[META_F_UNLINK_TIME + i].f);
    }
    add_saturating(&stats->bytes_mapped, words[META_BYTES_MAPPED].i);
}

void add_meta_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words)
{
    (void)region;
    struct analysis_file *file = find_or_create_file(context, words[DLOG_ID].u);
    if (!file->meta)
        file->meta = context_allocate(context, sizeof *file->meta);
    add_to_meta_stats(file->meta, words);
    add_to_meta_stats(&context->analysis->meta, words);
}
