/* Builds the trace events of MPI-IO calls. Only the MPI library can convert a position in a view to a byte
 * offset, so these functions make MPI calls and must be used only while tracing is enabled. */
#ifndef DARSHAN_RUNTIME_MODULES_MPIIO_MPIIO_TRACE_H
#define DARSHAN_RUNTIME_MODULES_MPIIO_MPIIO_TRACE_H

#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/modules/mpiio/mpiio-files.h"

/* Special values of a `position`, which is otherwise an explicit offset in etypes of the view. */
#define DRT_AT_INDIVIDUAL_POINTER INT64_MIN
#define DRT_AT_SHARED_POINTER (INT64_MIN + 1)

/* Called before a transfer. Returns an event with the flags that `position` implies and with the file offset
 * of the first byte, or -1 if that offset is unknown. */
struct drt_event drt_mpiio_prepare_transfer_event(const struct drt_mpiio_file *file, mpi_handle handle,
                                                  int64_t position);

/* Called after a transfer at the shared file pointer. Returns the offset of the first POSIX transfer on the
 * file during `span`, or -1 unless the sizes of those POSIX transfers add up to exactly `bytes`. */
int64_t drt_mpiio_find_posix_offset(const struct dlog_record *record, struct drt_span span, int64_t bytes);

/* Converts the access mode of MPI_File_open to event flags. */
unsigned drt_mpiio_convert_access_mode(int access_mode);

/* Called after MPI_File_set_view. Updates `file`, and emits the view's events if all calls are traced. */
void drt_mpiio_trace_view(struct drt_mpiio_file *file, mpi_handle handle, int64_t displacement,
                          mpi_handle etype, mpi_handle filetype, struct drt_span span);

#endif
