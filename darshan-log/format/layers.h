/* The table of I/O layers. A layer is one library or interface of the I/O stack, and the table connects it to
 * its regions of a log, its heat map and its number in traces. */
#ifndef DARSHAN_LOG_FORMAT_LAYERS_H
#define DARSHAN_LOG_FORMAT_LAYERS_H

#include "darshan-log/event.h"
#include "darshan-log/format.h"

enum { DLOG_NOT_TRACED = -1 };

/* X(identifier, display name, trace layer, other members of struct dlog_io_layer_info), ordered from the top
 * of the stack down. The time and bytes of a layer include those that it causes in the layers below it. */
// clang-format off
#define DLOG_IO_LAYERS(X) \
    X(HDF5, "HDF5", DLOG_AT_HDF5, \
      .file_region = DLOG_H5F, .dataset_region = DLOG_H5D, .attribution_region = DLOG_LAYER_HDF5) \
    X(PNETCDF, "PnetCDF", DLOG_AT_PNETCDF, \
      .file_region = DLOG_PNETCDF_FILE, .dataset_region = DLOG_PNETCDF_VAR, .attribution_region = DLOG_LAYER_PNETCDF) \
    X(MPIIO, "MPI-IO", DLOG_AT_MPIIO, .heatmap_name = "heatmap:MPIIO", \
      .file_region = DLOG_MPIIO, .attribution_region = DLOG_LAYER_MPIIO, .dxt_region = DLOG_DXT_MPIIO) \
    X(DFS, "DFS", DLOG_NOT_TRACED, .heatmap_name = "heatmap:DFS", .file_region = DLOG_DFS) \
    X(POSIX, "POSIX", DLOG_AT_POSIX, .heatmap_name = "heatmap:POSIX", \
      .file_region = DLOG_POSIX, .dxt_region = DLOG_DXT_POSIX) \
    X(STDIO, "STDIO", DLOG_AT_STDIO, .heatmap_name = "heatmap:STDIO", .file_region = DLOG_STDIO) \
    X(DAOS, "DAOS", DLOG_NOT_TRACED, .heatmap_name = "heatmap:DAOS", .file_region = DLOG_DAOS)
// clang-format on

/* Indices into dlog_io_layers. Unlike the values of enum dlog_layer, these are never stored. */
#define DLOG_IO_LAYER_ENUMERATOR(identifier, ...) DLOG_IO_##identifier,
enum dlog_io_layer { DLOG_IO_LAYERS(DLOG_IO_LAYER_ENUMERATOR) DLOG_IO_LAYER_COUNT };

/* A region member is 0 if the layer has no such region. The counter indices of a region are in dlog_modules.
 * The strings are arrays because pointers would need relocations at every process start. */
struct dlog_io_layer_info {
    char name[16];
    int trace_layer;                     /* an enum dlog_layer, or DLOG_NOT_TRACED */
    char heatmap_name[24];               /* the name of its HEATMAP records; empty if it has none */
    enum dlog_region file_region;        /* one record for each file (for DAOS, each object) */
    enum dlog_region dataset_region;     /* one record for each dataset or variable inside a file */
    enum dlog_region attribution_region; /* LAYER counters: the I/O that its calls caused in lower layers */
    enum dlog_region dxt_region;
};

extern const struct dlog_io_layer_info dlog_io_layers[DLOG_IO_LAYER_COUNT];

/* Both return an index into dlog_io_layers, or DLOG_IO_LAYER_COUNT if no layer matches. */
enum dlog_io_layer dlog_find_layer_by_region(enum dlog_region region);
enum dlog_io_layer dlog_find_layer_by_trace_layer(enum dlog_layer trace_layer);

#endif
