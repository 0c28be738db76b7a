/* usage: hdf5-jobs CASE
 *
 * Each case is an HDF5 job that prints its expected counter values. HDF5 1.10 to 2.x is supported. */
#include "darshan-test/programs/hdf5-common.h"

#include <sys/stat.h>
#include <sys/wait.h>

enum { ROW_COUNT = 20, COLUMN_COUNT = 30, DATASET_BYTES = ROW_COUNT * COLUMN_COUNT * 4 };
static int data[4 * ROW_COUNT * COLUMN_COUNT];

static hid_t create_dataspace(void)
{
    return CHECK_H5(H5Screate_simple(2, (hsize_t[]){ROW_COUNT, COLUMN_COUNT}, NULL));
}

static hid_t create_dataset(hid_t location, const char *name)
{
    return CHECK_H5(H5Dcreate2(location, name, H5T_NATIVE_INT, create_dataspace(), H5P_DEFAULT, H5P_DEFAULT,
                               H5P_DEFAULT));
}

static hid_t write_dataset(hid_t dataset)
{
    CHECK_H5(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    return dataset;
}

static void read_selection(hid_t dataset, hid_t space)
{
    CHECK_H5(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, space, H5P_DEFAULT, data));
}

static void test_selection_types(void)
{
    hid_t file = create_hdf5_file("a.h5"), dataset = write_dataset(create_dataset(file, "x")),
          space = create_dataspace();
    CHECK_H5(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, 0}, (hsize_t[]){4, 5},
                                 (hsize_t[]){3, 2}, (hsize_t[]){2, 4}));
    read_selection(dataset, space);
    read_selection(dataset, space);
    CHECK_H5(H5Sselect_hyperslab(space, H5S_SELECT_OR, (hsize_t[]){19, 20}, NULL, (hsize_t[]){1, 7}, NULL));
    read_selection(dataset, space);
    CHECK_H5(H5Sselect_elements(space, H5S_SELECT_SET, 3, (hsize_t[]){0, 0, 1, 1, 2, 2}));
    read_selection(dataset, space);
    CHECK_H5(H5Sselect_none(space));
    read_selection(dataset, space);
    CHECK_H5(H5Dflush(dataset));
    CHECK_H5(H5Fflush(dataset, H5F_SCOPE_LOCAL));
    CHECK_H5(H5Dclose(dataset));
    CHECK_H5(H5Fclose(file));
    static const struct {
        const char *counter;
        long value;
    } expected[] = {{"OPENS", 1},
                    {"WRITES", 1},
                    {"READS", 5},
                    {"FLUSHES", 1},
                    {"RW_SWITCHES", 1},
                    {"BYTES_WRITTEN", DATASET_BYTES},
                    {"BYTES_READ", 4 * (48 + 48 + 55 + 3)},
                    {"REGULAR_HYPERSLAB_SELECTS", 2},
                    {"IRREGULAR_HYPERSLAB_SELECTS", 1},
                    {"POINT_SELECTS", 1},
                    {"SIZE_READ_AGG_0_100", 2},
                    {"SIZE_READ_AGG_100_1K", 3},
                    {"SIZE_WRITE_AGG_1K_10K", 1},
                    {"MAX_WRITE_TIME_SIZE", DATASET_BYTES},
                    {"ACCESS1_ACCESS", 192},
                    {"ACCESS1_COUNT", 2},
                    {"ACCESS1_LENGTH_D5", 6},
                    {"ACCESS1_LENGTH_D4", 8},
                    {"ACCESS1_LENGTH_D3", 0},
                    {"ACCESS1_STRIDE_D5", 4},
                    {"ACCESS1_STRIDE_D4", 5},
                    {"ACCESS2_ACCESS", DATASET_BYTES},
                    {"DATASPACE_NDIMS", 2},
                    {"DATASPACE_NPOINTS", DATASET_BYTES / 4},
                    {"DATATYPE_SIZE", 4},
                    {"CHUNK_SIZE_D1", 0},
                    {"USE_DEPRECATED", 0}};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        printf("a.h5:/x H5D_%s %ld\n", expected[i].counter, expected[i].value);
    print_expected_counter("a.h5", "H5F_OPENS", 1);
    print_expected_counter("a.h5", "H5F_FLUSHES", 1);
    print_expected_counter("a.h5", "H5F_USE_MPIIO", 0);
    print_expected_counter("a.h5", "LAYER_CALLS", 12);
    print_expected_counter("a.h5", "LAYER_BYTES_WRITTEN", DATASET_BYTES);
}

