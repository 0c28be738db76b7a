/* usage: hdf5-side-effects CASE
 *
 * Each case prints, on stderr, state of HDF5 that a query by the profiler could change. That output and the
 * files must be the same with and without the profiler. The expected counter values go to stdout. */
#include "darshan-test/programs/hdf5-common.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/wait.h>

enum { LENGTH = 10, SOURCE_COUNT = 5 };
static int data[SOURCE_COUNT * LENGTH], callback_count;

/* Timestamps would make the files of two runs differ. */
static hid_t create_untimed_list(hid_t class)
{
    hid_t list = CHECK_H5(H5Pcreate(class));
    CHECK_H5(H5Pset_obj_track_times(list, 0));
    return list;
}

static hid_t create_vector_space(void)
{
    return CHECK_H5(H5Screate_simple(1, &(hsize_t){LENGTH}, NULL));
}

static hid_t create_vector(hid_t location, const char *name, hid_t type, hid_t dcpl)
{
    return CHECK_H5(H5Dcreate2(location, name, type, create_vector_space(), H5P_DEFAULT,
                               dcpl ?: create_untimed_list(H5P_DATASET_CREATE), H5P_DEFAULT));
}

static hid_t create_group(hid_t location, const char *name)
{
    return CHECK_H5(
        H5Gcreate2(location, name, H5P_DEFAULT, create_untimed_list(H5P_GROUP_CREATE), H5P_DEFAULT));
}

static hid_t read_dataset(hid_t dataset)
{
    CHECK_H5(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    return dataset;
}

/* The metadata cache's statistics reveal every access to the file's metadata, even one that needs no I/O. */
static void print_library_state(hid_t file)
{
    ssize_t error_count = H5Eget_num(H5E_DEFAULT);
    double hit_rate;
    int cache_entry_count;
    CHECK_H5(H5Fget_mdc_hit_rate(file, &hit_rate));
    CHECK_H5(H5Fget_mdc_size(file, NULL, NULL, NULL, &cache_entry_count));
    fprintf(stderr, "errors %zd, callbacks %d, open objects %zd, cache entries %d, hit rate %.9f\n",
            error_count, callback_count, H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), cache_entry_count,
            hit_rate);
    fprintf(stderr, "next dataspace id %lx\n", (long)H5Screate(H5S_SCALAR));
    fprintf(stderr, "next datatype id %lx\n", (long)H5Tcopy(H5T_NATIVE_INT));
    fprintf(stderr, "next property list id %lx\n", (long)H5Pcreate(H5P_LINK_CREATE));
}

/* Opening the sources would enlarge the stored extent from one source to all of them. */
static void test_virtual_dataset(void)
{
    hsize_t zero = 0, length = LENGTH, unlimited = H5S_UNLIMITED;
    for (int i = 0; i < SOURCE_COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "source%d.h5", i);
        hid_t source = create_hdf5_file(name);
        CHECK_H5(H5Dclose(create_vector(source, "x", H5T_NATIVE_INT, 0)));
        CHECK_H5(H5Fclose(source));
    }
    hid_t space = H5Screate_simple(1, &length, &unlimited), dcpl = create_untimed_list(H5P_DATASET_CREATE);
    CHECK_H5(H5Sselect_hyperslab(space, H5S_SELECT_SET, &zero, &length, &unlimited, &length));
    CHECK_H5(H5Pset_virtual(dcpl, space, "source%b.h5", "x", create_vector_space()));
    hid_t file = create_hdf5_file("a.h5");
    CHECK_H5(H5Dclose(H5Dcreate2(file, "x", H5T_NATIVE_INT, space, H5P_DEFAULT, dcpl, H5P_DEFAULT)));
    hid_t dataset = CHECK_H5(H5Dopen2(file, "x", H5P_DEFAULT));
    data[LENGTH] = -1;
    read_dataset(dataset);
    CHECK(data[LENGTH] == -1);
    print_library_state(file);
    CHECK_H5(H5Dget_space(dataset));
    read_dataset(dataset);
    print_expected_counter("a.h5:/x", "H5D_BYTES_READ", 4 * (LENGTH + SOURCE_COUNT * LENGTH));
}

