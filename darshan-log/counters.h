/* One table for each counter set: X(name, merge rule, description), in the order of the record's words. Each
 * name is also an enumerator for the index of its word in a record. `darshan counters` explains the merge
 * rules. */
#ifndef DARSHAN_LOG_COUNTERS_H
#define DARSHAN_LOG_COUNTERS_H

// clang-format off
#define DLOG_SIZE_BINS(X, P, calls) \
    X(P##_0_100, SUM, calls " of up to 100 bytes") \
    X(P##_100_1K, SUM, calls " of 101 bytes to 1 KiB") \
    X(P##_1K_10K, SUM, calls " of over 1 KiB, up to 10 KiB") \
    X(P##_10K_100K, SUM, calls " of over 10 KiB, up to 100 KiB") \
    X(P##_100K_1M, SUM, calls " of over 100 KiB, up to 1 MiB") \
    X(P##_1M_4M, SUM, calls " of over 1 MiB, up to 4 MiB") \
    X(P##_4M_10M, SUM, calls " of over 4 MiB, up to 10 MiB") \
    X(P##_10M_100M, SUM, calls " of over 10 MiB, up to 100 MiB") \
    X(P##_100M_1G, SUM, calls " of over 100 MiB, up to 1 GiB") \
    X(P##_1G_PLUS, SUM, calls " of over 1 GiB")

#define DLOG_TOP_FOUR(X, P, S, what) \
    X(P##1_##S, TALLY, what ", most common") \
    X(P##2_##S, TALLY, what ", second most common") \
    X(P##3_##S, TALLY, what ", third most common") \
    X(P##4_##S, TALLY, what ", fourth most common")

#define DLOG_FIVE_DIMENSIONS(X, P, rule, what) \
    X(P##_D1, rule, what ", dimension 1") X(P##_D2, rule, what ", dimension 2") \
    X(P##_D3, rule, what ", dimension 3") X(P##_D4, rule, what ", dimension 4") \
    X(P##_D5, rule, what ", dimension 5")

#define DLOG_SHAPE(X, P, nth) \
    X(P##_ACCESS, TALLY, "bytes of the " nth " common access") \
    DLOG_FIVE_DIMENSIONS(X, P##_LENGTH, TALLY, "length of that access in elements") \
    DLOG_FIVE_DIMENSIONS(X, P##_STRIDE, TALLY, "stride of that access in elements")

#define DLOG_TOP_SHAPES(X, P) \
    DLOG_SHAPE(X, P##_ACCESS1, "most") DLOG_SHAPE(X, P##_ACCESS2, "second most") \
    DLOG_SHAPE(X, P##_ACCESS3, "third most") DLOG_SHAPE(X, P##_ACCESS4, "fourth most") \
    DLOG_TOP_FOUR(X, P##_ACCESS, COUNT, "occurrences of the access")

#define DLOG_BYTES(X, P) \
    X(P##_BYTES_READ, SUM, "bytes read") \
    X(P##_BYTES_WRITTEN, SUM, "bytes written")

#define DLOG_SWITCHES(X, P) X(P##_RW_SWITCHES, SUM, "switches between reading and writing")

#define DLOG_LONGEST_SIZES(X, P) \
    X(P##_MAX_READ_TIME_SIZE, PAIRED, "bytes of the slowest read") \
    X(P##_MAX_WRITE_TIME_SIZE, PAIRED, "bytes of the slowest write")

#define DLOG_AGGREGATE_SIZES(X, P) \
    DLOG_LONGEST_SIZES(X, P) \
    DLOG_SIZE_BINS(X, P##_SIZE_READ_AGG, "reads") \
    DLOG_SIZE_BINS(X, P##_SIZE_WRITE_AGG, "writes")

#define DLOG_EXTREME_RANKS(X, P) \
    X(P##_FASTEST_RANK, RANK_INTEGER, "in a shared record: the rank with the shortest I/O time") \
    X(P##_FASTEST_RANK_BYTES, RANK_INTEGER, "bytes read and written by the fastest rank") \
    X(P##_SLOWEST_RANK, RANK_INTEGER, "in a shared record: the rank with the longest I/O time") \
    X(P##_SLOWEST_RANK_BYTES, RANK_INTEGER, "bytes read and written by the slowest rank")

#define DLOG_EXTREME_TIMES(X, P) \
    X(P##_F_FASTEST_RANK_TIME, RANK_REAL, "I/O seconds of the fastest rank") \
    X(P##_F_SLOWEST_RANK_TIME, RANK_REAL, "I/O seconds of the slowest rank")

#define DLOG_VARIANCES(X, P) \
    X(P##_F_VARIANCE_RANK_TIME, RANK_REAL, "variance of the ranks' I/O seconds") \
    X(P##_F_VARIANCE_RANK_BYTES, RANK_REAL, "variance of the ranks' bytes")

#define DLOG_FIRST_STAMP(X, P, call) X(P##_START_TIMESTAMP, FIRST, "start time of the first " call)
#define DLOG_LAST_STAMP(X, P, call) X(P##_END_TIMESTAMP, LAST, "end time of the last " call)

#define DLOG_TRANSFER_TIMES(X, P) \
    DLOG_FIRST_STAMP(X, P##_F_OPEN, "open") DLOG_FIRST_STAMP(X, P##_F_READ, "read") \
    DLOG_FIRST_STAMP(X, P##_F_WRITE, "write") DLOG_FIRST_STAMP(X, P##_F_CLOSE, "close") \
    DLOG_LAST_STAMP(X, P##_F_OPEN, "open") DLOG_LAST_STAMP(X, P##_F_READ, "read") \
    DLOG_LAST_STAMP(X, P##_F_WRITE, "write") DLOG_LAST_STAMP(X, P##_F_CLOSE, "close") \
    X(P##_F_READ_TIME, TIME, "seconds in reads") \
    X(P##_F_WRITE_TIME, TIME, "seconds in writes and syncs") \
    X(P##_F_META_TIME, TIME, "seconds in all other calls") \
    X(P##_F_MAX_READ_TIME, LONGEST, "seconds of the slowest read") \
    X(P##_F_MAX_WRITE_TIME, LONGEST, "seconds of the slowest write") \
    DLOG_EXTREME_TIMES(X, P)

#define POSIX_COUNTERS(X) \
    X(POSIX_OPENS, SUM, "opens, including fileno calls and duplicated descriptors") \
    X(POSIX_FILENOS, SUM, "fileno calls") \
    X(POSIX_DUPS, SUM, "duplicated descriptors") \
    X(POSIX_READS, SUM, "reads") \
    X(POSIX_WRITES, SUM, "writes") \
    X(POSIX_SEEKS, SUM, "seeks") \
    X(POSIX_STATS, SUM, "calls of the stat family") \
    X(POSIX_MMAPS, SUM, "mmap calls") \
    X(POSIX_FSYNCS, SUM, "fsync calls") \
    X(POSIX_FDSYNCS, SUM, "fdatasync calls") \
    X(POSIX_RENAME_SOURCES, SUM, "renames from this name") \
    X(POSIX_RENAME_TARGETS, SUM, "renames to this name") \
    X(POSIX_RENAMED_FROM, REFERENCE, "record id of the first name that was renamed to this one") \
    X(POSIX_MODE, ANY, "permission bits requested at creation") \
    DLOG_BYTES(X, POSIX) \
    X(POSIX_MAX_BYTE_READ, MAX, "highest offset read") \
    X(POSIX_MAX_BYTE_WRITTEN, MAX, "highest offset written") \
    X(POSIX_CONSEC_READS, SUM, "reads that began at the offset where the previous read ended") \
    X(POSIX_CONSEC_WRITES, SUM, "writes that began at the offset where the previous write ended") \
    X(POSIX_SEQ_READS, SUM, "reads that began at or after the offset where the previous read ended") \
    X(POSIX_SEQ_WRITES, SUM, "writes that began at or after the offset where the previous write ended") \
    DLOG_SWITCHES(X, POSIX) \
    X(POSIX_MEM_NOT_ALIGNED, SUM, "transfers whose buffer address was not a multiple of POSIX_MEM_ALIGNMENT") \
    X(POSIX_MEM_ALIGNMENT, ANY, "required buffer alignment in bytes") \
    X(POSIX_FILE_NOT_ALIGNED, SUM, "transfers whose file offset was not a multiple of POSIX_FILE_ALIGNMENT") \
    X(POSIX_FILE_ALIGNMENT, ANY, "block size of the file system") \
    DLOG_LONGEST_SIZES(X, POSIX) \
    DLOG_SIZE_BINS(X, POSIX_SIZE_READ, "reads") \
    DLOG_SIZE_BINS(X, POSIX_SIZE_WRITE, "writes") \
    DLOG_TOP_FOUR(X, POSIX_STRIDE, STRIDE, "stride: bytes between the end of a transfer and the start of the next") \
    DLOG_TOP_FOUR(X, POSIX_STRIDE, COUNT, "occurrences of the stride") \
    DLOG_TOP_FOUR(X, POSIX_ACCESS, ACCESS, "transfer size") \
    DLOG_TOP_FOUR(X, POSIX_ACCESS, COUNT, "occurrences of the size") \
    DLOG_EXTREME_RANKS(X, POSIX) \
    DLOG_TRANSFER_TIMES(X, POSIX) \
    DLOG_VARIANCES(X, POSIX)

#define MPIIO_COUNTERS(X) \
    X(MPIIO_INDEP_OPENS, SUM, "opens on a communicator of one rank") \
    X(MPIIO_COLL_OPENS, SUM, "opens on a communicator of more than one rank") \
    X(MPIIO_INDEP_READS, SUM, "independent reads") \
    X(MPIIO_INDEP_WRITES, SUM, "independent writes") \
    X(MPIIO_COLL_READS, SUM, "collective reads") \
    X(MPIIO_COLL_WRITES, SUM, "collective writes") \
    X(MPIIO_SPLIT_READS, SUM, "split collective reads") \
    X(MPIIO_SPLIT_WRITES, SUM, "split collective writes") \
    X(MPIIO_NB_READS, SUM, "non-blocking reads") \
    X(MPIIO_NB_WRITES, SUM, "non-blocking writes") \
    X(MPIIO_SYNCS, SUM, "syncs") \
    X(MPIIO_HINTS, SUM, "calls that passed hints") \
    X(MPIIO_VIEWS, SUM, "MPI_File_set_view calls") \
    X(MPIIO_MODE, ANY, "access mode of the latest open") \
    DLOG_BYTES(X, MPIIO) \
    DLOG_SWITCHES(X, MPIIO) \
    DLOG_AGGREGATE_SIZES(X, MPIIO) \
    DLOG_TOP_FOUR(X, MPIIO_ACCESS, ACCESS, "transfer size") \
    DLOG_TOP_FOUR(X, MPIIO_ACCESS, COUNT, "occurrences of the size") \
    DLOG_EXTREME_RANKS(X, MPIIO) \
    DLOG_TRANSFER_TIMES(X, MPIIO) \
    DLOG_VARIANCES(X, MPIIO)

#define STDIO_COUNTERS(X) \
    X(STDIO_OPENS, SUM, "opens, including fdopen calls") \
    X(STDIO_FDOPENS, SUM, "fdopen calls") \
    X(STDIO_READS, SUM, "reads") \
    X(STDIO_WRITES, SUM, "writes") \
    X(STDIO_SEEKS, SUM, "seeks") \
    X(STDIO_FLUSHES, SUM, "flushes") \
    X(STDIO_BYTES_WRITTEN, SUM, "bytes written to the stream") \
    X(STDIO_BYTES_READ, SUM, "bytes read from the stream") \
    X(STDIO_MAX_BYTE_READ, MAX, "highest offset read") \
    X(STDIO_MAX_BYTE_WRITTEN, MAX, "highest offset written") \
    DLOG_EXTREME_RANKS(X, STDIO) \
    X(STDIO_F_META_TIME, TIME, "seconds in opens, seeks and closes") \
    X(STDIO_F_WRITE_TIME, TIME, "seconds in flushes, and in writes that did not fit the stream's buffer") \
    X(STDIO_F_READ_TIME, TIME, "seconds in reads that needed more data than the stream's buffer held") \
    DLOG_FIRST_STAMP(X, STDIO_F_OPEN, "open") DLOG_FIRST_STAMP(X, STDIO_F_CLOSE, "close") \
    DLOG_FIRST_STAMP(X, STDIO_F_WRITE, "write") DLOG_FIRST_STAMP(X, STDIO_F_READ, "read") \
    DLOG_LAST_STAMP(X, STDIO_F_OPEN, "open") DLOG_LAST_STAMP(X, STDIO_F_CLOSE, "close") \
    DLOG_LAST_STAMP(X, STDIO_F_WRITE, "write") DLOG_LAST_STAMP(X, STDIO_F_READ, "read") \
    DLOG_EXTREME_TIMES(X, STDIO) \
    DLOG_VARIANCES(X, STDIO)

#define H5F_COUNTERS(X) \
    X(H5F_OPENS, SUM, "creates and opens") \
    X(H5F_FLUSHES, SUM, "flushes") \
    X(H5F_USE_MPIIO, MAX, "1 if opened with the MPI-IO driver") \
    DLOG_FIRST_STAMP(X, H5F_F_OPEN, "open") DLOG_FIRST_STAMP(X, H5F_F_CLOSE, "close") \
    DLOG_LAST_STAMP(X, H5F_F_OPEN, "open") DLOG_LAST_STAMP(X, H5F_F_CLOSE, "close") \
    X(H5F_F_META_TIME, TIME, "seconds in opens, flushes and closes")

#define H5D_COUNTERS(X) \
    X(H5D_FILE_REC_ID, REFERENCE, "record id of the file") \
    X(H5D_OPENS, SUM, "creates and opens") \
    X(H5D_READS, SUM, "reads") \
    X(H5D_WRITES, SUM, "writes") \
    X(H5D_FLUSHES, SUM, "flushes") \
    DLOG_BYTES(X, H5D) \
    DLOG_SWITCHES(X, H5D) \
    X(H5D_REGULAR_HYPERSLAB_SELECTS, SUM, "transfers of a regular hyperslab") \
    X(H5D_IRREGULAR_HYPERSLAB_SELECTS, SUM, "transfers of an irregular hyperslab") \
    X(H5D_POINT_SELECTS, SUM, "transfers of a list of points") \
    DLOG_AGGREGATE_SIZES(X, H5D) \
    DLOG_TOP_SHAPES(X, H5D) \
    X(H5D_DATASPACE_NDIMS, ANY, "number of dimensions, or -1 if unknown") \
    X(H5D_DATASPACE_NPOINTS, ANY, "number of elements, or -1 if unknown") \
    X(H5D_DATATYPE_SIZE, ANY, "bytes of a stored element, or -1 if unknown") \
    DLOG_FIVE_DIMENSIONS(X, H5D_CHUNK_SIZE, ANY, "chunk shape in reverse order, or -1 if unknown") \
    X(H5D_USE_MPIIO_COLLECTIVE, MAX, "1 if a transfer requested collective I/O") \
    X(H5D_USE_DEPRECATED, MAX, "1 if opened by H5Dcreate1 or H5Dopen1") \
    DLOG_EXTREME_RANKS(X, H5D) \
    DLOG_TRANSFER_TIMES(X, H5D) \
    DLOG_VARIANCES(X, H5D)

#define PNETCDF_FILE_COUNTERS(X) \
    X(PNETCDF_FILE_CREATES, SUM, "creates") \
    X(PNETCDF_FILE_OPENS, SUM, "opens") \
    X(PNETCDF_FILE_REDEFS, SUM, "ncmpi_redef calls") \
    X(PNETCDF_FILE_INDEP_WAITS, SUM, "independent waits") \
    X(PNETCDF_FILE_COLL_WAITS, SUM, "collective waits") \
    X(PNETCDF_FILE_SYNCS, SUM, "syncs") \
    DLOG_BYTES(X, PNETCDF_FILE) \
    X(PNETCDF_FILE_WAIT_FAILURES, SUM, "waits that failed") \
    DLOG_FIRST_STAMP(X, PNETCDF_FILE_F_OPEN, "open") DLOG_FIRST_STAMP(X, PNETCDF_FILE_F_CLOSE, "close") \
    DLOG_FIRST_STAMP(X, PNETCDF_FILE_F_WAIT, "wait") DLOG_LAST_STAMP(X, PNETCDF_FILE_F_OPEN, "open") \
    DLOG_LAST_STAMP(X, PNETCDF_FILE_F_CLOSE, "close") DLOG_LAST_STAMP(X, PNETCDF_FILE_F_WAIT, "wait") \
    X(PNETCDF_FILE_F_META_TIME, TIME, "seconds in opens, closes, syncs and changes of mode") \
    X(PNETCDF_FILE_F_WAIT_TIME, TIME, "seconds in waits")

#define DLOG_VARIABLE_CALLS(X, P, op) \
    X(P##_VAR, SUM, op "_var calls") X(P##_VAR1, SUM, op "_var1 calls") \
    X(P##_VARA, SUM, op "_vara calls") X(P##_VARS, SUM, op "_vars calls") \
    X(P##_VARM, SUM, op "_varm calls") X(P##_VARN, SUM, op "_varn calls")

#define PNETCDF_VAR_COUNTERS(X) \
    X(PNETCDF_VAR_FILE_REC_ID, REFERENCE, "record id of the file") \
    X(PNETCDF_VAR_OPENS, SUM, "variable definitions and lookups") \
    X(PNETCDF_VAR_INDEP_READS, SUM, "independent reads") \
    X(PNETCDF_VAR_INDEP_WRITES, SUM, "independent writes") \
    X(PNETCDF_VAR_COLL_READS, SUM, "collective reads") \
    X(PNETCDF_VAR_COLL_WRITES, SUM, "collective writes") \
    X(PNETCDF_VAR_NB_READS, SUM, "non-blocking reads") \
    X(PNETCDF_VAR_NB_WRITES, SUM, "non-blocking writes") \
    DLOG_BYTES(X, PNETCDF_VAR) \
    DLOG_SWITCHES(X, PNETCDF_VAR) \
    DLOG_VARIABLE_CALLS(X, PNETCDF_VAR_PUT, "put") X(PNETCDF_VAR_PUT_VARD, SUM, "put_vard calls") \
    DLOG_VARIABLE_CALLS(X, PNETCDF_VAR_GET, "get") X(PNETCDF_VAR_GET_VARD, SUM, "get_vard calls") \
    DLOG_VARIABLE_CALLS(X, PNETCDF_VAR_IPUT, "iput") \
    DLOG_VARIABLE_CALLS(X, PNETCDF_VAR_IGET, "iget") \
    DLOG_VARIABLE_CALLS(X, PNETCDF_VAR_BPUT, "bput") \
    DLOG_AGGREGATE_SIZES(X, PNETCDF_VAR) \
    DLOG_TOP_SHAPES(X, PNETCDF_VAR) \
    X(PNETCDF_VAR_NDIMS, ANY, "number of dimensions") \
    X(PNETCDF_VAR_NPOINTS, ANY, "number of elements, excluding the unlimited dimension, or -1 if unknown") \
    X(PNETCDF_VAR_DATATYPE_SIZE, ANY, "bytes of a stored element") \
    X(PNETCDF_VAR_IS_RECORD_VAR, MAX, "1 if the first dimension is unlimited") \
    DLOG_EXTREME_RANKS(X, PNETCDF_VAR) \
    DLOG_TRANSFER_TIMES(X, PNETCDF_VAR) \
    DLOG_VARIANCES(X, PNETCDF_VAR)

#define DLOG_OBJECT_TRANSFERS(X, P) \
    DLOG_BYTES(X, P) \
    DLOG_SWITCHES(X, P) \
    DLOG_LONGEST_SIZES(X, P) \
    DLOG_SIZE_BINS(X, P##_SIZE_READ, "reads") \
    DLOG_SIZE_BINS(X, P##_SIZE_WRITE, "writes") \
    DLOG_TOP_FOUR(X, P##_ACCESS, ACCESS, "transfer size") \
    DLOG_TOP_FOUR(X, P##_ACCESS, COUNT, "occurrences of the size")

/* The counters are followed by the UUIDs of the pool and the container. The tools read and merge DFS records, but the runtime does not create them. */
#define DFS_COUNTERS(X) \
    X(DFS_OPENS, SUM, "opens") \
    X(DFS_GLOBAL_OPENS, SUM, "opens from a global handle") \
    X(DFS_LOOKUPS, SUM, "lookups") \
    X(DFS_DUPS, SUM, "duplicated handles") \
    X(DFS_READS, SUM, "reads") \
    X(DFS_READXS, SUM, "reads of several extents") \
    X(DFS_WRITES, SUM, "writes") \
    X(DFS_WRITEXS, SUM, "writes of several extents") \
    X(DFS_NB_READS, SUM, "non-blocking reads") \
    X(DFS_NB_WRITES, SUM, "non-blocking writes") \
    X(DFS_GET_SIZES, SUM, "size queries") \
    X(DFS_PUNCHES, SUM, "punches") \
    X(DFS_REMOVES, SUM, "removals") \
    X(DFS_STATS, SUM, "stat and setattr calls") \
    DLOG_OBJECT_TRANSFERS(X, DFS) \
    X(DFS_CHUNK_SIZE, ANY, "bytes of a chunk") \
    DLOG_EXTREME_RANKS(X, DFS) \
    DLOG_TRANSFER_TIMES(X, DFS)

/* As for DFS, and the UUIDs are followed by the high and low words of the object id. */
#define DAOS_COUNTERS(X) \
    X(DAOS_OBJ_OPENS, SUM, "object opens") \
    X(DAOS_OBJ_FETCHES, SUM, "object reads") \
    X(DAOS_OBJ_UPDATES, SUM, "object writes") \
    X(DAOS_OBJ_PUNCHES, SUM, "object punches") \
    X(DAOS_OBJ_DKEY_PUNCHES, SUM, "punches of distribution keys") \
    X(DAOS_OBJ_AKEY_PUNCHES, SUM, "punches of attribute keys") \
    X(DAOS_OBJ_DKEY_LISTS, SUM, "listings of distribution keys") \
    X(DAOS_OBJ_AKEY_LISTS, SUM, "listings of attribute keys") \
    X(DAOS_OBJ_RECX_LISTS, SUM, "listings of extents") \
    X(DAOS_ARRAY_OPENS, SUM, "array creates and opens") \
    X(DAOS_ARRAY_READS, SUM, "array reads") \
    X(DAOS_ARRAY_WRITES, SUM, "array writes") \
    X(DAOS_ARRAY_GET_SIZES, SUM, "array size queries") \
    X(DAOS_ARRAY_SET_SIZES, SUM, "array resizes") \
    X(DAOS_ARRAY_STATS, SUM, "array stat calls") \
    X(DAOS_ARRAY_PUNCHES, SUM, "array punches") \
    X(DAOS_ARRAY_DESTROYS, SUM, "array removals") \
    X(DAOS_KV_OPENS, SUM, "key-value store opens") \
    X(DAOS_KV_GETS, SUM, "values read") \
    X(DAOS_KV_PUTS, SUM, "values written") \
    X(DAOS_KV_REMOVES, SUM, "values removed") \
    X(DAOS_KV_LISTS, SUM, "listings of keys") \
    X(DAOS_KV_DESTROYS, SUM, "key-value store removals") \
    X(DAOS_NB_OPS, SUM, "non-blocking calls") \
    DLOG_OBJECT_TRANSFERS(X, DAOS) \
    X(DAOS_OBJ_OTYPE, ANY, "object type") \
    X(DAOS_ARRAY_CELL_SIZE, ANY, "bytes of an array's cell") \
    X(DAOS_ARRAY_CHUNK_SIZE, ANY, "size of an array's chunk") \
    DLOG_EXTREME_RANKS(X, DAOS) \
    DLOG_TRANSFER_TIMES(X, DAOS)

/* The following counter sets are stored in the trailer. */

/* One record for each state file: a process starts a new one after exec and after MPI_Finalize. A value of -1 means unknown. */
#define PROCESS_COUNTERS(X) \
    X(PROCESS_HOST, TEXT, "host name") \
    X(PROCESS_COMMAND, TEXT, "command line, with secrets masked") \
    X(PROCESS_PID, ANY, "process id, or minus the number of merged processes") \
    X(PROCESS_PARENT_PID, ANY, "the parent's process id") \
    X(PROCESS_ENDING, ANY, "termination: 0 unknown (killed), 1 exit, 2 exec, 3 MPI_Finalize, 4 signal, 5 running, 6 MPI_Abort, 7 sandbox") \
    X(PROCESS_STATUS, ANY, "exit status, signal number or abort code") \
    X(PROCESS_THREADS, MAX, "maximum number of concurrent threads that did I/O") \
    X(PROCESS_BYTES_READ, SUM, "bytes read in the process's POSIX and STDIO records") \
    X(PROCESS_BYTES_WRITTEN, SUM, "bytes written in the process's POSIX and STDIO records") \
    X(PROCESS_IGNORED_BYTES_READ, SUM, "bytes read from pipes, sockets and excluded files") \
    X(PROCESS_IGNORED_BYTES_WRITTEN, SUM, "bytes written to pipes, sockets and excluded files") \
    X(PROCESS_KERNEL_BYTES_READ, SUM, "bytes of the process's read system calls (rchar in /proc/PID/io), excluding children") \
    X(PROCESS_KERNEL_BYTES_WRITTEN, SUM, "bytes of the process's write system calls (wchar in /proc/PID/io), excluding children") \
    X(PROCESS_STORAGE_BYTES_READ, SUM, "bytes fetched from storage (read_bytes in /proc/PID/io), including mapped pages") \
    X(PROCESS_STORAGE_BYTES_WRITTEN, SUM, "bytes sent to storage (write_bytes in /proc/PID/io), including mapped pages") \
    X(PROCESS_CHILDREN_BYTES_READ, SUM, "bytes of the read system calls of the children that the process waited for") \
    X(PROCESS_CHILDREN_BYTES_WRITTEN, SUM, "bytes of the write system calls of the children that the process waited for") \
    X(PROCESS_PEAK_MEMORY, MAX, "peak resident set size in bytes") \
    X(PROCESS_MINOR_FAULTS, SUM, "minor page faults") \
    X(PROCESS_MAJOR_FAULTS, SUM, "major page faults") \
    X(PROCESS_CYCLES, SUM, "CPU cycles of the main thread in user mode, with DARSHAN_HARDWARE_COUNTERS") \
    X(PROCESS_INSTRUCTIONS, SUM, "instructions of the main thread in user mode, with DARSHAN_HARDWARE_COUNTERS") \
    X(PROCESS_CACHE_MISSES, SUM, "last-level cache misses of the main thread in user mode, with DARSHAN_HARDWARE_COUNTERS") \
    X(PROCESS_F_START_TIMESTAMP, FIRST, "start time of the process") \
    X(PROCESS_F_END_TIMESTAMP, LAST, "end time of the process or, if it was killed, its latest recorded timestamp") \
    X(PROCESS_F_IO_TIME, TIME, "seconds in POSIX and STDIO calls") \
    X(PROCESS_F_USER_TIME, TIME, "CPU seconds in user mode") \
    X(PROCESS_F_SYSTEM_TIME, TIME, "CPU seconds in the kernel")

/* Calls for which the POSIX module has no counter. Their time is also included in the times of the POSIX record with the same id. A call that fails on a path is counted for the path's directory. */
#define META_OPERATIONS(X, Y) \
    Y(X, UNLINK, "unlink and remove calls") \
    Y(X, MKDIR, "mkdir calls") \
    Y(X, RMDIR, "rmdir calls") \
    Y(X, OPENDIR, "opens of a directory, and opens with O_PATH") \
    Y(X, READDIR, "readdir, getdents and scandir calls") \
    Y(X, OTHER_STAT, "statfs calls, and stat calls on anything but a regular file") \
    Y(X, RENAME, "renames") \
    Y(X, TRUNCATE, "truncate calls") \
    Y(X, FALLOCATE, "fallocate calls") \
    Y(X, ACCESS, "access calls") \
    Y(X, LINK, "link, symlink and readlink calls") \
    Y(X, LOCK, "file lock, unlock and lock query calls") \
    Y(X, ATTRIBUTE, "changes of mode, owner or times") \
    Y(X, SYNC, "fsync, fdatasync and sync_file_range calls") \
    Y(X, FAILED_OPEN, "opens that failed") \
    Y(X, FAILED_LOOKUP, "stat, access and readlink calls that failed") \
    Y(X, FAILED_TRANSFER, "reads and writes that failed") \
    Y(X, FAILED_OTHER, "other calls that failed")
#define META_CALLS_ROW(X, name, meaning) X(META_##name##_CALLS, SUM, meaning)
#define META_TIME_ROW(X, name, meaning) X(META_F_##name##_TIME, TIME, "seconds in " meaning)
#define META_COUNTERS(X) \
    META_OPERATIONS(X, META_CALLS_ROW) \
    X(META_BYTES_MAPPED, SUM, "bytes mapped into memory") \
    META_OPERATIONS(X, META_TIME_ROW)

/* The calls of one I/O library on one file, and the I/O that they caused in the layers below. */
#define LAYER_COUNTERS(X) \
    X(LAYER_CALLS, SUM, "calls of this layer") \
    DLOG_BYTES(X, LAYER) \
    X(LAYER_MPIIO_CALLS, SUM, "MPI-IO calls caused by this layer's calls") \
    X(LAYER_MPIIO_BYTES_READ, SUM, "bytes read by the MPI-IO calls that this layer caused") \
    X(LAYER_MPIIO_BYTES_WRITTEN, SUM, "bytes written by the MPI-IO calls that this layer caused") \
    X(LAYER_POSIX_CALLS, SUM, "POSIX calls caused by this layer's calls, directly or through MPI-IO") \
    X(LAYER_POSIX_BYTES_READ, SUM, "bytes read by the POSIX calls that this layer caused") \
    X(LAYER_POSIX_BYTES_WRITTEN, SUM, "bytes written by the POSIX calls that this layer caused") \
    X(LAYER_IO_RANKS, SUM, "number of ranks on which this layer caused POSIX reads or writes") \
    X(LAYER_MAX_RANK_POSIX_BYTES, MAX, "maximum over ranks of the POSIX bytes that this layer caused") \
    X(LAYER_F_TIME, TIME, "inclusive time: seconds in this layer's calls, including the layers below") \
    X(LAYER_F_OWN_TIME, TIME, "exclusive time: seconds in this layer's calls, excluding the layers below") \
    X(LAYER_F_MPIIO_TIME, TIME, "seconds in the MPI-IO calls that this layer caused") \
    X(LAYER_F_POSIX_TIME, TIME, "seconds in the POSIX calls that this layer caused")

#define DLOG_BY_LEVEL(X, S, rule, what) \
    X(LEVELS_##S##_0, rule, what " at level 0: independent, contiguous") \
    X(LEVELS_##S##_1, rule, what " at level 1: collective, contiguous") \
    X(LEVELS_##S##_2, rule, what " at level 2: independent, through a non-contiguous view") \
    X(LEVELS_##S##_3, rule, what " at level 3: collective, through a non-contiguous view")

/* A file's MPI-IO transfers by optimisation level. */
#define LEVELS_COUNTERS(X) \
    X(LEVELS_HINTS, TEXT, "hints in effect, as key=value;key=value") \
    DLOG_BY_LEVEL(X, CALLS, SUM, "transfers") \
    DLOG_BY_LEVEL(X, BYTES, SUM, "bytes") \
    DLOG_BY_LEVEL(X, POSIX_BYTES, SUM, "POSIX bytes caused") \
    DLOG_BY_LEVEL(X, F_TIME, TIME, "seconds") \
    X(LEVELS_F_EXCHANGE_TIME, TIME, "seconds in collective transfers that were not file I/O: data exchange and waiting") \
    X(LEVELS_F_MIN_RANK_COLLECTIVE_TIME, SHORTEST, "minimum over ranks of the seconds in collective transfers; that rank arrived last") \
    X(LEVELS_F_MAX_RANK_COLLECTIVE_TIME, LONGEST, "maximum over ranks of the seconds in collective transfers")

enum { DLOG_ID, DLOG_RANK, DLOG_FIRST_COUNTER };

#define DLOG_INDEX(name, rule, meaning) name,
#define DLOG_DECLARE_INDICES(P) enum { P##_BEFORE_FIRST = DLOG_RANK, P##_COUNTERS(DLOG_INDEX) P##_WORDS }
// clang-format on

DLOG_DECLARE_INDICES(POSIX);
DLOG_DECLARE_INDICES(MPIIO);
DLOG_DECLARE_INDICES(STDIO);
DLOG_DECLARE_INDICES(H5F);
DLOG_DECLARE_INDICES(H5D);
DLOG_DECLARE_INDICES(PNETCDF_FILE);
DLOG_DECLARE_INDICES(PNETCDF_VAR);
DLOG_DECLARE_INDICES(DFS);
DLOG_DECLARE_INDICES(DAOS);
DLOG_DECLARE_INDICES(PROCESS);
DLOG_DECLARE_INDICES(META);
DLOG_DECLARE_INDICES(LAYER);
DLOG_DECLARE_INDICES(LEVELS);

/* The values of PROCESS_ENDING: how a process stopped using its state file. */
enum dlog_ending {
    DLOG_VANISHED,
    DLOG_EXITED,
    DLOG_EXECUTED,
    DLOG_FINALIZED,
    DLOG_SIGNALLED,
    DLOG_RUNNING,
    DLOG_ABORTED,
    DLOG_SANDBOXED
};

#endif