/* Applies random sequences of selection calls. The counted bytes must match H5Sget_select_npoints. */
static void test_selection_changes(void)
{
    hid_t dataset = write_dataset(create_dataset(create_hdf5_file("a.h5"), "x")), spaces[6];
    long expected_bytes = 0;
    unsigned seed = 1;
    for (int i = 0; i < 6; i++)
        spaces[i] = create_dataspace();
    for (int i = 0; i < 3000; i++) {
        hid_t space = spaces[rand_r(&seed) % 6], other_id = create_dataspace();
        hsize_t start[] = {rand_r(&seed) % 5, 2}, count[] = {rand_r(&seed) % 4, 1 + rand_r(&seed) % 4};
        CHECK_H5(
            H5Sselect_hyperslab(other_id, H5S_SELECT_SET, (hsize_t[]){1, 1}, NULL, (hsize_t[]){7, 7}, NULL));
        CHECK_H5(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, (hsize_t[]){3, 3}, count,
                                     i % 2 ? NULL : (hsize_t[]){2, 2}));
        int selection_change = count[0] ? rand_r(&seed) % 10 : 9;
        if (selection_change == 0)
            CHECK_H5(H5Sselect_all(space));
        else if (selection_change == 1)
            CHECK_H5(H5Sselect_none(space));
        else if (selection_change == 2)
            CHECK_H5(H5Sselect_elements(space, H5S_SELECT_SET, 1, start));
        else if (selection_change == 3)
            CHECK_H5(
                H5Sselect_hyperslab(space, H5S_SELECT_OR, (hsize_t[]){18, 0}, NULL, (hsize_t[]){1, 9}, NULL));
#if H5_VERSION_GE(1, 10, 7)
        else if (selection_change == 4)
            CHECK_H5(H5Smodify_select(space, H5S_SELECT_OR, other_id));
        else if (selection_change == 5)
            CHECK_H5(H5Sselect_copy(space, other_id));
#endif
        read_selection(dataset, space);
        expected_bytes += 4 * H5Sget_select_npoints(space);
        CHECK_H5(H5Sclose(other_id));
    }
    print_expected_counter("a.h5:/x", "H5D_BYTES_READ", expected_bytes);
}

