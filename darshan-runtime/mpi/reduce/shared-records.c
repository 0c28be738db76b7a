#include "darshan-runtime/mpi/reduce/shared-records.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/build/from-state-file.h"

static int compare_keys(const struct dlog_record_key *a, const struct dlog_record_key *b)
{
    return DLOG_COMPARE(a->region, b->region) ?: DLOG_COMPARE(a->id, b->id);
}

static size_t count_keys(const struct dlog_buffer *keys)
{
    return keys->size / sizeof(struct dlog_record_key);
}

/* A heapsort, because qsort calls malloc. */
void drt_sort_record_keys(struct dlog_buffer *keys)
{
    struct dlog_record_key *heap = (struct dlog_record_key *)keys->data;
    for (size_t size = count_keys(keys), first = size / 2; size > 1;) {
        struct dlog_record_key key = heap[first ? --first : --size];
        size_t parent = first;
        if (size < count_keys(keys))
            heap[size] = heap[0];
        for (size_t child; (child = 2 * parent + 1) < size; parent = child) {
            child += child + 1 < size && compare_keys(&heap[child], &heap[child + 1]) < 0;
            if (compare_keys(&key, &heap[child]) >= 0)
                break;
            heap[parent] = heap[child];
        }
        heap[parent] = key;
    }
}

void drt_intersect_record_keys(struct dlog_buffer *keys, const struct dlog_buffer *other_keys)
{
    struct dlog_record_key *a = (struct dlog_record_key *)keys->data;
    const struct dlog_record_key *b = (const struct dlog_record_key *)other_keys->data;
    size_t common_count = 0;
    for (size_t i = 0, j = 0; i < count_keys(keys) && j < count_keys(other_keys);) {
        int order = compare_keys(&a[i], &b[j]);
        if (order == 0)
            a[common_count++] = a[i];
        i += order <= 0;
        j += order >= 0;
    }
    keys->size = common_count * sizeof *a;
}

void drt_intersect_shared_keys(struct drt_tree *tree, struct drt_shared_records *shared)
{
    struct dlog_buffer *keys = &shared->keys;
    tree->out_of_memory |= keys->failed;
    drt_sort_record_keys(keys);
    for (int child = 0; (child = drt_tree_get_next_child(tree, child));) {
        drt_tree_receive_buffer(tree, child, &shared->receive_buffer);
        drt_intersect_record_keys(keys, &shared->receive_buffer);
    }
    drt_tree_send_to_parent(tree, keys->data, keys->size);
}

void drt_reserve_shared_records(int rank, const struct drt_shared_records *shared,
                                struct dlog_builder *builder)
{
    const struct dlog_record_key *key = (const void *)shared->keys.data;
    for (size_t remaining = count_keys(&shared->keys); remaining--; key++) {
        size_t size = dlog_get_record_size(&dlog_modules[key->region]);
        dlog_word *record = dlog_builder_allocate_record(builder, key->region, key->id, rank, size);
        if (record && size) {
            record[DLOG_ID].u = key->id;
            record[DLOG_RANK].i = rank;
        }
    }
}

/* The builder indexes a shared record under `rank`, although the rank field in the record becomes -1. */
static struct dlog_entry *find_shared_entry(int rank, const struct dlog_builder *builder,
                                            const struct dlog_buffer *keys, size_t index)
{
    const struct dlog_record_key *key = (const struct dlog_record_key *)keys->data + index;
    return dlog_builder_find_entry(builder, key->region, key->id, rank);
}

void drt_convert_shared_records(int rank, const struct drt_shared_records *shared,
                                struct dlog_builder *builder)
{
    const struct dlog_buffer *keys = &shared->keys;
    struct dlog_entry *entry;
    for (size_t i = 0; i < count_keys(keys) && (entry = find_shared_entry(rank, builder, keys, i)); i++)
        if (entry->size)
            dlog_convert_to_shared_record(&dlog_modules[entry->region],
                                          dlog_builder_get_data(builder, entry));
}

void drt_move_shared_records(int rank, const struct drt_shared_records *shared, struct dlog_builder *builder,
                             struct dlog_builder *rank_zero_builder)
{
    drt_convert_shared_records(rank, shared, builder);
    for (size_t i = 0; i < count_keys(&shared->keys); i++) {
        struct dlog_entry *entry = find_shared_entry(rank, builder, &shared->keys, i);
        const struct dlog_entry *target = find_shared_entry(0, rank_zero_builder, &shared->keys, i);
        if (!entry || !target)
            continue;
        const struct dlog_module *module = &dlog_modules[entry->region];
        if (module->word_count)
            dlog_merge_shared_records(module, dlog_builder_get_data(rank_zero_builder, target), rank,
                                      dlog_builder_get_data(builder, entry), 1);
        entry->deleted = true;
    }
}

/* The records are sent in the order of the keys. A LUSTRE record is identical on all ranks, and its module's
 * record size is 0, so it is not sent. */
static void merge_records(struct drt_tree *tree, struct dlog_builder *builder, const struct dlog_buffer *keys,
                          struct dlog_buffer *child_records)
{
    struct dlog_entry *entry;
    for (int child = 0; (child = drt_tree_get_next_child(tree, child));) {
        size_t offset = 0;
        drt_tree_receive_buffer(tree, child, child_records);
        for (size_t i = 0; i < count_keys(keys) && (entry = find_shared_entry(tree->rank, builder, keys, i));
             i++) {
            const struct dlog_module *module = &dlog_modules[entry->region];
            if (module->word_count && offset + dlog_get_record_size(module) <= child_records->size)
                dlog_merge_shared_records(module, dlog_builder_get_data(builder, entry), child - tree->rank,
                                          (const dlog_word *)(child_records->data + offset),
                                          drt_tree_get_subtree_size(tree, child));
            offset += dlog_get_record_size(module);
        }
        tree->io_failed |= offset != child_records->size;
    }
    if (!tree->rank)
        return;
    for (size_t i = 0; i < count_keys(keys) && (entry = find_shared_entry(tree->rank, builder, keys, i));
         i++) {
        drt_tree_write_stream(tree, dlog_builder_get_data(builder, entry),
                              dlog_get_record_size(&dlog_modules[entry->region]));
        entry->deleted = true;
    }
    drt_tree_end_stream(tree);
}

void drt_merge_shared_records(struct drt_tree *tree, struct drt_shared_records *shared,
                              struct dlog_builder *builder)
{
    drt_convert_shared_records(tree->rank, shared, builder);
    merge_records(tree, builder, &shared->keys, &shared->receive_buffer);
    dlog_buffer_free(&shared->keys);
    dlog_buffer_free(&shared->receive_buffer);
}
