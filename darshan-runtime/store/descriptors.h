/* Maps file descriptors to records. Each descriptor number has a slot, the slot points to an open file
 * description, and the description points to the file's record.
 *
 * Slots have no lock. The kernel assigns a descriptor number to one caller at a time, from the return of open
 * until the call of close. A slot must therefore be cleared before its descriptor is closed, never after. */
#ifndef DARSHAN_RUNTIME_STORE_DESCRIPTORS_H
#define DARSHAN_RUNTIME_STORE_DESCRIPTORS_H

#include "darshan-runtime/store/record-table.h"

/* The value of `drt_slot.description` for a descriptor that is not recorded, such as a pipe or a system file.
 */
#define DRT_IGNORED_DESCRIPTION ((struct drt_description *)1)

/* The bits of `drt_description.flags`. Each of them takes read and write off the fast path. */
enum {
    DRT_POSITION_MULTITHREADED = 1, /* More than one thread advances `position`. */
    DRT_POSITION_UNTRACKED = 2,     /* Another process or a stream can move the file position: use lseek. */
    DRT_APPEND_MODE = 4,
    DRT_TRACED = 8,
};

/* An open file description in the POSIX sense: duplicated descriptors share one. */
struct drt_description {
    const struct drt_thread *owner; /* the thread that opened the file, and that owns `shard` */
    struct dlog_shard *shard;
    _Atomic int64_t position;
    int64_t block_size;
    _Atomic unsigned flags;
    _Atomic int descriptor_count;
    struct dlog_record *record; /* the pinned POSIX record of the file */
    bool is_directory;
    struct drt_description *next_free;
};

struct drt_slot *drt_find_high_slot(int fd);

/* Returns the slot of `fd` for reading. Returns null if `fd` is invalid or the high slots are not allocated.
 */
ALWAYS_INLINE struct drt_slot *drt_find_slot(int fd)
{
    return likely((unsigned)fd < DRT_LOW_SLOTS) ? &drt_current.slots[fd] : drt_find_high_slot(fd);
}

/* Returns whether a module has attached state to `slot`. The on_close hooks run only for such a slot. */
ALWAYS_INLINE bool drt_has_module_state(const struct drt_slot *slot)
{
    return slot->stream;
}

/* Returns the slot of `fd` for writing, and allocates it if necessary. Returns null if `fd` is out of range.
 */
struct drt_slot *drt_get_writable_slot(struct drt_thread *thread, int fd);

/* Returns the raw content of the slot, which can be null or DRT_IGNORED_DESCRIPTION. */
ALWAYS_INLINE struct drt_description *drt_peek_description(int fd)
{
    struct drt_slot *slot = drt_find_slot(fd);
    return likely(slot) ? atomic_load_explicit(&slot->description, memory_order_acquire) : NULL;
}

ALWAYS_INLINE bool drt_is_descriptor_ignored(int fd)
{
    return (unsigned)fd < DRT_LOW_SLOTS && drt_peek_description(fd) == DRT_IGNORED_DESCRIPTION;
}

/* Returns the description of `fd`, or null if the descriptor is ignored or has not been seen yet. */
ALWAYS_INLINE struct drt_description *drt_find_description(int fd)
{
    struct drt_description *description = drt_peek_description(fd);
    return (uintptr_t)description > (uintptr_t)DRT_IGNORED_DESCRIPTION ? description : NULL;
}

/* Returns the description of `fd`, or null if the descriptor is not recorded. A descriptor that no wrapper
 * has seen, such as an inherited one, is identified first. */
struct drt_description *drt_get_description(struct drt_thread *thread, int fd);

/* Binds the new descriptor `fd` to the pinned `record`, and takes over the pin. If `record` is null, marks
 * `fd` as ignored. Returns the new description, or null. */
struct drt_description *drt_register_descriptor(struct drt_thread *thread, int fd, struct dlog_record *record,
                                                unsigned flags);
/* Makes `new_fd` share the description of `old_fd`. Returns the description, or null. */
struct drt_description *drt_register_duplicate(struct drt_thread *thread, int old_fd, int new_fd);
/* Clears the slot of `fd`. Returns the descriptor's record, which the caller must unpin; or null. */
struct dlog_record *drt_unregister_descriptor(struct drt_thread *thread, int fd);
/* Clears the slots from `first_fd` to `last_fd`, inclusive. */
void drt_unregister_descriptor_range(struct drt_thread *thread, unsigned first_fd, unsigned last_fd);

/* Sets DRT_POSITION_UNTRACKED on every description, because a child process inherits the descriptors. */
void drt_mark_positions_shared(void);

#endif
