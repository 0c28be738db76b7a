/* Requests to the launcher over the MPI library's own PMI-1 or PMI-2 connection, as Hydra, Flux and Slurm's
 * pmi2 plug-in provide it. The library must have initialized the connection, and have no request pending. */
#ifndef DARSHAN_RUNTIME_MPI_PMI_CLIENT_H
#define DARSHAN_RUNTIME_MPI_PMI_CLIENT_H

#include <stdbool.h>

struct drt_pmi_connection {
    int fd;
    int version;          /* of the wire protocol: 1 or 2 */
    char store_name[256]; /* the name of the launch's key-value store; empty until it is queried */
};

/* Returns false if the request fails. */
bool drt_pmi_query_store_name(struct drt_pmi_connection *connection);

/* Both need the store's name, and return false if the request fails. */
bool drt_pmi_put_key(const struct drt_pmi_connection *connection, const char *key);
bool drt_pmi_has_key(const struct drt_pmi_connection *connection, const char *key);

#endif
