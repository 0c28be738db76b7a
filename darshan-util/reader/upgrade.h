/* Converts old versions of fixed-size counter records to the current version. */
#ifndef DARSHAN_UTIL_READER_UPGRADE_H
#define DARSHAN_UTIL_READER_UPGRADE_H

#include "darshan-util/reader/layouts.h"

struct dlog_old_layout;

/* Returns null unless `version` is an old version of the records of `region`. */
const struct dlog_old_layout *dlog_find_old_layout(enum dlog_region region, uint32_t version);
/* Returns the number of words in an old record. */
size_t dlog_count_old_record_words(const struct dlog_old_layout *layout);
/* Fills `record` from `old_record`. A counter that the old version lacks becomes -1, or 0 if it is a record
 * id. Returns false if the record must be skipped, because the current version cannot represent it. */
bool dlog_upgrade_record(const struct dlog_old_layout *layout, const dlog_word *old_record,
                         dlog_word *record);

#endif
