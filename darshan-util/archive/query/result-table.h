/* Writes the result of an SQL statement through the table writer. */
#ifndef DARSHAN_UTIL_ARCHIVE_QUERY_RESULT_TABLE_H
#define DARSHAN_UTIL_ARCHIVE_QUERY_RESULT_TABLE_H

#include "darshan-util/archive/db/sql.h"
#include "darshan-util/support/output-buffer.h"

enum archive_result_format {
    ARCHIVE_FORMAT_TEXT,
    ARCHIVE_FORMAT_CSV,
    ARCHIVE_FORMAT_JSON,
    /* Text for a ranking: a column whose name contains "bytes" or "seconds" is shown with units, NULL is
     * shown as
     * "-", and a final column "path" is omitted. */
    ARCHIVE_FORMAT_TEXT_WITH_UNITS,
};

/* Runs and finalizes `statement`. Writes nothing if it fails before its first row. Write errors are in
 * `output`. */
bool archive_write_result(struct output_buffer *output, sqlite3_stmt *statement,
                          enum archive_result_format format, struct dlog_error *error);

#endif
