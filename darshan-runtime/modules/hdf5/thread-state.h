/* The memory that this module keeps for each thread. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_THREAD_STATE_H
#define DARSHAN_RUNTIME_MODULES_HDF5_THREAD_STATE_H

#include "darshan-runtime/count/arrays.h"

enum { H5_SELECTION_CACHE_SIZE = 4 };

struct drt_h5_selection {
    uint64_t key;
    int dimension_count;   /* -1 unless H5Sselect_hyperslab created the entry */
    int counter;           /* the index of the H5D_*_SELECTS counter for the type of selection, or 0 */
    union drt_shape shape; /* `shape.bytes` holds the number of elements */
};

struct drt_h5_thread_state {
    struct drt_h5_selection selections[H5_SELECTION_CACHE_SIZE]; /* see selections.c */
    char path[PATH_MAX];                                         /* see object-paths.c */
};

/* Returns null if memory is exhausted. */
static inline struct drt_h5_thread_state *drt_h5_get_thread_state(struct drt_thread *thread)
{
    return drt_get_layer_state(thread, DLOG_AT_HDF5, sizeof(struct drt_h5_thread_state));
}

#endif
