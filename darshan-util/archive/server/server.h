/* The archive's HTTP server, which listens on the loopback interface only.
 *
 * Every request must have the access token as a query parameter. The token is never a cookie, because a
 * browser sends a cookie to all ports of a host, and so to other users' servers. */
#ifndef DARSHAN_UTIL_ARCHIVE_SERVER_SERVER_H
#define DARSHAN_UTIL_ARCHIVE_SERVER_SERVER_H

#include "darshan-util/support/error.h"

#include <stddef.h>
#include <stdint.h>

enum { ARCHIVE_TOKEN_BYTES = 24 };

/* Set the first three members. The structure must not move while the server runs. */
struct archive_server {
    const char *database_path;
    size_t max_log_memory; /* bytes that the analysis for one job report may use */
    uint16_t port;         /* 0 selects a free port, and is replaced by it */
    char token[2 * ARCHIVE_TOKEN_BYTES + 1];
    struct MHD_Daemon *daemon;
};

/* Generates a token and serves requests on new threads, which inherit the caller's signal mask. Sets SIGXFSZ
 * to be ignored. */
bool archive_start_server(struct archive_server *server, struct dlog_error *error);

/* Waits for the requests in progress. */
void archive_stop_server(struct archive_server *server);

#endif
