/* Streams each region's data from all ranks up the tree and into the log, in rank order. The first rank on
 * the path whose subtree has at least DRT_MIN_DEFLATE_SIZE bytes compresses the data, so rank 0 does little
 * more than write. */
#ifndef DARSHAN_RUNTIME_MPI_REDUCE_GATHER_H
#define DARSHAN_RUNTIME_MPI_REDUCE_GATHER_H

#include "darshan-runtime/mpi/reduce/spool.h"

/* Totals over a rank and all of its descendants. */
struct drt_subtree_totals {
    /* Each size saturates at DRT_MIN_DEFLATE_SIZE. That value means that the data arrives compressed. */
    uint16_t region_sizes[DLOG_REGIONS];
    int64_t dropped_event_count;
    uint64_t partial_mask; /* bit N is set if the module with id N dropped data */
};

/* One rank's state for gathering the regions. Must be zero-initialized. */
struct drt_gather {
    struct drt_spool spools[DLOG_REGIONS];
    struct drt_subtree_totals totals, child_totals[DRT_TREE_MAX_CHILDREN];
    struct dlog_deflater deflater;
};

/* Fills this rank's spools from `builder`, and sends the subtree's totals to the parent. */
void drt_gather_prepare(struct drt_tree *tree, struct drt_gather *gather, struct dlog_builder *builder,
                        const char *spool_directory);

/* Must be called, in ascending order, for each region whose size in `totals` is not 0. Only rank 0 uses
 * `writer`. */
void drt_gather_region(struct drt_tree *tree, struct drt_gather *gather, struct dlog_builder *builder,
                       enum dlog_region region, struct dlog_writer *writer);
void drt_gather_free(struct drt_gather *gather);

#endif
