/* Splits the selected region into records, and converts each to the current version and the host's byte
 * order. darshan-reader.h declares the iteration functions. */
#ifndef DARSHAN_UTIL_READER_RECORD_ITERATOR_H
#define DARSHAN_UTIL_READER_RECORD_ITERATOR_H

#include "darshan-util/include/darshan-reader.h"

/* Returns whether `region` is selected and dlog_reader_next has not yet reached its end. */
bool dlog_reader_is_reading_region(const struct dlog_reader *log, enum dlog_region region);

/* Returns whether the APMPI records hold synchronization times. Valid after the region's first record is
 * read. */
bool dlog_reader_has_apmpi_sync_times(const struct dlog_reader *log);

#endif
