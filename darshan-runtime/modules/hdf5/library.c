#include "darshan-runtime/modules/hdf5/library.h"
#include "darshan-runtime/process/startup.h"

#include <string.h>

/* The salt occupies bits 36 to 55: below an id's type, and above any serial number that a job will reach. */
void drt_h5_invalidate_ids(struct drt_h5_library *library)
{
    static _Atomic uint64_t generation;
    library->id_salt = ++generation % (1 << 20) << 36;
}

/* Returns the version in a text such as "HDF5 library version: 1.14.4-3", or 0. `text` can be null. */
static unsigned parse_version(const char *text)
{
    static const char prefix[] = "HDF5 library version: ";
    unsigned parts[3] = {0}, index = 0;
    if (!text || strncmp(text, prefix, sizeof prefix - 1) != 0)
        return 0;
    for (text += sizeof prefix - 1; index < 3 && (*text == '.' || (*text >= '0' && *text <= '9')); text++)
        if (*text == '.')
            index++;
        else if ((parts[index] = parts[index] * 10 + (*text - '0')) > UINT8_MAX)
            return 0;
    return H5_MAKE_VERSION(parts[0], parts[1], parts[2]);
}

/* The odd minor numbers of version 1 are development releases. Version 2 follows semantic versioning. */
static bool has_known_public_abi(unsigned version, const struct drt_h5_symbols *symbols)
{
    unsigned major = version >> 16, minor = version >> 8 & UINT8_MAX;
    return (major == 2 || (major == 1 && (minor == 10 || minor == 12 || minor == 14))) &&
           symbols->H5Eget_num && symbols->H5Iis_valid && symbols->H5Tget_size &&
           symbols->H5Sget_select_type && symbols->H5Sget_select_npoints &&
           symbols->H5Sget_simple_extent_ndims && symbols->H5Sget_simple_extent_npoints &&
           symbols->H5Sis_regular_hyperslab && symbols->H5Sget_regular_hyperslab;
}

static bool has_known_private_abi(unsigned version, const struct drt_h5_symbols *symbols)
{
    bool has_known_lock = version >= H5_MAKE_VERSION(2, 0, 0)
                              ? !symbols->H5TS_api_lock == !symbols->H5TS_api_unlock
                              : !symbols->H5TS_rw_wrlock && !symbols->H5_g == !symbols->H5TS_mutex_lock &&
                                    !symbols->H5_g == !symbols->H5TS_mutex_unlock;
    return version < H5_MAKE_VERSION(2, 4, 0) && sizeof(void *) == 8 && has_known_lock &&
           symbols->H5I_object && (version < H5_MAKE_VERSION(1, 12, 0) || symbols->H5VL_vol_object) &&
           symbols->H5G_loc && symbols->H5RS_get_str && symbols->H5F_get_open_name &&
           symbols->H5F_get_intent && symbols->H5F_has_feature && symbols->H5T_get_size &&
           symbols->H5S_get_simple_extent_ndims && symbols->H5S_get_simple_extent_npoints &&
           symbols->H5S_get_select_type && symbols->H5S_get_select_npoints &&
           symbols->H5S_select_is_regular && symbols->H5P_peek;
}

bool drt_h5_init_library(struct drt_h5_library *library, const struct drt_h5_symbols *symbols)
{
    unsigned version = parse_version(symbols->H5_lib_vers_info_g);
    if (!has_known_public_abi(version, symbols))
        return false;
    *library = (struct drt_h5_library){
        .version = version, .is_inspectable = has_known_private_abi(version, symbols), .symbols = *symbols};
    drt_h5_invalidate_ids(library);
    return true;
}

bool drt_h5_check_status(struct drt_h5_library *library)
{
    const uint64_t hdf5_modules = 1 << DLOG_H5F | 1 << DLOG_H5D;
    if (library->status == H5_STATUS_UNCHECKED && drt_init_runtime())
        library->status =
            library->version && drt_settings.modules & hdf5_modules ? H5_STATUS_COUNTED : H5_STATUS_FORWARDED;
    return library->status == H5_STATUS_COUNTED;
}

void drt_h5_record_future_id(struct drt_h5_library *library, int id_type)
{
    library->is_inspectable = false;
    library->has_opaque_files = true;
    if (id_type == H5_ID_DATASPACE || id_type == H5_ID_DATATYPE)
        library->has_future_arguments = true;
}
