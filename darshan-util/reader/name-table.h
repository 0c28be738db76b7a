/* The name table of a log: the entries of the name region and of the TEXTS section, in file order. */
#ifndef DARSHAN_UTIL_READER_NAME_TABLE_H
#define DARSHAN_UTIL_READER_NAME_TABLE_H

#include "darshan-util/include/darshan-reader.h"

struct dlog_name {
    uint64_t id;
    const char *text;
    uint32_t length;
    bool in_trailer; /* the entry is in the TEXTS section */
};

/* Reads the table into memory, unless that has been done. If the table needs more than `max_bytes`, and that
 * is not 0, reading stops with an error. Returns the bytes used, which then exceed `max_bytes`. */
size_t dlog_reader_load_names(struct dlog_reader *log, size_t max_bytes);

/* Returns the number of entries. The first call reads the table into memory. */
size_t dlog_reader_count_names(struct dlog_reader *log);
/* `index` must be less than the result of dlog_reader_count_names. */
const struct dlog_name *dlog_reader_get_name_at(const struct dlog_reader *log, size_t index);

#endif
