/* The types and constants of PnetCDF's binary interface that this module uses.
 * darshan-test/mpi/test_pnetcdf.py compares them and the functions' prototypes with the real pnetcdf.h. */
#ifndef DARSHAN_RUNTIME_MODULES_PNETCDF_PNETCDF_ABI_H
#define DARSHAN_RUNTIME_MODULES_PNETCDF_PNETCDF_ABI_H

#include "darshan-runtime/interpose/wrap.h"

typedef long long nc_offset; /* equivalent to MPI_Offset */

enum { NC_NOERR = 0, NC_ERANGE = -60, NC_MAX_NAME = 256 };
enum { NC_FORMAT_NETCDF4 = 3, NC_FORMAT_NETCDF4_CLASSIC = 4, NC_FORMAT_BP = 6 };

#endif
