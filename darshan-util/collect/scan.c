#include "darshan-util/collect/scan.h"

#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/io-worker.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/config/identity.h"
#include "darshan-log/state-file/compact.h"
#include "darshan-log/state-file/disk-layout.h"
#include "darshan-log/state-file/parts.h"
#include "darshan-log/state-file/read.h"
#include "darshan-util/collect/mapping.h"
#include "darshan-util/support/array.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>

enum { REASON_SIZE = 256 };

struct directory_scan {
    struct collect_scan *scan;
    const char *directory;
    char name_prefix[24]; /* selects one job's files; empty for all jobs */
};

/* Tests whether a command line runs a launcher on a program. A launcher with no argument or with one option,
 * such as --version, starts no ranks. */
static bool is_launch_command(const char *command)
{
    char program[PATH_MAX];
    const char *arguments = command + strcspn(command, " ");
    snprintf(program, sizeof program, "%.*s", (int)(arguments - command), command);
    return dlog_is_launcher(basename(program)) && strcmp(basename(program), "darshan") != 0 && *arguments &&
           (arguments[1] != '-' || strchr(arguments + 1, ' '));
}

/* Returns an allocated string, or NULL. */
static char *make_log_path(const char *recorded_path, const char *output_directory)
{
    char *path;
    if (!output_directory)
        return strdup(recorded_path);
    return asprintf(&path, "%s/%s", output_directory, basename(recorded_path)) < 0 ? NULL : path;
}

static void append_file(struct collect_scan *scan, const char *path, struct collect_mapping mapping,
                        bool is_part)
{
    struct dlog_state_file_view view = mapping.view;
    struct collect_file file = {
        .path = strdup(path),
        .log_path = make_log_path(dlog_state_file_get_string(view, view.header->log_path),
                                  scan->options->output_directory),
        .member_offset = (const char *)view.header - mapping.file.data,
        .member_size = is_part ? view.size : 0,
        .header = *view.header,
        .is_live = mapping.is_live && !is_part,
        .has_records = dlog_state_file_has_records(view),
        .is_launcher = is_launch_command(dlog_state_file_get_string(view, view.header->command)),
        .end_ns = dlog_state_file_get_end_ns(view),
    };
    if (!file.path || !file.log_path || !DLOG_ARRAY_APPEND(scan->files, scan->file_count, file)) {
        free(file.path);
        free(file.log_path);
        scan->out_of_memory = true;
    }
}

/* A file whose magic is still zero holds no data. It is not an error; dlog_sweep_state_directory removes it.
 */
static bool is_uninitialized(struct dlog_state_file_view view)
{
    static const char zeros[sizeof view.header->magic];
    return view.size >= sizeof zeros && !memcmp(view.header, zeros, sizeof zeros);
}

static void report_invalid_file(struct collect_scan *scan, const char *path, const char *reason)
{
    dlog_report_message(scan->options->error_handler, "%s: invalid state file header (%s); file not removed",
                        path, reason);
    scan->has_invalid_file = true;
}

static struct collect_mapping map_file(struct collect_scan *scan, const char *path)
{
    struct collect_mapping mapping = collect_map_file(path);
    if (mapping.error) {
        dlog_report_message(scan->options->error_handler, "cannot read %s: %s; file not removed", path,
                            strerror(mapping.error));
        scan->has_invalid_file = true;
    }
    return mapping;
}

/* Returns the member of `part` at `offset`. Its size is 0 if it is invalid, for the given `reason`. */
static struct dlog_state_file_view get_member(struct dlog_bytes part, size_t offset, char reason[REASON_SIZE])
{
    struct dlog_state_file_view view = {(const void *)(part.data + offset), part.size - offset};
    if (!dlog_state_file_validate(view, reason, REASON_SIZE))
        return (struct dlog_state_file_view){0};
    size_t size = dlog_get_part_member_size(view.header);
    snprintf(reason, REASON_SIZE, "the member at offset %zu has size %zu, expected 1 to %zu", offset, size,
             view.size);
    return (struct dlog_state_file_view){view.header, size <= view.size ? size : 0};
}

/* A part with an invalid member is not used at all, because it is removed as a whole. */
static void scan_part(const char *name, void *context)
{
    const struct directory_scan *state = context;
    char path[PATH_MAX], reason[REASON_SIZE];
    uint64_t id;
    if (!dlog_parse_part_name(name, &id) || !dlog_format_part_path(path, state->directory, id))
        return;
    struct collect_mapping mapping = map_file(state->scan, path);
    size_t size = mapping.file.data ? mapping.file.size : 0, valid_size = 0;
    while (valid_size < size && (mapping.view = get_member(mapping.file, valid_size, reason)).size)
        valid_size += mapping.view.size;
    if (valid_size < size)
        report_invalid_file(state->scan, path, reason);
    for (size_t offset = 0; valid_size == size && offset < size; offset += mapping.view.size) {
        if (!(mapping.view = get_member(mapping.file, offset, reason)).size)
            break;
        append_file(state->scan, path, mapping, true);
    }
    collect_unmap_state_file(mapping);
}