/* HDF5 stores no path for these objects, so it would have to search the file for one. */
static void test_objects_without_path(void)
{
    hid_t file = create_hdf5_file("a.h5"), group = create_group(file, "g");
    hid_t unlinked = create_vector(group, "unlinked", H5T_NATIVE_INT, 0);
    hobj_ref_t group_reference, dataset_reference;
    char pattern[64];
    CHECK_H5(H5Dclose(create_vector(group, "x", H5T_NATIVE_INT, 0)));
    CHECK_H5(H5Rcreate(&group_reference, file, "g", H5R_OBJECT, -1));
    CHECK_H5(H5Rcreate(&dataset_reference, file, "g/x", H5R_OBJECT, -1));
    group = CHECK_H5(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &group_reference));
    read_dataset(CHECK_H5(H5Dopen2(group, "x", H5P_DEFAULT)));
    read_dataset(CHECK_H5(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &dataset_reference)));
    hid_t anonymous = CHECK_H5(H5Dcreate_anon(file, H5T_NATIVE_INT, create_vector_space(),
                                              create_untimed_list(H5P_DATASET_CREATE), H5P_DEFAULT));
    CHECK_H5(H5Olink(read_dataset(anonymous), group, "late", H5P_DEFAULT, H5P_DEFAULT));
    CHECK_H5(H5Ldelete(file, "g/unlinked", H5P_DEFAULT));
    print_library_state(file);
    int status;
    if (!fork()) {
        read_dataset(unlinked);
        print_library_state(file);
        _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    /* An object reference is the object's address. */
    snprintf(pattern, sizeof pattern, "a.h5:<object.%ld>/(x|late)", (long)group_reference);
    print_expected_counter(pattern, "H5D_BYTES_READ", 2 * 4 * LENGTH);
    snprintf(pattern, sizeof pattern, "a.h5:<object.%ld>", (long)dataset_reference);
    print_expected_counter(pattern, "H5D_BYTES_READ", 4 * LENGTH);
    print_expected_counter("a.h5:.*", "H5D_READS", 4);
}

static herr_t count_property_callback(const char *name, size_t size, void *value)
{
    (void)name, (void)size, (void)value;
    callback_count++;
    return 0;
}

/* A copy of the creation properties would run the callbacks, and read the fill value from the file's heap. */
static void test_creation_properties(void)
{
    hid_t file = create_hdf5_file("a.h5"), type = H5Tcopy(H5T_C_S1),
          dcpl = create_untimed_list(H5P_DATASET_CREATE);
    CHECK_H5(H5Tset_size(type, H5T_VARIABLE));
    CHECK_H5(H5Pset_fill_value(dcpl, type, &(const char *){"fill"}));
    CHECK_H5(H5Pset_chunk(dcpl, 1, &(hsize_t){5}));
    CHECK_H5(H5Pinsert2(dcpl, "property", sizeof(int), data, NULL, NULL, NULL, count_property_callback, NULL,
                        count_property_callback));
    CHECK_H5(H5Dclose(create_vector(file, "strings", type, dcpl)));
    hid_t committed_type = H5Tcopy(H5T_STD_I16LE);
    CHECK_H5(H5Tcommit2(file, "type", committed_type, H5P_DEFAULT, create_untimed_list(H5P_DATATYPE_CREATE),
                        H5P_DEFAULT));
    CHECK_H5(H5Dclose(create_vector(file, "x", committed_type, 0)));
    CHECK_H5(H5Oflush(committed_type));
    CHECK_H5(H5Tclose(committed_type));
    CHECK_H5(H5Dopen2(file, "strings", H5P_DEFAULT));
    read_dataset(CHECK_H5(H5Dopen2(file, "x", H5P_DEFAULT)));
    print_library_state(file);
    print_expected_counter("a.h5:/strings", "H5D_CHUNK_SIZE_D1", 5);
    print_expected_counter("a.h5:/x", "H5D_BYTES_READ", 2 * LENGTH);
}

static size_t push_error_and_succeed(unsigned flags, size_t value_count, const unsigned *values, size_t bytes,
                                     size_t *buffer_size, void **buffer)
{
    (void)flags, (void)value_count, (void)values, (void)buffer_size, (void)buffer;
    H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_PLINE, H5E_CALLBACK, "warning");
    return bytes;
}

