/* Records the MPI-IO hints of a file in its LEVELS record. */
#ifndef DARSHAN_RUNTIME_MODULES_MPIIO_HINTS_H
#define DARSHAN_RUNTIME_MODULES_MPIIO_HINTS_H

#include "darshan-runtime/modules/mpiio/mpiio-files.h"

/* Records the hints that MPI_File_get_info reports, which can differ from those that the application passed.
 * Hints that are already recorded are queried again only if `have_changed` is true. */
void drt_mpiio_record_hints(const struct drt_mpiio_file *file, mpi_handle handle, bool have_changed);

#endif
