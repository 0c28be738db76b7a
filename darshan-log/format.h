/* The binary layout of a log of format 3.41 and of its trailer, which docs/log-format.md describes. */
#ifndef DARSHAN_LOG_FORMAT_H
#define DARSHAN_LOG_FORMAT_H

#include <assert.h>
#include <stdint.h>

#define DLOG_FORMAT "3.41"
#define DLOG_INTERFACE_LEVEL "3.5.0"
#define DLOG_TRAILER_MARK "TRAILER"
#define DLOG_FOOTER_MAGIC "DLOGTAIL"

enum {
    DLOG_MAGIC = 6567223,
    DLOG_SLOTS = 64,
    DLOG_METADATA_SIZE = 1024,
    DLOG_JOB_TEXT_SIZE = 3016,
    DLOG_NAME_MAX = 4095,
    DLOG_SHARED_RANK = -1,
};

enum dlog_method { DLOG_ZLIB, DLOG_BZIP2, DLOG_UNCOMPRESSED };

/* Values below DLOG_SLOTS are the format's module ids. The others are the tags of the trailer's sections. */
enum dlog_region {
    DLOG_NAMES, /* uses the id of upstream Darshan's null module, which never has data */
    DLOG_POSIX,
    DLOG_MPIIO,
    DLOG_H5F,
    DLOG_H5D,
    DLOG_PNETCDF_FILE,
    DLOG_PNETCDF_VAR,
    DLOG_BGQ,
    DLOG_LUSTRE,
    DLOG_STDIO,
    DLOG_DXT_POSIX,
    DLOG_DXT_MPIIO,
    DLOG_MDHIM,
    DLOG_APXC,
    DLOG_APMPI,
    DLOG_HEATMAP,
    DLOG_DFS,
    DLOG_DAOS,
    DLOG_TEXTS = DLOG_SLOTS, /* name entries that only the trailer refers to */
    DLOG_PROCESS,
    DLOG_META,
    DLOG_LAYER_MPIIO,
    DLOG_LAYER_HDF5,
    DLOG_LAYER_PNETCDF,
    DLOG_LEVELS,
    DLOG_EXACT, /* EXACT and PATTERN hold traces, not records */
    DLOG_PATTERN,
    DLOG_REGIONS
};

/* A record is an array of words: its id, its rank, then its counters. */
typedef union {
    int64_t i;
    uint64_t u;
    double f;
} dlog_word;

enum dlog_direction { DLOG_READ, DLOG_WRITE };

struct dlog_extent {
    uint64_t offset, length;
};

struct dlog_header {
    char format[8];
    int64_t magic;
    uint8_t method;
    char trailer_mark[7]; /* padding in upstream Darshan, whose tools clear it when they drop the trailer */
    uint64_t partial;
    struct dlog_extent names;
    struct dlog_extent modules[DLOG_SLOTS];
    uint32_t versions[DLOG_SLOTS];
};

struct dlog_job_record {
    int64_t uid, start_sec, start_nsec, end_sec, end_nsec, nprocs, jobid;
    char metadata[DLOG_METADATA_SIZE];
};

/* The header of a trailer section. It is followed by `length` bytes of zlib streams, regardless of the log's
 * compression method. */
struct dlog_section {
    uint32_t tag, version;
    uint64_t length;
};

struct dlog_footer {
    uint64_t trailer_offset;
    uint32_t reserved;
    uint32_t checksum; /* CRC-32 of every byte of the file before this field */
    char magic[8];
};

/* The header of a HEATMAP record. It is followed by the write bins, then the read bins. */
struct dlog_heatmap_record {
    uint64_t id;
    int64_t rank;
    double bin_seconds;
    int64_t bins;
    uint64_t unused[2];
};

/* The header of a DXT record. It is followed by the segments of the writes, then those of the reads. */
struct dlog_trace_record {
    uint64_t id;
    int64_t rank, unused;
    char host[64];
    int64_t writes, reads;
};

struct dlog_segment {
    int64_t offset, length;
    double start, end;
};

/* The header of a LUSTRE record. It is followed by the components, then by the OST numbers of each component
 * as int64_t. */
struct dlog_lustre_record {
    uint64_t id;
    int64_t rank, components, stripes;
};

struct dlog_lustre_component {
    int64_t stripe_size, stripe_count, pattern, flags, start, end, mirror;
    char pool[16];
};

static inline uint64_t dlog_lustre_size(const struct dlog_lustre_record *record)
{
    return sizeof *record + record->components * sizeof(struct dlog_lustre_component) +
           record->stripes * sizeof(int64_t);
}

static_assert(sizeof(struct dlog_header) == 1328, "the header of format 3.41 has 1328 bytes");
static_assert(sizeof(struct dlog_job_record) == 1080, "the job record of format 3.41 has 1080 bytes");

#endif
