/* Wrappers for the reads and writes of MPI 4 that have 64-bit counts. They are in a separate object file so
 * that a static link requires those functions only if the application calls one. */
#include "darshan-runtime/modules/mpiio/transfer-wrappers.h"

WRAP_ALL_TRANSFERS(read, DLOG_READ, _c, int64_t)
WRAP_ALL_TRANSFERS(write, DLOG_WRITE, _c, int64_t)
