/* libdarshan-util: a streaming reader of Darshan logs, formats 3.00 to 3.41.
 *
 *     char error[DLOG_ERROR_SIZE];
 *     struct dlog_reader *log = dlog_reader_open(path, error);
 *     dlog_reader_select(log, DLOG_POSIX);
 *     for (const dlog_word *record; (record = dlog_reader_next(log));)
 *         use(dlog_reader_name(log, record[DLOG_ID].u), record[POSIX_BYTES_READ].i);
 *     if (dlog_reader_error(log)) ...
 *     dlog_reader_close(log);
 *
 * No function prints or starts a thread. Only one thread at a time may use a reader; separate readers share
 * no state. Returned strings and structures belong to the reader and are valid until it is closed, unless
 * stated otherwise. Strings from a log are untrusted and may hold any bytes, so escape them before displaying
 * them. */
#ifndef DARSHAN_READER_H
#define DARSHAN_READER_H

#include <darshan-log/counters.h>
#include <darshan-log/format.h>

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    DLOG_ERROR_SIZE = 512,    /* the size of an error message buffer, including the NUL */
    DLOG_MAX_RANKS = 1 << 24, /* a job region with a larger nprocs is treated as corrupt */
};

/* An open log. */
struct dlog_reader;

struct dlog_mount {
    const char *path, *type; /* the mount point and the file system type */
    size_t path_length;
};

/* One entry of the job's metadata. */
struct dlog_pair {
    const char *key, *value;
};

struct dlog_job_info {
    char format[8];          /* the format version, such as "3.41" */
    enum dlog_method method; /* the compression method of the regions before the trailer */
    bool has_trailer;        /* false for a log of upstream Darshan */
    int unknown_sections;    /* the number of trailer sections whose tags a later release assigned */
    /* The job region is corrupt. `nprocs` is then inferred from the records, `stored_size` is valid, and the
     * other members below are zero or empty. */
    bool lost;
    int64_t uid, jobid;
    int64_t nprocs;           /* number of ranks, from 1 to DLOG_MAX_RANKS */
    int64_t start_ns, end_ns; /* Unix times; `end_ns` is 0 in the temporary log of an unfinished job */
    double run_seconds;       /* the job's run time; never negative */
    const char *command;      /* the command line, with spaces between the arguments */
    const struct dlog_pair *metadata; /* key-value pairs, in file order */
    size_t metadata_count;
    const struct dlog_mount *mounts; /* mount table, sorted by decreasing path length */
    size_t mount_count;
    uint64_t stored_size; /* the compressed size of the job region in bytes */
};

struct dlog_region_info {
    uint64_t stored_size; /* the compressed size in bytes, or 0 if the region is absent */
    uint32_t version;     /* stored record version; dlog_reader_next converts to the current version */
    bool partial;         /* the profiler dropped some of this module's data, for lack of memory */
};

/* Opens a log file. A corrupt log opens if its header is readable; see dlog_reader_error.
 * @param path   The file to open.
 * @param error  Receives a message on failure.
 * @return A reader for dlog_reader_close, or null if the file cannot be read or is not a supported log. */
struct dlog_reader *dlog_reader_open(const char *path, char error[DLOG_ERROR_SIZE]);

/* Opens a log from a file descriptor.
 * @param fd     A regular file, which is read from offset 0, or a pipe, which is read into memory (up to 1
 * GiB). The caller owns it, and must keep it open until the reader is closed.
 * @param error  Receives a message on failure.
 * @return As for dlog_reader_open. */
struct dlog_reader *dlog_reader_open_fd(int fd, char error[DLOG_ERROR_SIZE]);

/* Frees a reader and everything that it returned.
 * @param log  The reader, or null. */
void dlog_reader_close(struct dlog_reader *log);

/* Describes the errors found so far. An error ends one region early and leaves the others readable, so one
 * check after reading is enough. Truncation, and any modification of a log that has a trailer, are detected
 * on opening.
 * @param log  The reader.
 * @return The messages, separated by "; ", or null if there has been no error. */
const char *dlog_reader_error(const struct dlog_reader *log);

/* Describes the job.
 * @param log  The reader.
 * @return The description; never null. */
const struct dlog_job_info *dlog_reader_job(const struct dlog_reader *log);

