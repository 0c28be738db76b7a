/* The table of the PnetCDF functions that this module calls on its own account. Each row states why the call
 * has no side effect and a bounded cost. The reasons follow from PnetCDF's source, from 1.10.0 to 1.15.1.
 * None of the functions communicates, even in safe mode, and each receives only the id of a file that is
 * open. */
#ifndef DARSHAN_RUNTIME_MODULES_PNETCDF_PNETCDF_QUERIES_H
#define DARSHAN_RUNTIME_MODULES_PNETCDF_PNETCDF_QUERIES_H

#include "darshan-runtime/modules/pnetcdf/pnetcdf-abi.h"

// clang-format off
#define NC_QUERIES(X) \
    X(int, ncmpi_inq_format,   (int, int *),       "reads a field of the file") \
    X(int, ncmpi_inq_get_size, (int, nc_offset *), "reads this rank's running total") \
    X(int, ncmpi_inq_put_size, (int, nc_offset *), "reads this rank's running total") \
    X(int, ncmpi_inq_unlimdim, (int, int *),       "reads a field of the header, which is in memory") \
    X(int, ncmpi_inq_vardimid, (int, int, int *),  "copies the variable's dimension ids from the header") \
    X(int, ncmpi_inq_var,      (int, int, char *, int *, int *, int *, int *), \
      "copies fields that the open has loaded; not called for an ADIOS file, whose names have no length limit") \
    X(int, ncmpi_inq_dimlen,   (int, int, nc_offset *), \
      "reads a field of the header; not called for a netCDF-4 file, where it examines every variable through HDF5")
// clang-format on

#endif
