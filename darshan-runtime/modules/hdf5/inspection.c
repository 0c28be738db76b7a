#include "darshan-runtime/modules/hdf5/inspection.h"

/* The inspection's `thread` is not set. */
static struct drt_h5_inspection lock_library(struct drt_h5_library *library)
{
    const struct drt_h5_symbols *symbols = &library->symbols;
    struct drt_h5_inspection inspection = {library, .is_inspectable = library->is_inspectable};
    unsigned callback_depth = 0;
    if (inspection.is_inspectable && (symbols->H5TS_api_lock || symbols->H5_g)) {
        int result = symbols->H5TS_api_lock ? symbols->H5TS_api_lock(&callback_depth)
                                            : symbols->H5TS_mutex_lock(symbols->H5_g);
        inspection.holds_lock = result == 0 && callback_depth == 0;
        /* Another thread can have registered a future id while this one waited. */
        inspection.is_inspectable = result == 0 && library->is_inspectable;
    }
    return inspection;
}

static void unlock_library(const struct drt_h5_inspection *inspection)
{
    const struct drt_h5_symbols *symbols = &inspection->library->symbols;
    if (inspection->holds_lock && symbols->H5TS_api_lock)
        symbols->H5TS_api_unlock();
    else if (inspection->holds_lock)
        symbols->H5TS_mutex_unlock(symbols->H5_g);
}

/* HDF5's lock is taken before the runtime's, as it is when HDF5 calls a POSIX wrapper. */
bool drt_h5_begin_inspection(struct drt_h5_inspection *inspection, struct drt_h5_library *library)
{
    *inspection = lock_library(library);
    inspection->thread = drt_begin_counting();
    if (!inspection->thread)
        unlock_library(inspection);
    return inspection->thread != NULL;
}

void drt_h5_end_inspection(const struct drt_h5_inspection *inspection)
{
    drt_end_counting(inspection->thread);
    unlock_library(inspection);
}

/* Returns the native connector's structure for `id`, or null if the object is opaque or `id` is not valid. */
static const void *find_native_object(const struct drt_h5_inspection *inspection, h5_id id)
{
    const struct drt_h5_library *library = inspection->library;
    const void *object = inspection->is_inspectable && id > 0 ? library->symbols.H5I_object(id) : NULL;
    if (!object || library->version < H5_MAKE_VERSION(1, 12, 0))
        return object;
    const struct h5_connector_object *wrapper =
        h5_get_id_type(id) == H5_ID_DATATYPE ? library->symbols.H5VL_vol_object(id) : object;
    return wrapper && wrapper->connector->class->value == H5_NATIVE_CONNECTOR ? wrapper->object : NULL;
}

/* Returns null if `dataset` is null, or if the structure is inconsistent with hdf5-private-abi.h. */
static const struct h5_shared_dataset *get_shared_dataset(const struct drt_h5_library *library,
                                                          const struct h5_dataset *dataset)
{
    const struct h5_shared_dataset *shared = dataset ? dataset->shared : NULL;
    return shared && h5_get_id_type(shared->type_id) == H5_ID_DATATYPE &&
                   library->symbols.H5I_object(shared->type_id) == shared->type
               ? shared
               : NULL;
}

struct drt_h5_object_info drt_h5_inspect_object(const struct drt_h5_inspection *inspection, h5_id id)
{
    const struct drt_h5_symbols *symbols = &inspection->library->symbols;
    const void *object = find_native_object(inspection, id), *file = object;
    struct drt_h5_object_info info = {0};
    struct h5_location location;
    if (!object)
        return info;
    if (h5_get_id_type(id) == H5_ID_FILE) {
        info.path = "/";
    } else {
        if (symbols->H5G_loc(id, &location) < 0)
            return info;
        file = location.address->file;
        info.address = location.address->address;
        info.path = location.path->user_path ? symbols->H5RS_get_str(location.path->user_path) : NULL;
    }
    info.file_name = symbols->H5F_get_open_name(file);
    info.uses_mpiio = symbols->H5F_has_feature(file, H5_FEATURE_HAS_MPI);
    info.is_writable = symbols->H5F_get_intent(file) & H5_ACCESS_READ_WRITE;
    if (h5_get_id_type(id) == H5_ID_DATASET)
        info.dataset = get_shared_dataset(inspection->library, object);
    return info;
}

