/* A presence key is an entry in the launcher's key-value store, and means that a rank has loaded this
 * runtime. Ranks without the runtime are not affected by it. presence-pmi.h and presence-pmix.h implement the
 * two kinds of store.
 *
 * A rank stores its key before the MPI library's first exchange of keys among all ranks, and reads keys only
 * if that exchange has completed inside MPI_Init. Every key is then visible to every rank without waiting. So
 * for any two ranks, either each finds the other's key, or neither does. */
#ifndef DARSHAN_RUNTIME_MPI_PRESENCE_KEYS_H
#define DARSHAN_RUNTIME_MPI_PRESENCE_KEYS_H

#include <stdbool.h>

/* The name of the keys. Increment the number whenever a message between ranks changes, so that ranks of
 * different releases treat each other as absent and exchange no messages. */
#define DRT_PRESENCE_NAME "darshan-3"

/* A failed request is repeated, because ranks would disagree if one took an error for an absent key. A
 * request that fails this often shows a broken connection to the launcher, which ends the job. */
enum { DRT_MAX_KEY_REQUEST_ATTEMPTS = 1000 };

/* Returns whether `rank` has stored its key. */
typedef bool drt_presence_key_reader(int rank);

#endif