static void test_dataset_names(void)
{
    char long_name[400] = {0};
    hid_t other_id = create_hdf5_file("other.h5");
    CHECK_H5(H5Dclose(create_dataset(other_id, "far")));
    CHECK_H5(H5Fclose(other_id));
    hid_t file = create_hdf5_file("a.h5"),
          group = CHECK_H5(H5Gcreate2(file, "g", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    CHECK_H5(H5Lcreate_external("other.h5", "/far", file, "outside", H5P_DEFAULT, H5P_DEFAULT));
    CHECK_H5(H5Dclose(write_dataset(CHECK_H5(H5Dopen2(file, "outside", H5P_DEFAULT)))));
    CHECK(mkdir("subdirectory", 0700) == 0);
    CHECK(chdir("subdirectory") == 0);
    CHECK_H5(H5Dclose(create_dataset(group, "x")));
    CHECK_H5(H5Dclose(CHECK_H5(H5Dopen2(file, "/g/x", H5P_DEFAULT))));
    CHECK_H5(H5Oclose(CHECK_H5(H5Oopen(file, "./g//x", H5P_DEFAULT))));
    CHECK_H5(H5Oclose(CHECK_H5(H5Oopen_by_idx(file, "g", H5_INDEX_NAME, H5_ITER_INC, 0, H5P_DEFAULT))));
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info;
    CHECK_H5(H5Oget_info_by_name3(group, "x", &info, H5O_INFO_BASIC, H5P_DEFAULT));
    CHECK_H5(H5Oclose(CHECK_H5(H5Oopen_by_token(file, info.token))));
#else
    H5O_info_t info;
    CHECK_H5(H5Oget_info_by_name(group, "x", &info, H5P_DEFAULT));
    CHECK_H5(H5Oclose(CHECK_H5(H5Oopen_by_addr(file, info.addr))));
#endif
    hobj_ref_t reference;
    CHECK_H5(H5Rcreate(&reference, group, "x", H5R_OBJECT, -1));
    CHECK_H5(H5Dclose(write_dataset(CHECK_H5(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &reference)))));
    hid_t linked_dataset = write_dataset(
        CHECK_H5(H5Dcreate_anon(file, H5T_NATIVE_INT, create_dataspace(), H5P_DEFAULT, H5P_DEFAULT)));
    CHECK_H5(H5Olink(linked_dataset, group, "late", H5P_DEFAULT, H5P_DEFAULT));
    CHECK_H5(H5Iinc_ref(linked_dataset));
    CHECK_H5(H5Idec_ref(linked_dataset));
    CHECK_H5(H5Idec_ref(write_dataset(linked_dataset)));
    for (int i = 0; i < 3; i++)
        CHECK_H5(H5Dclose(write_dataset(
            CHECK_H5(H5Dcreate_anon(file, H5T_NATIVE_INT, create_dataspace(), H5P_DEFAULT, H5P_DEFAULT)))));
    CHECK_H5(H5Dclose(CHECK_H5(H5Dcreate1(file, "old", H5T_NATIVE_INT, create_dataspace(), H5P_DEFAULT))));
    CHECK_H5(H5Dclose(CHECK_H5(H5Dopen1(file, "old"))));
    CHECK_H5(H5Dclose(create_dataset(file, memset(long_name, 'n', sizeof long_name - 1))));
    CHECK_H5(H5Fclose(CHECK_H5(H5Freopen(file))));
    print_expected_counter("a.h5", "H5F_OPENS", 2);
    print_expected_counter("a.h5:/g/x", "H5D_OPENS", 4);
    print_expected_counter("a.h5:<object.[0-9]+>", "H5D_OPENS", 1);
    print_expected_counter("a.h5:<object.[0-9]+>", "H5D_BYTES_WRITTEN", DATASET_BYTES);
    print_expected_counter("a.h5:/g/late", "H5D_OPENS", 1);
    print_expected_counter("a.h5:/g/late", "H5D_ACCESS1_COUNT", 2);
    print_expected_counter("a.h5:<unnamed>", "H5D_WRITES", 3);
    print_expected_counter("a.h5:/old", "H5D_USE_DEPRECATED", 1);
    print_expected_counter("a.h5:/n{399}", "H5D_OPENS", 1);
    print_expected_counter("other.h5:/far", "H5D_WRITES", 1);
    print_expected_counter(".*", "H5D_DATATYPE_SIZE", 7 * 4); /* The log has exactly 7 dataset records. */
}

static void test_chunked_dataset(void)
{
    hid_t file = create_hdf5_file("a.h5"), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    hid_t space =
        H5Screate_simple(2, (hsize_t[]){ROW_COUNT, COLUMN_COUNT}, (hsize_t[]){H5S_UNLIMITED, COLUMN_COUNT});
    CHECK_H5(H5Pset_chunk(dcpl, 2, (hsize_t[]){5, 10}));
    hid_t dataset =
        write_dataset(H5Dcreate2(file, "x", H5T_STD_I16BE, space, H5P_DEFAULT, dcpl, H5P_DEFAULT));
    hid_t second_handle = CHECK_H5(H5Dopen2(file, "x", H5P_DEFAULT));
    CHECK_H5(H5Dset_extent(second_handle, (hsize_t[]){3 * ROW_COUNT, COLUMN_COUNT}));
    write_dataset(dataset);
    uint32_t filters;
    CHECK_H5(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, (hsize_t[]){5, 0}, 100, data));
#if H5_VERSION_GE(2, 0, 0)
    CHECK_H5(H5Dread_chunk2(dataset, H5P_DEFAULT, (hsize_t[]){5, 0}, &filters, data, &(size_t){sizeof data}));
#else
    CHECK_H5(H5Dread_chunk(dataset, H5P_DEFAULT, (hsize_t[]){5, 0}, &filters, data));
#endif
    print_expected_counter("a.h5:/x", "H5D_BYTES_WRITTEN", 4 * DATASET_BYTES / 2 + 100);
    print_expected_counter("a.h5:/x", "H5D_BYTES_READ", 100);
    print_expected_counter("a.h5:/x", "H5D_CHUNK_SIZE_D1", 10);
    print_expected_counter("a.h5:/x", "H5D_CHUNK_SIZE_D2", 5);
}

static herr_t count_error_v1(void *error_count)
{
    return ++*(int *)error_count;
}

static herr_t count_error_v2(hid_t stack, void *error_count)
{
    (void)stack;
    return count_error_v1(error_count);
}

/* Each of the application's errors must be reported once and remain on the error stack. The profiler's
 * errors must never be visible. */
static void test_error_reporting(void)
{
    for (int api_version = 1; api_version <= 2; api_version++) {
        int error_count = 0;
        CHECK_H5(api_version == 1 ? H5Eset_auto1(count_error_v1, &error_count)
                                  : H5Eset_auto2(H5E_DEFAULT, count_error_v2, &error_count));
        hid_t fapl = H5Pcreate(H5P_FILE_ACCESS), file = CHECK_H5(H5Fcreate("a.h5", H5F_ACC_TRUNC, 0, fapl));
        CHECK(error_count == 0);
        CHECK(H5Eget_num(H5E_DEFAULT) == 0);
        hid_t dataset = write_dataset(create_dataset(file, "x"));
        CHECK(H5Dopen2(file, "absent", H5P_DEFAULT) < 0);
        CHECK(error_count == 1);
        CHECK(H5Eget_num(H5E_DEFAULT) > 0);
        CHECK(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, file, H5P_DEFAULT, data) < 0);
        CHECK(error_count == 2);
        CHECK_H5(H5Dclose(dataset));
        CHECK(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == 1);
        CHECK_H5(H5Fclose(file));
        CHECK(H5Fclose(file) < 0);
        CHECK(H5Dclose(dataset) < 0);
        CHECK(error_count == 4);
        CHECK(H5Eget_num(H5E_DEFAULT) > 0);
    }
    print_expected_counter("a.h5:/x", "H5D_WRITES", 2);
}