static int64_t get_chunk_size(const struct drt_h5_library *library, const struct h5_dataset_storage *storage,
                              int64_t dimension)
{
    if (storage->layout != H5_CHUNKED_LAYOUT || dimension < 0)
        return 0;
    if (library->version < H5_MAKE_VERSION(2, 0, 0))
        return storage->chunk_sizes[dimension];
    int64_t size;
    memcpy(&size, &storage->chunk_sizes[1 + 2 * dimension], sizeof size);
    return size;
}

struct drt_h5_dataset_info drt_h5_inspect_dataset(const struct drt_h5_inspection *inspection,
                                                  const struct drt_h5_object_info *object)
{
    const struct drt_h5_library *library = inspection->library;
    const struct h5_shared_dataset *dataset = object->dataset;
    if (!dataset)
        return (struct drt_h5_dataset_info){-1, -1, -1, {-1, -1, -1, -1, -1}, .is_resizable = true};
    const struct h5_dataset_storage *storage =
        (const void *)&dataset->property_list_ids[library->version < H5_MAKE_VERSION(1, 10, 6) ? 1 : 2];
    struct drt_h5_dataset_info info = {
        .element_size = (int64_t)library->symbols.H5T_get_size(dataset->type),
        .element_count = library->symbols.H5S_get_simple_extent_npoints(dataset->space),
        .dimension_count = library->symbols.H5S_get_simple_extent_ndims(dataset->space),
        /* The virtual layout follows the chunked one. */
        .is_resizable = storage->layout >= H5_CHUNKED_LAYOUT || storage->external_files.count,
    };
    for (int i = 0; i < DRT_SHAPE_DIMENSIONS; i++)
        info.chunk_sizes[i] = get_chunk_size(library, storage, info.dimension_count - 1 - i);
    return info;
}

int64_t drt_h5_inspect_element_count(struct drt_h5_library *library, h5_id id)
{
    struct drt_h5_inspection inspection = lock_library(library);
    const struct h5_shared_dataset *dataset =
        get_shared_dataset(library, find_native_object(&inspection, id));
    int64_t element_count = dataset ? library->symbols.H5S_get_simple_extent_npoints(dataset->space) : -1;
    unlock_library(&inspection);
    return element_count;
}

/* This function and the next one prefer the private functions, which are cheaper than the public ones, and
 * can be called whatever the error stack holds. */
struct drt_h5_selection_info drt_h5_inspect_selection(struct drt_h5_library *library, h5_id space_id)
{
    const struct drt_h5_symbols *symbols = &library->symbols;
    struct drt_h5_selection_info info = {.element_count = -1};
    struct drt_h5_inspection inspection = lock_library(library);
    const void *space = inspection.is_inspectable ? symbols->H5I_object(space_id) : NULL;
    if (space) {
        info.type = symbols->H5S_get_select_type(space);
        info.element_count = symbols->H5S_get_select_npoints(space);
        info.is_regular_hyperslab =
            info.type == H5_SELECTION_HYPERSLABS && symbols->H5S_select_is_regular(space) > 0;
    }
    unlock_library(&inspection);
    if (!space && drt_h5_may_query(library)) {
        info.type = symbols->H5Sget_select_type(space_id);
        info.element_count = symbols->H5Sget_select_npoints(space_id);
        info.is_regular_hyperslab =
            info.type == H5_SELECTION_HYPERSLABS && symbols->H5Sis_regular_hyperslab(space_id) > 0;
    }
    return info;
}

bool drt_h5_is_collective_transfer(struct drt_h5_library *library, h5_id dxpl_id)
{
    const struct drt_h5_symbols *symbols = &library->symbols;
    struct drt_h5_inspection inspection = lock_library(library);
    const void *list = inspection.is_inspectable ? symbols->H5I_object(dxpl_id) : NULL;
    unsigned mode = 0;
    if (list)
        symbols->H5P_peek(list, "io_xfer_mode", &mode);
    unlock_library(&inspection);
    if (!list && symbols->H5Pget_dxpl_mpio && drt_h5_may_query(library))
        symbols->H5Pget_dxpl_mpio(dxpl_id, &mode);
    return mode == H5_COLLECTIVE_TRANSFER;
}
