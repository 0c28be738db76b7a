/* A lock-free hash map from a library's handles (files, requests, control blocks) to a module's state.
 *
 * A library gives a handle to one user at a time, so two threads never add or remove the same key at once.
 * The entries belong to the current drt_process: the map is empty again after a fork and whenever the
 * process starts a new state file. */
#ifndef DARSHAN_RUNTIME_STORE_HANDLE_MAP_H
#define DARSHAN_RUNTIME_STORE_HANDLE_MAP_H

#include "darshan-runtime/process/process.h"

/* A module defines one zero-initialized variable of this type for each kind of handle. */
struct drt_handle_map {
    struct drt_handle_table *_Atomic table;
};

/* Returns the value that is stored for `key`, or null. */
void *drt_handle_map_find(const struct drt_handle_map *map, uint64_t key);
/* Adds `key`, which must not be in the map, and returns its zeroed value. `value_size` must be the same for
 * all keys of a map. Returns null if `key` is 0, if memory is exhausted, or if `process` is not current. */
void *drt_handle_map_add(struct drt_handle_map *map, struct drt_process *process, uint64_t key,
                         size_t value_size);
/* Removes the entry that holds `value`. Its memory stays readable, but another key may reuse it at once. */
void drt_handle_map_remove(void *value);

#endif
