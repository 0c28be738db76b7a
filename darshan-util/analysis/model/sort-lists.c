#include "darshan-util/analysis/model/sort-lists.h"
#include "darshan-log/base/macros.h"

#include <stdlib.h>
#include <string.h>

static int compare_files(const void *left, const void *right)
{
    const struct analysis_file *a = *(struct analysis_file *const *)left,
                               *b = *(struct analysis_file *const *)right;
    return DLOG_COMPARE(b->seconds, a->seconds) ?: DLOG_COMPARE(sum_read_write(b->bytes), sum_read_write(a->bytes)) ?: strcmp(a->name, b->name);
}

static int compare_path_groups(const void *left, const void *right)
{
    const struct analysis_path_group *a = *(struct analysis_path_group *const *)left,
                                     *b = *(struct analysis_path_group *const *)right;
    return DLOG_COMPARE(b->seconds, a->seconds) ?: strcmp(a->path, b->path);
}

static int compare_processes(const void *left, const void *right)
{
    const dlog_word *a = (*(struct analysis_process *const *)left)->record;
    const dlog_word *b = (*(struct analysis_process *const *)right)->record;
    return DLOG_COMPARE(b[PROCESS_F_IO_TIME].f, a[PROCESS_F_IO_TIME].f)
               ?: DLOG_COMPARE(a[PROCESS_F_START_TIMESTAMP].f, b[PROCESS_F_START_TIMESTAMP].f);
}

/* Returns an array of the `*count` objects in `map`, sorted unless `compare` is null. */
static void *list_objects(struct analysis_context *context, const struct object_map *map, size_t *count,
                          int (*compare)(const void *, const void *))
{
    *count = object_map_get_count(map);
    void **objects = context_allocate(context, *count * sizeof *objects);
    for (size_t i = 0; i < *count; i++)
        objects[i] = object_map_get(map, i);
    if (compare)
        qsort(objects, *count, sizeof *objects, compare);
    return objects;
}

void build_sorted_lists(struct analysis_context *context)
{
    struct analysis *analysis = context->analysis;
    analysis->files = list_objects(context, &context->files, &analysis->file_count, compare_files);
    analysis->directories =
        list_objects(context, &context->directories, &analysis->directory_count, compare_path_groups);
    analysis->file_systems =
        list_objects(context, &context->file_systems, &analysis->file_system_count, compare_path_groups);
    analysis->ranks = list_objects(context, &context->ranks, &analysis->rank_count, NULL);
    if (analysis->process_count)
        qsort(analysis->processes, analysis->process_count, sizeof(void *), compare_processes);
}
