/* Finds or creates the file, or the dataset, that a record describes. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_FILE_MAP_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_FILE_MAP_H

#include "darshan-util/analysis/model/context.h"

struct analysis_file *find_or_create_file(struct analysis_context *context, uint64_t id);

/* Returns the file that contains a dataset. `file_id` is from the dataset's record; it is 0 in old record
 * versions. */
struct analysis_file *find_or_create_dataset_file(struct analysis_context *context, uint64_t dataset_id,
                                                  uint64_t file_id);

struct analysis_dataset *find_or_create_dataset(struct analysis_context *context, struct analysis_file *file,
                                                uint64_t dataset_id);

#endif
