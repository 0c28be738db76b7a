/* Converts a state file to the records of a log. The same code runs after a normal exit and after a kill. */
#ifndef DARSHAN_LOG_BUILD_FROM_STATE_FILE_H
#define DARSHAN_LOG_BUILD_FROM_STATE_FILE_H

#include "darshan-log/build/builder.h"
#include "darshan-log/state-file/read.h"

struct dlog_record_key {
    uint64_t region, id;
};

/* Appends to `keys` a struct dlog_record_key for each record that could become a shared record. */
void dlog_state_file_list_shareable_records(struct dlog_state_file_view view, struct dlog_buffer *keys);
/* Adds the records, heat maps, trace and PROCESS record of a state file as those of `rank`, and merges its
 * partial bits into the job. */
void dlog_builder_add_state_file(struct dlog_builder *builder, struct dlog_state_file_view view,
                                 int64_t rank);

#endif
