/* Sends byte streams up and down a binomial tree of ranks. The subtree of a rank consists of the ranks that
 * directly follow it, so data that is forwarded towards rank 0 arrives in rank order. Sending and receiving
 * need no allocation, so a rank that is out of memory still performs every communication step. */
#ifndef DARSHAN_RUNTIME_MPI_REDUCE_TREE_H
#define DARSHAN_RUNTIME_MPI_REDUCE_TREE_H

#include "darshan-log/build/builder.h"

enum { DRT_TREE_CHUNK_SIZE = 1 << 18, DRT_TREE_MAX_CHILDREN = 31 };

/* A stream consists of any number of messages of DRT_TREE_CHUNK_SIZE bytes, and then one shorter message. */
struct drt_tree {
    int rank, size;
    /* Sending a full chunk must block until the destination starts to receive it. Otherwise unexpected
     * messages would accumulate in the destination's memory. */
    bool (*send)(struct drt_tree *tree, int destination, const void *data, size_t size);
    /* Returns the size of the message, or -1. */
    ssize_t (*receive)(struct drt_tree *tree, int source, void *data);
    bool io_failed, out_of_memory; /* failures on this rank; after either, the log is not published */
    size_t buffered_size;          /* bytes pending in `send_buffer` */
    _Alignas(8) char send_buffer[DRT_TREE_CHUNK_SIZE], receive_buffer[DRT_TREE_CHUNK_SIZE];
};

int drt_tree_get_parent(int rank);

/* Iterates over this rank's children. `previous_child` is 0 for the first; the result is 0 after the last. */
int drt_tree_get_next_child(const struct drt_tree *tree, int previous_child);

/* Returns the number of ranks in the subtree of `rank`, including `rank` itself. */
int drt_tree_get_subtree_size(const struct drt_tree *tree, int rank);

/* A dlog_sink that appends to the stream to the parent. */
void drt_tree_write_stream(void *tree, const void *data, size_t size);
void drt_tree_end_stream(struct drt_tree *tree);

/* Sends `data` to the parent as one complete stream. Does nothing on rank 0. */
void drt_tree_send_to_parent(struct drt_tree *tree, const void *data, size_t size);

/* Passes one complete stream from `source` to `sink`. */
void drt_tree_receive_stream(struct drt_tree *tree, int source, dlog_sink *sink, void *context);

/* Replaces the contents of `buffer` with one complete stream from `source`. */
void drt_tree_receive_buffer(struct drt_tree *tree, int source, struct dlog_buffer *buffer);

/* Receives exactly `size` bytes, which must be less than DRT_TREE_CHUNK_SIZE. On failure, sets `io_failed`
 * and leaves `value` unchanged. */
void drt_tree_receive_value(struct drt_tree *tree, int source, void *value, size_t size);

/* Both copy rank 0's data to all ranks. */
void drt_tree_broadcast_value(struct drt_tree *tree, void *value, size_t size);
void drt_tree_broadcast_buffer(struct drt_tree *tree, struct dlog_buffer *buffer);

#endif