/* A call that succeeds can leave entries on the error stack. */
static void test_errors_after_success(void)
{
    enum { FILTER_ID = 300 };
    hid_t file = create_hdf5_file("a.h5"), dcpl = create_untimed_list(H5P_DATASET_CREATE);
    hid_t dapl = H5Pcreate(H5P_DATASET_ACCESS), space = create_vector_space();
    CHECK_H5(H5Zregister(
        &(H5Z_class2_t){H5Z_CLASS_T_VERS, FILTER_ID, 1, 1, "warning", NULL, NULL, push_error_and_succeed}));
    CHECK_H5(H5Pset_chunk(dcpl, 1, &(hsize_t){LENGTH}));
    CHECK_H5(H5Pset_filter(dcpl, FILTER_ID, 0, 0, NULL));
    CHECK_H5(H5Pset_chunk_cache(dapl, 0, 0, 1));
    hid_t dataset = CHECK_H5(H5Dcreate2(file, "x", H5T_NATIVE_INT, space, H5P_DEFAULT, dcpl, dapl));
    CHECK_H5(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    fprintf(stderr, "errors after the write %zd\n", H5Eget_num(H5E_DEFAULT));
    hid_t hyperslab = create_vector_space();
    CHECK_H5(H5Sselect_hyperslab(hyperslab, H5S_SELECT_SET, &(hsize_t){1}, NULL, &(hsize_t){3}, NULL));
    hyperslab = CHECK_H5(H5Scopy(hyperslab));
    CHECK_H5(H5Dread(dataset, H5T_NATIVE_INT, hyperslab, hyperslab, H5P_DEFAULT, data));
    fprintf(stderr, "errors after the read %zd\n", H5Eget_num(H5E_DEFAULT));
    CHECK_H5(H5Sselect_elements(space, H5S_SELECT_SET, 1, &(hsize_t){1}));
    CHECK_H5(H5Dread(dataset, H5T_NATIVE_INT, space, space, H5P_DEFAULT, data));
    print_library_state(file);
    print_expected_counter("a.h5:/x", "H5D_BYTES_WRITTEN", 4 * LENGTH);
    print_expected_counter("a.h5:/x", "H5D_BYTES_READ", 4 * (3 + 1));
}

static void test_direct_chunk_read(void)
{
    hid_t file = create_hdf5_file("a.h5"), dcpl = create_untimed_list(H5P_DATASET_CREATE);
    uint32_t filters;
    CHECK_H5(H5Pset_chunk(dcpl, 1, &(hsize_t){5}));
    CHECK_H5(H5Pset_deflate(dcpl, 1));
    hid_t dataset = create_vector(file, "x", H5T_NATIVE_INT, dcpl);
    for (hsize_t offset = 0; offset < LENGTH; offset += 5)
        CHECK_H5(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &offset, 7 + offset, data));
    for (hsize_t offset = 0; offset < LENGTH; offset += 5) {
#if H5_VERSION_GE(2, 0, 0)
        CHECK_H5(H5Dread_chunk2(dataset, H5P_DEFAULT, &offset, &filters, data, &(size_t){1}));
        CHECK_H5(H5Dread_chunk2(dataset, H5P_DEFAULT, &offset, &filters, data, &(size_t){sizeof data}));
#else
        CHECK_H5(H5Dread_chunk(dataset, H5P_DEFAULT, &offset, &filters, data));
#endif
    }
    print_library_state(file);
    print_expected_counter("a.h5:/x", "H5D_BYTES_READ", 7 + 12);
}

static herr_t read_member(hid_t group, const char *name, const H5L_info_t *info, void *context)
{
    (void)info, (void)context;
    return H5Dclose(read_dataset(CHECK_H5(H5Dopen2(group, name, H5P_DEFAULT))));
}

enum { THREAD_COUNT = 3, ITERATION_COUNT = 200 };

static void *read_members_repeatedly(void *file)
{
    for (int i = 0; i < ITERATION_COUNT; i++) {
        CHECK_H5(H5Literate(*(hid_t *)file, H5_INDEX_NAME, H5_ITER_INC, NULL, read_member, NULL));
        CHECK_H5(read_member(*(hid_t *)file, "x", NULL, NULL));
    }
    return NULL;
}

