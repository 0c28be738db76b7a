/* A shared library that uses HDF5, for tests that load several HDF5 libraries into one process. It declares
 * the HDF5 functions itself, so that it can be linked to the copy in a Python wheel, which has no headers.
 * The macro PREFIX is prepended to the name of each exported function. */
#include <stdint.h>

typedef int64_t hid_t;
extern hid_t H5T_NATIVE_INT_g;
int H5open(void);
hid_t H5Fcreate(const char *, unsigned, hid_t, hid_t);
hid_t H5Screate_simple(int, const uint64_t *, const uint64_t *);
hid_t H5Dcreate2(hid_t, const char *, hid_t, hid_t, hid_t, hid_t, hid_t);
int H5Dwrite(hid_t, hid_t, hid_t, hid_t, hid_t, const void *);
int H5Dclose(hid_t), H5Fclose(hid_t);

#define CONCATENATE(prefix, name) prefix##name
#define EXPAND_AND_CONCATENATE(prefix, name) CONCATENATE(prefix, name)
#define PREFIXED(name) EXPAND_AND_CONCATENATE(PREFIX, name)

static hid_t file, dataset;

/* This function, write_dataset and close_file each end with a tail call into HDF5. */
hid_t PREFIXED(create_hdf5_file)(const char *path)
{
    H5open();
    return H5Fcreate(path, 2, 0, 0);
}

int PREFIXED(create_dataset)(hid_t new_file, int element_count)
{
    file = new_file;
    dataset =
        H5Dcreate2(file, "x", H5T_NATIVE_INT_g, H5Screate_simple(1, &(uint64_t){element_count}, 0), 0, 0, 0);
    return dataset < 0 ? -1 : 0;
}

int PREFIXED(set_up_file)(const char *path, int element_count)
{
    return PREFIXED(create_dataset)(PREFIXED(create_hdf5_file)(path), element_count);
}

int PREFIXED(write_dataset)(void)
{
    static const int data[1000];
    return H5Dwrite(dataset, H5T_NATIVE_INT_g, 0, 0, 0, data);
}

int PREFIXED(close_file)(void)
{
    return H5Dclose(dataset) < 0 ? -1 : H5Fclose(file);
}
