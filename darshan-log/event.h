/* The layers, operations and flags of trace events. Their numeric values are part of the log format. */
#ifndef DARSHAN_LOG_EVENT_H
#define DARSHAN_LOG_EVENT_H

#include <stdint.h>

enum dlog_trace_kind { DLOG_NO_TRACE, DLOG_DXT_TRACE, DLOG_EXACT_TRACE, DLOG_PATTERN_TRACE };

enum dlog_layer { DLOG_AT_POSIX, DLOG_AT_STDIO, DLOG_AT_MPIIO, DLOG_AT_HDF5, DLOG_AT_PNETCDF, DLOG_LAYERS };

/* X(enumerator suffix, name). Unless a comment says otherwise, an event's offset is -1 and its size is 0. */
// clang-format off
#define DLOG_OPERATIONS(X) \
    X(READ, "read")             /* offset: of the first byte in the file, or -1; size: bytes transferred */ \
    X(WRITE, "write")           /* as for READ */ \
    X(OPEN, "open")             /* flags: the open mode; size at MPI-IO: ranks in the communicator */ \
    X(CLOSE, "close") \
    X(SEEK, "seek")             /* offset: the new position */ \
    X(STAT, "stat") \
    X(SYNC, "sync")             /* fsync, fdatasync or sync_file_range; fflush at STDIO */ \
    X(DUP, "dup")               /* dup or fileno: an additional descriptor, which can have its own CLOSE */ \
    X(UNLINK, "unlink") \
    X(MKDIR, "mkdir") \
    X(RMDIR, "rmdir") \
    X(OPENDIR, "opendir") \
    X(READDIR, "readdir") \
    X(RENAME, "rename")         /* the old name; RENAME_TO follows, unless the new name is excluded */ \
    X(RENAME_TO, "rename-to")   /* the new name of the preceding RENAME; not a separate call */ \
    X(TRUNCATE, "truncate")     /* offset: the new length */ \
    X(ALLOCATE, "allocate")     /* offset and size: the allocated range */ \
    X(ACCESS, "access") \
    X(LINK, "link")             /* link, symlink or readlink */ \
    X(ATTRIBUTE, "attribute")   /* chmod, chown or utime */ \
    X(LOCK, "lock") \
    X(VIEW, "view")             /* offset: the displacement; size: the filetype's extent, or 0 if it is contiguous */ \
    X(VIEW_BLOCK, "view-block") /* not a call: one contiguous block of the filetype, at an offset from the displacement */ \
    X(WAIT, "wait")             /* a wait, a test or the end of a split collective */ \
    X(OTHER, "other") \
    X(MAP, "map")               /* offset and size: the range that mmap mapped */
// clang-format on

#define DLOG_OPERATION_ENUM(name, text) DLOG_OP_##name,
enum dlog_operation { DLOG_OPERATIONS(DLOG_OPERATION_ENUM) DLOG_OPERATION_COUNT };

enum dlog_event_flag {
    DLOG_COLLECTIVE = 1 << 0,
    DLOG_NONBLOCKING =
        1 << 1, /* MPI-IO: the call only started the transfer; POSIX: the transfer ran until `end` */
    DLOG_POSITIONED = 1 << 2, /* the call has an explicit offset, like pwrite and MPI_File_write_at */
    DLOG_SHARED_POINTER = 1 << 3,
    DLOG_BY_DESCRIPTOR = 1 << 4, /* the call takes a descriptor: fstat, not stat */
    DLOG_DATA_ONLY = 1 << 5,     /* the call is fdatasync, not fsync */
    DLOG_INCOMPLETE = 1 << 6,    /* a view with too many blocks to list */
    /* The mode of an open. */
    DLOG_FOR_READING = 1 << 7,
    DLOG_FOR_WRITING = 1 << 8,
    DLOG_CREATE = 1 << 9,
    DLOG_EXCLUSIVE = 1 << 10,
    DLOG_TRUNCATE = 1 << 11,
    DLOG_APPEND = 1 << 12,
    DLOG_DIRECT = 1 << 13,
    DLOG_SYNCHRONOUS = 1 << 14,
    DLOG_DELETE_ON_CLOSE = 1 << 15,
};

#endif