/* An id remains valid in a forked child, where the profiler's table is empty. After H5close, HDF5 issues the
 * same ids again for other objects. */
static void test_id_lifetimes(void)
{
    hid_t file = create_hdf5_file("a.h5"), dataset = write_dataset(create_dataset(file, "x"));
    hobj_ref_t reference;
    int status;
    CHECK_H5(H5Fflush(file, H5F_SCOPE_LOCAL));
    if (!fork()) {
        read_selection(dataset, H5S_ALL);
        _exit(0);
    }
    CHECK(wait(&status) > 0);
    CHECK(status == 0);
    CHECK_H5(H5close());
    file = create_hdf5_file("b.h5");
    CHECK_H5(H5Dclose(create_dataset(file, "y")));
    CHECK_H5(H5Rcreate(&reference, file, "y", H5R_OBJECT, -1));
    CHECK_H5(H5Fclose(create_hdf5_file("c.h5")));
    hid_t open_dataset = create_dataset(file, "z");
    CHECK_H5(H5Fclose(file));
    CHECK_H5(H5Dclose(write_dataset(open_dataset)));
    CHECK_H5(H5close());
    file = CHECK_H5(H5Fopen("b.h5", H5F_ACC_RDONLY, H5P_DEFAULT));
    read_selection(CHECK_H5(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &reference)), H5S_ALL);
    print_expected_counter("a.h5:/x", "H5D_BYTES_READ", DATASET_BYTES);
    print_expected_counter("b.h5:<object.[0-9]+>", "H5D_BYTES_READ", DATASET_BYTES);
    print_expected_counter("b.h5:/z", "H5D_BYTES_WRITTEN", DATASET_BYTES);
}

static void test_many_datasets(void)
{
    enum { DATASET_COUNT = 3000 };
    hid_t file = create_hdf5_file("a.h5");
    for (int i = 0; i < DATASET_COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "d%d", i);
        hid_t dataset = write_dataset(
            CHECK_H5(H5Dcreate_anon(file, H5T_NATIVE_INT, create_dataspace(), H5P_DEFAULT, H5P_DEFAULT)));
        CHECK_H5(H5Olink(dataset, file, name, H5P_DEFAULT, H5P_DEFAULT));
        CHECK_H5(H5Dclose(dataset));
    }
    print_expected_counter(".*", "H5D_BYTES_WRITTEN", (long)DATASET_COUNT * DATASET_BYTES);
    print_expected_counter("a.h5", "LAYER_BYTES_WRITTEN", (long)DATASET_COUNT * DATASET_BYTES);
}

#ifdef H5_HAVE_PARALLEL
static void test_parallel_write(void)
{
    int rank, size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS), dxpl = H5Pcreate(H5P_DATASET_XFER), space = create_dataspace();
    CHECK_H5(H5Pset_fapl_mpio(fapl, MPI_COMM_WORLD, MPI_INFO_NULL));
    CHECK_H5(H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE));
    hid_t file = CHECK_H5(H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, fapl)),
          dataset = create_dataset(file, "x");
    CHECK_H5(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, rank * COLUMN_COUNT / size}, NULL,
                                 (hsize_t[]){ROW_COUNT, COLUMN_COUNT / size}, NULL));
    CHECK_H5(H5Dwrite(dataset, H5T_NATIVE_INT, space, space, dxpl, data));
    CHECK_H5(H5Dclose(dataset));
    CHECK_H5(H5Fclose(file));
    MPI_Finalize();
    if (rank)
        return;
    print_expected_counter("a.h5", "H5F_USE_MPIIO", 1);
    print_expected_counter("a.h5:/x", "H5D_USE_MPIIO_COLLECTIVE", 1);
    print_expected_counter("a.h5:/x", "H5D_BYTES_WRITTEN", DATASET_BYTES);
    print_expected_counter("a.h5", "LEVELS_BYTES_3", DATASET_BYTES);
}
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"selection_types", test_selection_types},
        {"selection_changes", test_selection_changes},
        {"dataset_names", test_dataset_names},
        {"chunked_dataset", test_chunked_dataset},
        {"error_reporting", test_error_reporting},
        {"id_lifetimes", test_id_lifetimes},
        {"many_datasets", test_many_datasets},
#ifdef H5_HAVE_PARALLEL
        {"parallel_write", test_parallel_write},
#endif
        {0},
    };
    run_case(cases, argv[argc - 1]);
    return 0;
}
