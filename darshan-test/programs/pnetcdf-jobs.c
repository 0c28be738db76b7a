/* A PnetCDF job for two ranks. Rank 0 prints the expected counter values. */
#include "darshan-test/programs/common.h"

#include <pnetcdf.h>

#define CHECK_NC(call) CHECK((call) == NC_NOERR)
#define OFFSETS(...) ((MPI_Offset[]){__VA_ARGS__})
#define EXPECT(name, counter, value) \
    (void)(rank || printf("%s PNETCDF_%s %ld\n", name, #counter, (long)(value)))

static int rank, data[1000];

static void call_every_selection_kind(int file, int x_id)
{
    MPI_Offset *starts[] = {OFFSETS(rank, 0), OFFSETS(rank + 2, 0)},
               *counts[] = {OFFSETS(1, 3), OFFSETS(1, 4)};
    MPI_Datatype pair_type;
    int requests[3];
    MPI_Type_contiguous(2, MPI_INT, &pair_type);
    MPI_Type_commit(&pair_type);
    CHECK_NC(ncmpi_put_var_int_all(file, x_id, data));
    CHECK_NC(ncmpi_put_var1_int_all(file, x_id, OFFSETS(rank, 0), data));
    CHECK_NC(ncmpi_put_vara_all(file, x_id, OFFSETS(rank, 0), OFFSETS(1, 5), data, 5, MPI_INT));
    for (int i = 0; i < 3; i++)
        CHECK_NC(ncmpi_put_vars_int_all(file, x_id, OFFSETS(rank, 0), OFFSETS(2, 3), OFFSETS(2, 3), data));
    CHECK_NC(ncmpi_put_varm_all(file, x_id, OFFSETS(rank, 0), OFFSETS(1, 2), NULL, NULL, data, 2, MPI_INT));
    CHECK_NC(ncmpi_put_varn_int_all(file, x_id, 2, starts, counts, data));
    CHECK_NC(ncmpi_put_vard_all(file, x_id, pair_type, data, 2, MPI_INT));
    CHECK_NC(ncmpi_get_varn_int_all(file, x_id, 2, starts, NULL, data));
    CHECK(ncmpi_put_vara_int_all(file, x_id, OFFSETS(99, 0), OFFSETS(1, 1), data) != NC_NOERR);
    CHECK_NC(ncmpi_buffer_attach(file, 1000));
    CHECK_NC(ncmpi_iput_varm(file, x_id, OFFSETS(rank, 0), OFFSETS(1, 2), OFFSETS(1, 1), OFFSETS(2, 1), data,
                             2, MPI_INT, &requests[0]));
    CHECK_NC(ncmpi_bput_var1_int(file, x_id, OFFSETS(rank, 5), data, &requests[1]));
    CHECK_NC(ncmpi_iget_vara_int(file, x_id, OFFSETS(3, 0), OFFSETS(1, 9), data + 100, &requests[2]));
    CHECK_NC(ncmpi_wait_all(file, 3, requests, NULL));
    CHECK_NC(ncmpi_buffer_detach(file));
    CHECK(ncmpi_wait(file, 0, NULL, NULL) != NC_NOERR);
    CHECK_NC(ncmpi_begin_indep_data(file));
    CHECK_NC(ncmpi_get_var_int(file, x_id, data));
    CHECK_NC(ncmpi_wait(file, 0, NULL, NULL));
    CHECK_NC(ncmpi_end_indep_data(file));
    EXPECT("a.nc:x", VAR_BYTES_WRITTEN, 2 * 4 * (40 + 1 + 5 + 18 + 2 + 7 + 2 + 2 + 1));
    EXPECT("a.nc:x", VAR_BYTES_READ, 2 * 4 * (2 + 9 + 40));
    EXPECT("a.nc:x", VAR_COLL_WRITES, 18);
    EXPECT("a.nc:x", VAR_COLL_READS, 2);
    EXPECT("a.nc:x", VAR_INDEP_READS, 2);
    EXPECT("a.nc:x", VAR_NB_WRITES, 4);
    EXPECT("a.nc:x", VAR_NB_READS, 2);
    EXPECT("a.nc:x", VAR_RW_SWITCHES, 6);
    EXPECT("a.nc:x", VAR_PUT_VAR, 2);
    EXPECT("a.nc:x", VAR_PUT_VAR1, 2);
    EXPECT("a.nc:x", VAR_PUT_VARA, 2);
    EXPECT("a.nc:x", VAR_PUT_VARS, 6);
    EXPECT("a.nc:x", VAR_PUT_VARM, 2);
    EXPECT("a.nc:x", VAR_PUT_VARN, 2);
    EXPECT("a.nc:x", VAR_PUT_VARD, 2);
    EXPECT("a.nc:x", VAR_GET_VARN, 2);
    EXPECT("a.nc:x", VAR_GET_VAR, 2);
    EXPECT("a.nc:x", VAR_IPUT_VARM, 2);
    EXPECT("a.nc:x", VAR_BPUT_VAR1, 2);
    EXPECT("a.nc:x", VAR_IGET_VARA, 2);
    EXPECT("a.nc:x", VAR_ACCESS1_ACCESS, 24);
    EXPECT("a.nc:x", VAR_ACCESS1_COUNT, 6);
    EXPECT("a.nc:x", VAR_ACCESS1_LENGTH_D2, 3);
    EXPECT("a.nc:x", VAR_ACCESS1_STRIDE_D1, 2);
    EXPECT("a.nc:x", VAR_NDIMS, 2);
    EXPECT("a.nc:x", VAR_NPOINTS, 40);
    EXPECT("a.nc:x", VAR_IS_RECORD_VAR, 0);
    EXPECT("a.nc", FILE_COLL_WAITS, 2);
    EXPECT("a.nc", FILE_INDEP_WAITS, 2);
    EXPECT("a.nc", FILE_WAIT_FAILURES, 2);
}

int main(void)
{
    int file_a, file_b, dimension_ids[3], x_id, records_id, byte_id;
    MPI_Offset bytes_written, total_bytes_written;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK_NC(ncmpi_create(MPI_COMM_WORLD, "a.nc", NC_CLOBBER, MPI_INFO_NULL, &file_a));
    CHECK_NC(ncmpi_create(MPI_COMM_WORLD, "b.nc", NC_CLOBBER, MPI_INFO_NULL, &file_b));
    CHECK_NC(ncmpi_def_dim(file_a, "time", NC_UNLIMITED, &dimension_ids[0]));
    CHECK_NC(ncmpi_def_dim(file_a, "rows", 4, &dimension_ids[1]));
    CHECK_NC(ncmpi_def_dim(file_a, "columns", 10, &dimension_ids[2]));
    CHECK_NC(ncmpi_def_var(file_a, "x", NC_INT, 2, dimension_ids + 1, &x_id));
    CHECK_NC(ncmpi_def_var(file_a, "records", NC_SHORT, 2, dimension_ids, &records_id));
    CHECK_NC(ncmpi_def_var(file_b, "scalar", NC_DOUBLE, 0, NULL, &byte_id));
    CHECK_NC(ncmpi_def_var(file_b, "draft", NC_BYTE, 0, NULL, &byte_id));
    CHECK_NC(ncmpi_rename_var(file_b, byte_id, "byte"));
    CHECK_NC(ncmpi_enddef(file_a));
    CHECK_NC(ncmpi_enddef(file_b));
    CHECK_NC(ncmpi_put_vara_int_all(file_a, records_id, OFFSETS(2, 0), OFFSETS(1, 4), data));
    CHECK_NC(ncmpi_get_var_int_all(file_a, records_id, data));
    call_every_selection_kind(file_a, x_id);
    CHECK(ncmpi_put_var_int_all(file_b, byte_id, &(int){1000}) == NC_ERANGE);
    CHECK_NC(ncmpi_mput_var_int_all(file_b, 2, (int[]){0, 1}, (int *[]){data + 500, data + 501}));
    CHECK_NC(ncmpi_sync(file_a));
    CHECK_NC(ncmpi_redef(file_a));
    CHECK_NC(ncmpi_enddef(file_a));
    CHECK_NC(ncmpi_inq_put_size(file_a, &bytes_written));
    MPI_Allreduce(&bytes_written, &total_bytes_written, 1, MPI_OFFSET, MPI_SUM, MPI_COMM_WORLD);
    CHECK_NC(ncmpi_close(file_a));
    CHECK_NC(ncmpi_close(file_b));
    CHECK_NC(ncmpi_open(MPI_COMM_WORLD, "b.nc", NC_NOWRITE, MPI_INFO_NULL, &file_b));
    CHECK_NC(ncmpi_get_var_int_all(file_b, 0, data));
    CHECK_NC(ncmpi_inq_varid(file_b, "byte", &byte_id));
    CHECK_NC(ncmpi_close(file_b));
    EXPECT("a.nc:records", VAR_BYTES_READ, 2 * 3 * 4 * 2);
    EXPECT("a.nc:records", VAR_NPOINTS, 4);
    EXPECT("a.nc:records", VAR_IS_RECORD_VAR, 1);
    EXPECT("a.nc:records", VAR_DATATYPE_SIZE, 2);
    EXPECT("b.nc:scalar", VAR_BYTES_WRITTEN, 16);
    EXPECT("b.nc:scalar", VAR_BYTES_READ, 16);
    EXPECT("b.nc:byte", VAR_BYTES_WRITTEN, 4);
    EXPECT("b.nc:byte", VAR_OPENS, 2);
    EXPECT("a.nc", FILE_CREATES, 2);
    EXPECT("a.nc", FILE_SYNCS, 2);
    EXPECT("a.nc", FILE_REDEFS, 2);
    EXPECT("a.nc", FILE_BYTES_WRITTEN, total_bytes_written);
    EXPECT("b.nc", FILE_OPENS, 2);
    return MPI_Finalize();
}
