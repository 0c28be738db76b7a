/* The record layouts of all modules, including those that only upstream Darshan writes: BG/Q, MDHIM, APMPI
 * and APXC. */
#ifndef DARSHAN_UTIL_READER_LAYOUTS_H
#define DARSHAN_UTIL_READER_LAYOUTS_H

#include "darshan-log/format/module-table.h"
#include "darshan-util/include/darshan-reader.h"

// clang-format off
#define BGQ_COUNTERS(X) \
    X(BGQ_CSJOBID, ANY, "the control system's job id") \
    X(BGQ_NNODES, ANY, "compute nodes") \
    X(BGQ_RANKSPERNODE, ANY, "ranks on each") \
    X(BGQ_DDRPERNODE, ANY, "megabytes of memory on each") \
    X(BGQ_INODES, ANY, "I/O nodes") \
    X(BGQ_ANODES, ANY, "extent of the torus in dimension A") \
    X(BGQ_BNODES, ANY, "extent of the torus in dimension B") \
    X(BGQ_CNODES, ANY, "extent of the torus in dimension C") \
    X(BGQ_DNODES, ANY, "extent of the torus in dimension D") \
    X(BGQ_ENODES, ANY, "extent of the torus in dimension E") \
    X(BGQ_TORUSENABLED, ANY, "which dimensions wrap") \
    X(BGQ_F_TIMESTAMP, FIRST, "when this was collected")

/* In an MDHIM record, one operation count for each server follows these counters. */
#define MDHIM_COUNTERS(X) \
    X(MDHIM_PUTS, SUM, "puts") \
    X(MDHIM_GETS, SUM, "gets") \
    X(MDHIM_PUT_MAX_SIZE, MAX, "bytes of the largest put") \
    X(MDHIM_GET_MAX_SIZE, MAX, "bytes of the largest get") \
    X(MDHIM_SERVERS, ANY, "servers") \
    X(MDHIM_F_PUT_TIMESTAMP, FIRST, "when the first put began") \
    X(MDHIM_F_GET_TIMESTAMP, FIRST, "when the first get began") \
    X(MDHIM_F_PUT_MAX_DURATION, LONGEST, "seconds of the largest put") \
    X(MDHIM_F_GET_MAX_DURATION, LONGEST, "seconds of the largest get")
// clang-format on

DLOG_DECLARE_INDICES(BGQ);
DLOG_DECLARE_INDICES(MDHIM);

/* The first record of the APMPI and APXC regions is a header record, which is smaller than the others. */
enum {
    APMPI_MAGIC = DLOG_FIRST_COUNTER,
    APMPI_SYNC_FLAG,
    APMPI_VARIANCE,
    APMPI_SYNC_VARIANCE,
    APMPI_HEADER_WORDS
};
enum { APMPI_FIRST_TIME = 398, APMPI_FIRST_SYNC = 620, APMPI_COMM_TIME = 636, APMPI_WORDS = 638 };
enum { APMPI_HOST_SIZE = 128, DLOG_UUID_SIZE = 16 };
enum {
    APXC_MAGIC = DLOG_FIRST_COUNTER,
    APXC_BLADES,
    APXC_CHASSIS,
    APXC_GROUPS,
    APXC_MEMORY_MODE,
    APXC_CLUSTER_MODE,
    APXC_APPLICATION_ID,
    APXC_HEADER_WORDS
};

/* Returns the entry of dlog_modules for `region`, or one with counters for BG/Q, MDHIM, APXC and APMPI. */
const struct dlog_module *dlog_get_record_layout(enum dlog_region region);

static inline bool dlog_is_dxt_region(enum dlog_region region)
{
    return region == DLOG_DXT_POSIX || region == DLOG_DXT_MPIIO;
}

/* Returns false for the name regions, the trailer's traces and unassigned module ids. */
static inline bool dlog_region_has_records(enum dlog_region region)
{
    return dlog_region_name(region) && region != DLOG_TEXTS;
}

static inline struct dlog_lustre_component *dlog_get_lustre_components(const void *record)
{
    return (struct dlog_lustre_component *)((const struct dlog_lustre_record *)record + 1);
}

/* Returns the OST indices of all components of a Lustre record, in component order. */
static inline int64_t *dlog_get_lustre_osts(const void *record)
{
    return (int64_t *)(dlog_get_lustre_components(record) +
                       ((const struct dlog_lustre_record *)record)->components);
}

#endif