/* Looks up a metadata value.
 * @param log  The reader.
 * @param key  The key, such as "lib_ver".
 * @return The first value of `key`, or null if there is none. */
const char *dlog_reader_metadata(const struct dlog_reader *log, const char *key);

/* Finds the file system of a path.
 * @param log   The reader.
 * @param path  An absolute path, such as a record's name.
 * @return The mount with the longest mount point that contains `path`, or null if there is none. */
const struct dlog_mount *dlog_reader_mount(const struct dlog_reader *log, const char *path);

/* Looks up a name. The first call reads all names into memory. The selected region does not change.
 * @param log  The reader.
 * @param id   A record id, or the value of a text counter such as PROCESS_HOST.
 * @return The name or text, or null if the log has none for `id`. */
const char *dlog_reader_name(struct dlog_reader *log, uint64_t id);

/* Returns the name of a module or a trailer section.
 * @param region  Any value.
 * @return A static string such as "POSIX" or "MPI-IO"; null for DLOG_NAMES, DLOG_EXACT, DLOG_PATTERN and
 *         unassigned ids. */
const char *dlog_region_name(enum dlog_region region);

/* Describes how a region is stored.
 * @param log     The reader.
 * @param region  Any value; one that is out of range is reported as absent.
 * @return The description; never null. */
const struct dlog_region_info *dlog_reader_region(const struct dlog_reader *log, enum dlog_region region);

/* Positions the reader before the first record of a region. A region can be selected any number of times.
 * @param log     The reader.
 * @param region  The region. One that is absent, or that holds names or an exact or pattern trace, has no
 * records. An unsupported record version is reported through dlog_reader_error. */
void dlog_reader_select(struct dlog_reader *log, enum dlog_region region);

/* Reads the next record of the selected region.
 *
 * The record has the host's byte order and the current version's layout, with -1 in the counters that an old
 * version lacks. Its rank is DLOG_SHARED_RANK or from 0 to nprocs - 1. The constants of counters.h index its
 * words. HEATMAP, LUSTRE and DXT records are the structures of format.h, with validated element counts.
 * @param log  The reader.
 * @return The record, or null at the end of the region or after an error. The caller may modify it. It is
 * valid until the next call of this function or of dlog_reader_select. */
dlog_word *dlog_reader_next(struct dlog_reader *log);

/* Returns the size of the record that dlog_reader_next returned last.
 * @param log  The reader.
 * @return The size in bytes, excluding the segments of a DXT record. */
size_t dlog_reader_record_size(const struct dlog_reader *log);

/* Reads the next segments of the current DXT record. All writes precede all reads. dlog_reader_next skips the
 * segments that have not been read.
 * @param log        The reader.
 * @param segments   Receives an array, which is valid until the next call of this function, dlog_reader_next
 * or dlog_reader_select.
 * @param direction  Receives the direction of all segments in the array.
 * @return The number of segments, or 0 at the end of the record and for a record of another module. */
size_t dlog_reader_segments(struct dlog_reader *log, struct dlog_segment **segments,
                            enum dlog_direction *direction);

/* Selects the member of struct dlog_field that holds the value: `value.i`, `value.u`, `value.f` or `text`. */
enum dlog_type { DLOG_INTEGER, DLOG_UNSIGNED, DLOG_REAL, DLOG_STRING };

/* One named value of a record. */
struct dlog_field {
    const char *name;
    enum dlog_type type;
    dlog_word value;
    const char *text; /* set only for DLOG_STRING */
    size_t name_length;
    int64_t index; /* the index in an array, which darshan-parser appends to `name`, or -1 for a scalar */
};

/* The callback of dlog_reader_fields.
 * @param field    The value. It and its strings are valid only during the call.
 * @param context  The pointer that was passed to dlog_reader_fields. */
typedef void dlog_field_visitor(const struct dlog_field *field, void *context);

/* Visits each value of a record of any module, with the names and in the order of darshan-parser.
 * @param log      The reader, which resolves text counters.
 * @param region   The region that the record belongs to.
 * @param record   A record from dlog_reader_next, or a copy of one.
 * @param size     Its size, from dlog_reader_record_size.
 * @param visit    Is called once for each value.
 * @param context  Is passed to `visit`. */
void dlog_reader_fields(struct dlog_reader *log, enum dlog_region region, const dlog_word *record,
                        size_t size, dlog_field_visitor *visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
