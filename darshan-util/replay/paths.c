#include "darshan-util/replay/paths.h"

#include "darshan-log/base/hash.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_PATH_LENGTH = 2048,
    MAX_MPI_PATH_LENGTH = 200, /* Open MPI 4 copies the path and a suffix into a buffer of 256 bytes */
    MAX_COMPONENT_LENGTH = NAME_MAX - 8,
    MAX_PATH_DEPTH = 64,
};

/* Replaces `*file`, the parent directory, by the file whose path is the first `length` bytes of `path`. */
static bool find_or_add_child(struct replay_plan *plan, const char *path, size_t length, uint32_t *file)
{
    struct replay_file *child = dlog_hash_map_find_or_insert(&plan->files, dlog_hash_bytes(path, length));
    if (!child)
        return false;
    if (!child->path) {
        child->path = strndup(path, length);
        child->parent = *file;
        replay_get_file(plan, *file)->is_directory = true;
    }
    *file = child - replay_get_file(plan, 0);
    return child->path != NULL;
}

/* MPI interprets the text before a colon as the name of a driver, and the rest as the path. */
static bool needs_escape(unsigned char byte)
{
    return byte < ' ' || byte == 0x7F || byte == '%' || byte == ':';
}

/* Writes `name` to `path` as a relative path, with unsafe bytes and the components "." and ".." encoded as
 * %HH. Returns false if the result would exceed `max_length`, MAX_COMPONENT_LENGTH or MAX_PATH_DEPTH. */
static bool escape_path(char *path, size_t max_length, const char *name)
{
    char *end = stpcpy(path, ".");
    for (int depth = 0; *(name += strspn(name, "/")); depth++) {
        size_t length = strcspn(name, "/");
        bool is_dot_component = length <= 2 && strspn(name, ".") == length;
        char *component = end = stpcpy(end, "/");
        for (; length--; name++) {
            end +=
                sprintf(end, is_dot_component || needs_escape(*name) ? "%%%02X" : "%c", (unsigned char)*name);
            if (end - component > MAX_COMPONENT_LENGTH || (size_t)(end - path) > max_length ||
                depth == MAX_PATH_DEPTH)
                return false;
        }
    }
    return true;
}

bool replay_find_or_add_file(struct replay_plan *plan, const char *name, uint64_t record_id, bool uses_mpiio,
                             uint32_t *file)
{
    char path[MAX_PATH_LENGTH + 8];
    if (!record_id || (name && !strncmp(name, "<STD", 4))) {
        *file = REPLAY_NO_FILE;
        return true;
    }
    if (!name || !*name || !escape_path(path, uses_mpiio ? MAX_MPI_PATH_LENGTH : MAX_PATH_LENGTH, name))
        sprintf(path, "./%%id-%016" PRIx64, record_id);
    *file = REPLAY_ROOT_FILE;
    for (const char *end = path;; end++) {
        end = strchrnul(end, '/');
        if (!find_or_add_child(plan, path, end - path, file))
            return false;
        if (!*end)
            return true;
    }
}

bool replay_resolve_path_conflicts(struct replay_plan *plan)
{
    for (size_t i = 0; i < plan->files.count; i++) {
        struct replay_file *file = replay_get_file(plan, i);
        char *path;
        if (!file->is_directory || !file->has_data)
            continue;
        if (asprintf(&path, "%s%%file", file->path) < 0)
            return false;
        free(file->path);
        file->path = path;
        file->is_directory = false;
    }
    return true;
}
