#include "darshan-runtime/modules/hdf5/object-paths.h"
#include "darshan-runtime/modules/hdf5/thread-state.h"
#include "darshan-runtime/store/handle-map.h"

enum { GROUP_PATH_SIZE = 512 };

static struct drt_handle_map opaque_group_paths;

/* A NUL-terminated text in a buffer of PATH_MAX bytes. */
struct path {
    char *text;
    size_t length;
};

static void append_text(struct path *path, const char *text)
{
    size_t length = strnlen(text, PATH_MAX - 1 - path->length);
    memcpy(path->text + path->length, text, length);
    path->length += length;
    path->text[path->length] = '\0';
}

/* Appends `prefix`, the decimal `number` and ">". */
static void append_label(struct path *path, const char *prefix, uint64_t number)
{
    char buffer[24] = {[22] = '>'}, *digits = buffer + 22;
    do
        *--digits = (char)('0' + number % 10);
    while (number /= 10);
    append_text(path, prefix);
    append_text(path, digits);
}

/* Removes "." components, repeated slashes and a trailing slash. HDF5 keeps a path as the application wrote
 * it. */
static const char *normalize_path(char *path)
{
    char *output = path;
    for (const char *input = path; *input; input++)
        if (input[0] == '/' && input[1] == '.' && (input[2] == '/' || !input[2]))
            input++;
        else if (input[0] != '/' || (input[1] && input[1] != '/'))
            *output++ = *input;
    *output = '\0';
    return path;
}

static char *find_group_path(const struct drt_h5_library *library, h5_id id)
{
    return drt_handle_map_find(&opaque_group_paths, id ^ library->id_salt);
}

static void append_opaque_path(struct path *path, const struct drt_h5_library *library,
                               struct drt_h5_link link)
{
    if (!link.name) {
        append_text(path, H5_UNNAMED_PATH);
        return;
    }
    if (*link.name != '/' && h5_get_id_type(link.location_id) != H5_ID_FILE)
        append_text(path, find_group_path(library, link.location_id) ?: H5_UNNAMED_PATH);
    append_text(path, "/");
    append_text(path, link.name);
}

/* HDF5 stores no path for an object that was opened by address or reference, or relative to such an object.
 */
static void append_address_path(struct path *path, const struct drt_h5_inspection *inspection,
                                const struct drt_h5_object_info *object, struct drt_h5_link link)
{
    struct drt_h5_object_info location = drt_h5_inspect_object(inspection, link.name ? link.location_id : 0);
    bool is_relative =
        link.name && *link.name != '/' && location.file_name == object->file_name && !location.path;
    append_label(path, "<object ", is_relative ? location.address : object->address);
    if (is_relative) {
        append_text(path, "/");
        append_text(path, link.name);
    }
}

const char *drt_h5_build_path(const struct drt_h5_inspection *inspection,
                              const struct drt_h5_object_info *object, struct drt_h5_link link)
{
    struct drt_h5_thread_state *state = drt_h5_get_thread_state(inspection->thread);
    if (!state)
        return H5_UNNAMED_PATH;
    struct path path = {state->path};
    if (object->path)
        append_text(&path, object->path);
    else if (object->file_name)
        append_address_path(&path, inspection, object, link);
    else
        append_opaque_path(&path, inspection->library, link);
    return normalize_path(path.text);
}

const char *drt_h5_build_anonymous_path(const struct drt_h5_inspection *inspection, h5_id id)
{
    struct drt_h5_thread_state *state = drt_h5_get_thread_state(inspection->thread);
    if (!state)
        return H5_UNNAMED_PATH;
    append_label(&(struct path){state->path}, "<unnamed ", (id ^ inspection->library->id_salt) << 8 >> 8);
    return state->path;
}

void drt_h5_store_group_path(const struct drt_h5_inspection *inspection, h5_id id, struct drt_h5_link link)
{
    const char *path = drt_h5_build_path(inspection, &(struct drt_h5_object_info){0}, link);
    size_t size = strlen(path) + 1;
    char *copy = size > GROUP_PATH_SIZE
                     ? NULL
                     : drt_handle_map_add(&opaque_group_paths, inspection->thread->process,
                                          id ^ inspection->library->id_salt, GROUP_PATH_SIZE);
    if (copy)
        memcpy(copy, path, size);
}

void drt_h5_remove_group_path(const struct drt_h5_library *library, h5_id id)
{
    char *path = find_group_path(library, id);
    if (path)
        drt_handle_map_remove(path);
}
