/* Classifies the rows of the layer table by their position in the I/O stack. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_LAYER_CLASSES_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_LAYER_CLASSES_H

#include "darshan-log/format/layers.h"

#include <stdbool.h>

/* True for a library that does its I/O through lower layers: HDF5, PnetCDF and MPI-IO. */
static inline bool is_library_layer(enum dlog_io_layer layer)
{
    return dlog_io_layers[layer].attribution_region != 0;
}

/* True for a library that has datasets or variables: HDF5 and PnetCDF. */
static inline bool is_high_level_layer(enum dlog_io_layer layer)
{
    return dlog_io_layers[layer].dataset_region != 0;
}

/* True for the lowest layers that access files: POSIX, STDIO and DFS. No byte is counted by two of them. */
static inline bool is_file_system_layer(enum dlog_io_layer layer)
{
    return !is_library_layer(layer) && layer != DLOG_IO_DAOS;
}

/* True if the layer's record ids are object ids, which cannot be matched with the files of higher layers. */
static inline bool uses_object_ids(enum dlog_io_layer layer)
{
    return layer == DLOG_IO_DFS || layer == DLOG_IO_DAOS;
}

#endif