/* Returns the new entry of `scan->directories`, or NULL if `path` has one already or allocation fails. */
static struct collect_directory *add_directory(struct collect_scan *scan, const char *path)
{
    for (size_t i = 0; i < scan->directory_count; i++)
        if (!strcmp(scan->directories[i].path, path))
            return NULL;
    struct collect_directory directory = {strdup(path), -1};
    if (directory.path && DLOG_ARRAY_APPEND(scan->directories, scan->directory_count, directory))
        return &scan->directories[scan->directory_count - 1];
    free(directory.path);
    scan->out_of_memory = true;
    return NULL;
}

/* `darshan recover --into` must work while the job's own log directory is unresponsive. */
static bool is_directory_responsive(const char *path)
{
    char parent[PATH_MAX];
    struct dlog_io_worker worker;
    dlog_get_parent_directory(parent, path);
    dlog_uses_io_workers = true;
    dlog_io_worker_start(&worker, parent);
    bool is_responsive =
        DLOG_IO_CALL(&worker, SYS_faccessat, AT_FDCWD, path, F_OK) == 0 || errno != ETIMEDOUT;
    dlog_io_worker_stop(&worker);
    dlog_uses_io_workers = false;
    return is_responsive;
}

/* When the epilogues of all hosts run at once, only the one that locks the directory reads the parts. A
 * supervisor reads them in any case, because its own node's part can be newer than another one's scan. */
static void scan_parts_directory(struct collect_scan *scan, const char *path)
{
    struct collect_directory *directory = add_directory(scan, path);
    if (directory && scan->options->output_directory && !is_directory_responsive(path)) {
        dlog_report_message(scan->options->error_handler,
                            "%s: %s; any parts in that directory are not collected", path,
                            strerror(ETIMEDOUT));
        return;
    }
    if (!directory || (directory->lock_fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
        return;
    if (scan->options->job_token || flock(directory->lock_fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        dlog_list_directory(path, scan_part, &(struct directory_scan){scan, path});
}

static void scan_file(struct collect_scan *scan, const char *path, struct collect_mapping mapping)
{
    char reason[REASON_SIZE], parts_directory[PATH_MAX];
    const int64_t *own_rank = scan->options->own_rank;
    const struct dlog_state_file *header = mapping.view.header;
    if (!dlog_state_file_validate(mapping.view, reason, sizeof reason)) {
        if (!mapping.is_live)
            report_invalid_file(scan, path, reason);
        return;
    }
    if (!mapping.is_live || !own_rank || *own_rank == header->identity.rank)
        append_file(scan, path, mapping, false);
    if (!mapping.is_live && header->identity.world_token &&
        dlog_format_parts_directory(parts_directory,
                                    dlog_state_file_get_string(mapping.view, header->log_path),
                                    header->identity.job_token))
        scan_parts_directory(scan, parts_directory);
}

static void scan_directory_entry(const char *name, void *context)
{
    const struct directory_scan *state = context;
    const char *suffix = strrchr(name, '.');
    char path[PATH_MAX];
    uint64_t job_token, selected_token = state->scan->options->job_token;
    if (snprintf(path, sizeof path, "%s/%s", state->directory, name) >= PATH_MAX)
        return;
    if (dlog_parse_parts_directory_name(name, &job_token) && (!selected_token || job_token == selected_token))
        scan_parts_directory(state->scan, path);
    if (!suffix || strcmp(suffix, DLOG_STATE_FILE_SUFFIX) != 0 ||
        strncmp(name, state->name_prefix, strlen(state->name_prefix)) != 0)
        return;
    struct collect_mapping mapping = map_file(state->scan, path);
    if (mapping.view.header && !is_uninitialized(mapping.view))
        scan_file(state->scan, path, mapping);
    collect_unmap_state_file(mapping);
}

void collect_scan_directory(struct collect_scan *scan, const char *directory)
{
    struct directory_scan state = {scan, directory};
    struct collect_directory *entry = add_directory(scan, directory);
    if (!entry)
        return;
    entry->lock_fd = dlog_lock_state_directory(directory);
    if (scan->options->job_token)
        snprintf(state.name_prefix, sizeof state.name_prefix, "%016" PRIx64 "-", scan->options->job_token);
    dlog_list_directory(directory, scan_directory_entry, &state);
}

void collect_free_scan(struct collect_scan *scan)
{
    for (size_t i = 0; i < scan->file_count; i++) {
        free(scan->files[i].path);
        free(scan->files[i].log_path);
    }
    for (size_t i = 0; i < scan->directory_count; i++) {
        free(scan->directories[i].path);
        if (scan->directories[i].lock_fd >= 0)
            close(scan->directories[i].lock_fd);
    }
    free(scan->directories);
    free(scan->files);
}
