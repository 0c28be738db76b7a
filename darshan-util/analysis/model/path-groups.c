#include "darshan-util/analysis/model/path-groups.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/analysis/model/wall-time.h"

#include <string.h>

/* On these file systems every request crosses a network, so the rules assume a higher cost per request. */
static bool is_network_file_system(const char *type)
{
    static const char *const prefixes[] = {"lustre", "gpfs", "nfs",  "beegfs", "panfs", "pvfs", "orangefs",
                                           "ceph",   "dvs",  "weka", "cifs",   "smb",   "fuse"};
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(prefixes); i++)
        if (strncmp(type, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static struct analysis_path_group *find_or_create_file_system(struct analysis_context *context,
                                                              const char *directory_path)
{
    const struct dlog_mount *mount = dlog_reader_mount(context->reader, directory_path);
    bool is_new;
    struct analysis_path_group *file_system = context_find_or_insert(
        context, &context->file_systems, (uintptr_t)mount, sizeof *file_system, &is_new);
    if (is_new) {
        file_system->path =
            mount ? context_copy_string(context, mount->path, mount->path_length) : "(unknown)";
        file_system->type = mount ? context_copy_string(context, mount->type, strlen(mount->type)) : "";
        file_system->is_network = is_network_file_system(file_system->type);
    }
    return file_system;
}

/* The record of a directory belongs to the group of that directory, not to that of its parent. */
static struct analysis_path_group *find_or_create_directory(struct analysis_context *context,
                                                            const struct analysis_file *file)
{
    const char *slash = strrchr(file->name, '/'), *path = slash ? file->name : "(no directory)";
    size_t length =
        !slash || file->kind == ANALYSIS_DIRECTORY ? strlen(path) : (size_t)max_int64(1, slash - path);
    bool is_new;
    struct analysis_path_group *directory = context_find_or_insert(
        context, &context->directories, dlog_hash_bytes(path, length), sizeof *directory, &is_new);
    if (is_new) {
        directory->path = context_copy_string(context, path, length);
        directory->file_system = find_or_create_file_system(context, directory->path);
        directory->next_directory = directory->file_system->next_directory;
        directory->file_system->next_directory = directory;
    }
    return directory;
}

static void add_file_to_totals(struct analysis_path_group *group, const struct analysis_file *file)
{
    group->file_count += file->kind == ANALYSIS_FILE;
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        group->files_with_data[direction] += file->kind == ANALYSIS_FILE && file->bytes[direction] > 0;
        add_saturating(&group->bytes[direction], file->bytes[direction]);
    }
}

static void add_directory_time(struct analysis_context *context, struct wall_time_accumulator *wall_time,
                               const struct analysis_path_group *directory)
{
    for (const struct analysis_file *file = directory->first_file; file; file = file->next_in_directory)
        for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next)
            wall_time_add(context, wall_time, stats, TOTAL_TIME, stats->outermost_rank_seconds);
}

void build_path_groups(struct analysis_context *context)
{
    struct wall_time_accumulator wall_time = {0};
    for (size_t i = 0; i < object_map_get_count(&context->files); i++) {
        struct analysis_file *file = object_map_get(&context->files, i);
        if (file->kind == ANALYSIS_STREAM || file->kind == ANALYSIS_OBJECT)
            continue;
        struct analysis_path_group *directory = find_or_create_directory(context, file);
        file->file_system = directory->file_system;
        file->next_in_directory = directory->first_file;
        directory->first_file = file;
        add_file_to_totals(directory, file);
        add_file_to_totals(file->file_system, file);
    }
    for (size_t i = 0; i < object_map_get_count(&context->directories); i++) {
        struct analysis_path_group *directory = object_map_get(&context->directories, i);
        add_directory_time(context, &wall_time, directory);
        directory->seconds = wall_time_finish(context, &wall_time);
    }
    for (size_t i = 0; i < object_map_get_count(&context->file_systems); i++) {
        struct analysis_path_group *file_system = object_map_get(&context->file_systems, i);
        for (const struct analysis_path_group *directory = file_system->next_directory; directory;
             directory = directory->next_directory)
            add_directory_time(context, &wall_time, directory);
        file_system->seconds = wall_time_finish(context, &wall_time);
    }
}
