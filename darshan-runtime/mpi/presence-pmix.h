/* Presence keys for an MPI library that uses a shared PMIx library, under any launcher that provides PMIx. */
#ifndef DARSHAN_RUNTIME_MPI_PRESENCE_PMIX_H
#define DARSHAN_RUNTIME_MPI_PRESENCE_PMIX_H

#include "darshan-runtime/mpi/presence-keys.h"

/* Called before MPI_Init. The key is then stored if MPI_Init makes the process's first exchange of keys. */
void drt_pmix_enable_presence_key(void);

/* Called after MPI_Init. Returns the function that reads keys, or null if this rank has stored no key or the
 * exchange may be incomplete. */
drt_presence_key_reader *drt_pmix_get_key_reader(void);

/* Called when no rank reads the key any more. The launcher keeps it, and a later program of the same launch
 * may not have the runtime. */
void drt_pmix_revoke_presence_key(void);

#endif
