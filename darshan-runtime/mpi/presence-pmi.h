/* Presence keys for an MPI library that speaks PMI-1 or PMI-2 on the socket PMI_FD. The PMI client is often
 * built into the library, so the runtime observes the library's reads and writes on that socket. */
#ifndef DARSHAN_RUNTIME_MPI_PRESENCE_PMI_H
#define DARSHAN_RUNTIME_MPI_PRESENCE_PMI_H

#include "darshan-runtime/mpi/presence-keys.h"

/* Observes the calling thread's requests while its recording is suspended. If `stores_key` is set and the
 * library initializes the connection, this rank's key is stored directly afterwards. */
void drt_pmi_start_observing(bool stores_key);
/* Returns whether the library has entered a barrier of all ranks since drt_pmi_start_observing. */
bool drt_pmi_stop_observing(void);

/* Called after MPI_Init. Stops observing, and returns the function that reads keys, or null if this rank has
 * stored no key or no barrier has distributed the keys. */
drt_presence_key_reader *drt_pmi_get_key_reader(void);

/* Called after MPI_Init. Returns a name that is unique to the launch if the launcher is Hydra, and otherwise
 * null. `is_connection_used` must be false unless the library is known to speak PMI: after any request, Hydra
 * kills the job if a process exits without PMI's finalization. */
const char *drt_pmi_get_hydra_launch_name(bool is_connection_used);

#endif
