/* The SQL of the built-in rankings and of the web page's timeline. */
#ifndef DARSHAN_UTIL_ARCHIVE_QUERY_RANKINGS_H
#define DARSHAN_UTIL_ARCHIVE_QUERY_RANKINGS_H

#include "darshan-util/archive/db/sql.h"
#include "darshan-util/archive/query/ranking-request.h"

/* Returns a statement that yields the rows of `ranking`, or NULL. It leaves a transaction, temporary tables
 * and SQL functions in `db`, so each connection can compute only one ranking. */
sqlite3_stmt *archive_prepare_ranking(sqlite3 *db, const struct archive_ranking *ranking,
                                      struct dlog_error *error);

#endif
