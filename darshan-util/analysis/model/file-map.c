#include "darshan-util/analysis/model/file-map.h"
#include "darshan-log/base/hash.h"

#include <string.h>

/* Compares record ids, because an anonymized log keeps the ids of the standard streams but not their names.
 */
static bool is_standard_stream(uint64_t id)
{
    return id == 14734109647742566553U /* <STDIN> */ || id == 15920181672442173319U /* <STDOUT> */ ||
           id == 7238257241479193519U /* <STDERR> */;
}

static struct analysis_file *find_or_create_named_file(struct analysis_context *context, uint64_t id,
                                                       const char *name, size_t length)
{
    static const char aggregate_suffix[] = "<other files>";
    bool is_new;
    struct analysis_file *file = context_find_or_insert(context, &context->files, id, sizeof *file, &is_new);
    if (!is_new)
        return file;
    file->name = length ? context_copy_string(context, name, length)
                        : context_format(context, "(record %ju)", (uintmax_t)id);
    size_t suffix_length = strlen(aggregate_suffix);
    if (length >= suffix_length && strcmp(file->name + length - suffix_length, aggregate_suffix) == 0)
        file->kind = ANALYSIS_AGGREGATE;
    else if (is_standard_stream(id))
        file->kind = ANALYSIS_STREAM;
    return file;
}

struct analysis_file *find_or_create_file(struct analysis_context *context, uint64_t id)
{
    struct analysis_file *file = object_map_find(&context->files, id);
    if (file)
        return file;
    const char *name = context_get_name(context, id);
    return find_or_create_named_file(context, id, name, strlen(name));
}

struct analysis_file *find_or_create_dataset_file(struct analysis_context *context, uint64_t dataset_id,
                                                  uint64_t file_id)
{
    if (object_map_find(&context->files, file_id) || *context_get_name(context, file_id))
        return find_or_create_file(context, file_id);
    /* The log has no name for the file, so take it from the dataset's name, which is FILE:DATASET. */
    const char *name = context_get_name(context, dataset_id);
    size_t length = strcspn(name, ":");
    return find_or_create_named_file(context, file_id ? file_id : dlog_hash_bytes(name, length), name,
                                     length);
}

struct analysis_dataset *find_or_create_dataset(struct analysis_context *context, struct analysis_file *file,
                                                uint64_t dataset_id)
{
    bool is_new;
    struct analysis_dataset *dataset =
        context_find_or_insert(context, &context->datasets, dataset_id, sizeof *dataset, &is_new);
    if (is_new) {
        const char *name = context_get_name(context, dataset_id);
        size_t prefix_length = strlen(file->name);
        if (strncmp(name, file->name, prefix_length) == 0 && name[prefix_length] == ':')
            name += prefix_length + 1;
        *dataset =
            (struct analysis_dataset){file->datasets, context_copy_string(context, name, strlen(name))};
        file->datasets = dataset;
    }
    return dataset;
}
