#include "darshan-runtime/mpi/reduce/tree.h"
#include "darshan-log/base/macros.h"

#include <string.h>

int drt_tree_get_parent(int rank)
{
    return rank & (rank - 1);
}

int drt_tree_get_subtree_size(const struct drt_tree *tree, int rank)
{
    int remaining_ranks = tree->size - rank;
    return rank ? MIN(rank & -rank, remaining_ranks) : remaining_ranks;
}

int drt_tree_get_next_child(const struct drt_tree *tree, int previous_child)
{
    int64_t distance = previous_child ? 2 * (int64_t)(previous_child - tree->rank) : 1;
    return distance < drt_tree_get_subtree_size(tree, tree->rank) ? tree->rank + (int)distance : 0;
}

static void flush_send_buffer(struct drt_tree *tree)
{
    tree->io_failed |=
        !tree->send(tree, drt_tree_get_parent(tree->rank), tree->send_buffer, tree->buffered_size);
    tree->buffered_size = 0;
}

void drt_tree_write_stream(void *context, const void *data, size_t size)
{
    struct drt_tree *tree = context;
    for (size_t offset = 0, length; offset < size; offset += length) {
        length = MIN(size - offset, DRT_TREE_CHUNK_SIZE - tree->buffered_size);
        memcpy(tree->send_buffer + tree->buffered_size, (const char *)data + offset, length);
        if ((tree->buffered_size += length) == DRT_TREE_CHUNK_SIZE)
            flush_send_buffer(tree);
    }
}

void drt_tree_end_stream(struct drt_tree *tree)
{
    flush_send_buffer(tree);
}

void drt_tree_send_to_parent(struct drt_tree *tree, const void *data, size_t size)
{
    if (tree->rank) {
        drt_tree_write_stream(tree, data, size);
        drt_tree_end_stream(tree);
    }
}

void drt_tree_receive_stream(struct drt_tree *tree, int source, dlog_sink *sink, void *context)
{
    ssize_t size;
    do {
        size = tree->receive(tree, source, tree->receive_buffer);
        tree->io_failed |= size < 0;
        if (size > 0)
            sink(context, tree->receive_buffer, size);
    } while (size == DRT_TREE_CHUNK_SIZE);
}

static void append_to_buffer(void *buffer, const void *data, size_t size)
{
    dlog_buffer_append(buffer, data, size);
}

void drt_tree_receive_buffer(struct drt_tree *tree, int source, struct dlog_buffer *buffer)
{
    buffer->size = 0;
    drt_tree_receive_stream(tree, source, append_to_buffer, buffer);
    tree->out_of_memory |= buffer->failed;
}

void drt_tree_receive_value(struct drt_tree *tree, int source, void *value, size_t size)
{
    if (tree->receive(tree, source, tree->receive_buffer) == (ssize_t)size)
        memcpy(value, tree->receive_buffer, size);
    else
        tree->io_failed = true;
}

static void send_to_children(struct drt_tree *tree, const char *data, size_t size)
{
    for (int child = 0; (child = drt_tree_get_next_child(tree, child));) {
        size_t offset = 0, length;
        do {
            length = MIN(size - offset, (size_t)DRT_TREE_CHUNK_SIZE);
            tree->io_failed |= !tree->send(tree, child, length ? data + offset : tree->send_buffer, length);
            offset += length;
        } while (length == DRT_TREE_CHUNK_SIZE);
    }
}

void drt_tree_broadcast_value(struct drt_tree *tree, void *value, size_t size)
{
    if (tree->rank)
        drt_tree_receive_value(tree, drt_tree_get_parent(tree->rank), value, size);
    send_to_children(tree, value, size);
}

void drt_tree_broadcast_buffer(struct drt_tree *tree, struct dlog_buffer *buffer)
{
    if (tree->rank)
        drt_tree_receive_buffer(tree, drt_tree_get_parent(tree->rank), buffer);
    send_to_children(tree, buffer->data, buffer->size);
}
