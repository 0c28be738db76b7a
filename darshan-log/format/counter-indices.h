/* Initializers for struct dlog_counter_indices. `P` is the prefix of a module's counter names. They are
 * macros so that the runtime's hot paths can use the indices as compile-time constants. */
#ifndef DARSHAN_LOG_FORMAT_COUNTER_INDICES_H
#define DARSHAN_LOG_FORMAT_COUNTER_INDICES_H

#include "darshan-log/format/module-table.h"

// clang-format off
#define DLOG_BYTES_INDICES(P) .bytes = {P##_BYTES_READ, P##_BYTES_WRITTEN}
#define DLOG_MAX_BYTE_INDICES(P) .max_byte = {P##_MAX_BYTE_READ, P##_MAX_BYTE_WRITTEN}
#define DLOG_TIME_INDICES(P) DLOG_BYTES_INDICES(P), .time = {P##_F_READ_TIME, P##_F_WRITE_TIME}, .meta_time = P##_F_META_TIME, \
    .first_timestamp = {P##_F_READ_START_TIMESTAMP, P##_F_WRITE_START_TIMESTAMP}, \
    .last_timestamp = {P##_F_READ_END_TIMESTAMP, P##_F_WRITE_END_TIMESTAMP}, \
    .fastest_rank = P##_FASTEST_RANK, .fastest_time = P##_F_FASTEST_RANK_TIME
#define DLOG_VARIANCE_INDICES(P) .variance = P##_F_VARIANCE_RANK_TIME
#define DLOG_TRANSFER_INDICES(P, bins, width) DLOG_TIME_INDICES(P), .switches = P##_RW_SWITCHES, \
    .max_time = {P##_F_MAX_READ_TIME, P##_F_MAX_WRITE_TIME}, \
    .max_time_size = {P##_MAX_READ_TIME_SIZE, P##_MAX_WRITE_TIME_SIZE}, \
    .size_bins = {P##_SIZE_READ##bins, P##_SIZE_WRITE##bins}, \
    .sizes = {P##_ACCESS1_ACCESS, P##_ACCESS1_COUNT, width}

#define DLOG_POSIX_INDICES {DLOG_TRANSFER_INDICES(POSIX, _0_100, 1), DLOG_VARIANCE_INDICES(POSIX), \
    DLOG_MAX_BYTE_INDICES(POSIX), .strides = {POSIX_STRIDE1_STRIDE, POSIX_STRIDE1_COUNT, 1}, \
    .transfers = {POSIX_READS, POSIX_WRITES}, .opens = {POSIX_OPENS}, .syncs = {POSIX_FSYNCS, POSIX_FDSYNCS}, \
    .stats = POSIX_STATS, .seeks = POSIX_SEEKS}
#define DLOG_MPIIO_INDICES {DLOG_TRANSFER_INDICES(MPIIO, _AGG_0_100, 1), DLOG_VARIANCE_INDICES(MPIIO), \
    .opens = {MPIIO_INDEP_OPENS, MPIIO_COLL_OPENS}, .syncs = {MPIIO_SYNCS}, \
    .collective = {MPIIO_COLL_READS, MPIIO_COLL_WRITES, MPIIO_SPLIT_READS, MPIIO_SPLIT_WRITES}}
#define DLOG_DATASET_INDICES(P) DLOG_TRANSFER_INDICES(P, _AGG_0_100, DLOG_SHAPE_WORDS), DLOG_VARIANCE_INDICES(P), \
    .file_id = P##_FILE_REC_ID
#define DLOG_ARRAY_INDICES(P) {DLOG_DATASET_INDICES(P)}
// clang-format on

#endif