/* The callback runs with the lock of a thread-safe build held, while the other threads wait for that lock. */
static void test_calls_from_callbacks(void)
{
    hid_t file = create_hdf5_file("a.h5");
    hbool_t is_thread_safe;
    pthread_t threads[THREAD_COUNT];
    CHECK_H5(H5is_library_threadsafe(&is_thread_safe));
    CHECK_H5(H5Dclose(create_vector(file, "x", H5T_NATIVE_INT, 0)));
    int thread_count = is_thread_safe ? THREAD_COUNT : 1;
    for (int i = 0; i < thread_count; i++)
        CHECK(pthread_create(&threads[i], NULL, read_members_repeatedly, &file) == 0);
    for (int i = 0; i < thread_count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    fprintf(stderr, "open objects %zd\n", H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL));
    print_expected_counter("a.h5:/x", "H5D_BYTES_READ", thread_count * ITERATION_COUNT * 2 * 4 * LENGTH);
}

#if H5_VERSION_GE(1, 14, 0)
#include <H5VLpassthru.h>

static H5VL_class_t pass_through;
static bool returns_future_ids;

static herr_t realize_future_id(void *object, hid_t *id)
{
    callback_count++;
    *id = (hid_t)object;
    return 0;
}

static herr_t discard_future_id(void *object)
{
    (void)object;
    return 0;
}

static herr_t get_from_dataset(void *dataset, H5VL_dataset_get_args_t *arguments, hid_t dxpl, void **request)
{
    callback_count++;
    herr_t result = pass_through.dataset_cls.get(dataset, arguments, dxpl, request);
    hid_t *space = &arguments->args.get_space.space_id;
    if (returns_future_ids && arguments->op_type == H5VL_DATASET_GET_SPACE)
        *space = H5Iregister_future(H5I_DATASPACE, (void *)*space, realize_future_id, discard_future_id);
    return result;
}

static herr_t get_from_file(void *file, H5VL_file_get_args_t *arguments, hid_t dxpl, void **request)
{
    callback_count++;
    return pass_through.file_cls.get(file, arguments, dxpl, request);
}

static void *unwrap_object(const void *object)
{
    callback_count++;
    return pass_through.wrap_cls.get_object(object);
}

/* Returns a file access list for a copy of the pass-through connector that counts its callbacks. */
static hid_t create_connector_list(void)
{
    extern void *H5I_object(hid_t);
    const void *registered = H5I_object(H5VL_PASSTHRU);
    pass_through =
        *(H5_VERSION_GE(2, 0, 0) ? *(H5VL_class_t *const *)registered : (const H5VL_class_t *)registered);
    H5VL_class_t class = pass_through;
    class.name = "counting";
    class.value = 511;
    class.dataset_cls.get = get_from_dataset;
    class.file_cls.get = get_from_file;
    class.wrap_cls.get_object = unwrap_object;
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    CHECK_H5(H5Pset_vol(fapl, CHECK_H5(H5VLregister_connector(&class, H5P_DEFAULT)),
                        &(H5VL_pass_through_info_t){H5VLget_connector_id_by_value(H5_VOL_NATIVE), NULL}));
    return fapl;
}

static void test_vol_connector(void)
{
    hid_t file = CHECK_H5(H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, create_connector_list()));
    hid_t group = create_group(create_group(file, "g"), "h");
    CHECK_H5(H5Dclose(read_dataset(create_vector(group, "x", H5T_STD_I16LE, 0))));
    hid_t dataset = CHECK_H5(H5Dopen2(file, "g/h/x", H5P_DEFAULT));
    CHECK_H5(H5Dget_space(dataset));
    CHECK_H5(H5Dget_type(dataset));
    read_dataset(dataset);
    returns_future_ids = true;
    hid_t future_space = CHECK_H5(H5Dget_space(dataset));
    print_library_state(file);
    CHECK_H5(H5Sclose(future_space));
    print_expected_counter("a.h5:/g/h/x", "H5D_BYTES_READ", 2 * 2 * LENGTH);
}
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"virtual_dataset", test_virtual_dataset},
        {"objects_without_path", test_objects_without_path},
        {"creation_properties", test_creation_properties},
        {"errors_after_success", test_errors_after_success},
        {"direct_chunk_read", test_direct_chunk_read},
        {"calls_from_callbacks", test_calls_from_callbacks},
#if H5_VERSION_GE(1, 14, 0)
        {"vol_connector", test_vol_connector},
#endif
        {0},
    };
    run_case(cases, argv[argc - 1]);
    return 0;
}
