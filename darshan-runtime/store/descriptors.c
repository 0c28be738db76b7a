#include "darshan-runtime/store/descriptors.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/process/module.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/store/path-names.h"

#include <string.h>
#include <sys/statfs.h>

struct drt_slot *drt_find_high_slot(int fd)
{
    struct drt_process *process = drt_current.process;
    struct drt_slot *slots =
        process && (unsigned)fd < DRT_MAX_SLOTS ? process->high_slots[fd / DRT_LOW_SLOTS] : NULL;
    return slots ? &slots[fd % DRT_LOW_SLOTS] : NULL;
}

static COLD void allocate_high_slots(struct drt_process *process, struct drt_slot *_Atomic *slots)
{
    drt_lock_process(process);
    *slots = *slots ?: drt_allocate_memory_locked(process, DRT_LOW_SLOTS * sizeof **slots);
    drt_unlock_process(process);
}

struct drt_slot *drt_get_writable_slot(struct drt_thread *thread, int fd)
{
    struct drt_process *process = thread->process;
    if ((unsigned)fd >= DRT_MAX_SLOTS || process != drt_current.process)
        return NULL;
    if (unlikely(fd >= DRT_LOW_SLOTS) && !process->high_slots[fd / DRT_LOW_SLOTS])
        allocate_high_slots(process, &process->high_slots[fd / DRT_LOW_SLOTS]);
    for (int limit = process->slot_limit;
         unlikely(limit <= fd) && !atomic_compare_exchange_weak(&process->slot_limit, &limit, fd + 1);)
        ;
    return drt_find_slot(fd);
}

/* The result is cached for each mount, because statfs on a parallel file system contacts the servers. FUSE is
 * not queried, because this process may be the server that would have to answer. */
static COLD int64_t query_block_size(struct drt_process *process, const struct dlog_record *record)
{
    enum { DEFAULT_LUSTRE_STRIPE_SIZE = 1 << 20, DEFAULT_BLOCK_SIZE = 4096 };
    struct dlog_file_system *mount =
        dlog_find_mount(drt_get_mounts(process), record->name, record->name_length);
    struct statfs status;
    drt_mark_file_use(process); /* A path lookup may have created the record without setting `uses_files`. */
    if (mount && !mount->block_size)
        mount->block_size = !strcmp(mount->type, "lustre") ? DEFAULT_LUSTRE_STRIPE_SIZE
                            : strncmp(mount->type, "fuse", 4) != 0 &&
                                    dlog_syscall(SYS_statfs, mount->path, &status) == 0 && status.f_bsize > 0
                                ? status.f_bsize
                                : DEFAULT_BLOCK_SIZE;
    return mount ? mount->block_size : -1;
}

static COLD struct drt_description *allocate_description(struct drt_process *process)
{
    drt_lock_process(process);
    struct drt_description *description = process->free_descriptions;
    if (description)
        process->free_descriptions = description->next_free;
    else
        description = drt_allocate_memory_locked(process, sizeof *description);
    drt_unlock_process(process);
    return description;
}

static COLD void free_description(struct drt_process *process, struct drt_description *description)
{
    drt_lock_process(process);
    description->next_free = process->free_descriptions;
    process->free_descriptions = description;
    drt_unlock_process(process);
}

/* Initializes `cached`, or a newly allocated description if `cached` is null, and takes over the pin of
 * `record`. Returns DRT_IGNORED_DESCRIPTION if memory is exhausted. */
static struct drt_description *create_description(struct drt_thread *thread, struct drt_description *cached,
                                                  struct dlog_record *record, unsigned flags)
{
    struct dlog_shard *shard = drt_get_shard(thread, record);
    struct drt_description *description = shard ? cached ?: allocate_description(thread->process) : NULL;
    if (unlikely(!description)) {
        drt_unpin_record(record);
        return DRT_IGNORED_DESCRIPTION;
    }
    if (unlikely(!record->block_size))
        record->block_size = query_block_size(thread->process, record);
    shard->words[POSIX_FILE_ALIGNMENT].i = record->block_size;
    shard->words[POSIX_MEM_ALIGNMENT].i = (int64_t)drt_settings.buffer_alignment;
    /* The fields are assigned individually and never zeroed, because a thread that raced with the previous
     * close may still be reading them. */
    description->owner = thread;
    description->shard = shard;
    description->record = record;
    description->is_directory = false;
    description->block_size = record->block_size > 0 ? record->block_size : 1;
    atomic_store_explicit(&description->position, 0, memory_order_relaxed);
    atomic_store_explicit(&description->flags, flags | (drt_settings.trace_regions ? DRT_TRACED : 0),
                          memory_order_relaxed);
    atomic_store_explicit(&description->descriptor_count, 1, memory_order_relaxed);
    return description;
}

/* Fills in the slot of a descriptor whose open no POSIX wrapper has seen. Returns the slot's description. */
static COLD struct drt_description *identify_descriptor(struct drt_thread *thread, struct drt_slot *slot,
                                                        int fd)
{
    const struct dlog_record *module_record = drt_find_module_record(slot);
    struct drt_name name = module_record && *module_record->name == '/' && !module_record->is_aggregate
                               ? drt_get_record_name(module_record)
                               : drt_query_descriptor_name(thread, fd);
    long status_flags = name.length ? dlog_syscall(SYS_fcntl, fd, F_GETFL) : 0;
    if (!name.length && errno == EBADF)
        return NULL;
    struct dlog_record *record = drt_pin_record(thread, DLOG_POSIX, name);
    /* If MPI is the first to use one of the application's descriptors, it must not be marked as ignored. */
    if (!record && name.length && drt_tls.recording_suspended)
        return NULL;
    unsigned flags = DRT_POSITION_UNTRACKED | (status_flags & O_APPEND ? DRT_APPEND_MODE : 0);
    struct drt_description *existing = NULL;
    struct drt_description *description =
        record ? create_description(thread, NULL, record, flags) : DRT_IGNORED_DESCRIPTION;
    if (atomic_compare_exchange_strong(&slot->description, &existing, description))
        return description;
    if (description != DRT_IGNORED_DESCRIPTION) {
        drt_unpin_record(record);
        free_description(thread->process, description);
    }
    return existing;
}

struct drt_description *drt_get_description(struct drt_thread *thread, int fd)
{
    struct drt_description *description = drt_peek_description(fd);
    struct drt_slot *slot;
    if (unlikely(!description) && (slot = drt_get_writable_slot(thread, fd))) {
        errno = 0;
        description = identify_descriptor(thread, slot, fd);
    }
    return description == DRT_IGNORED_DESCRIPTION ? NULL : description;
}

/* Returns the slot's record, which the caller must unpin; or null. */
static struct dlog_record *clear_slot(struct drt_thread *thread, struct drt_slot *slot)
{
    if (unlikely(drt_has_module_state(slot)))
        drt_notify_modules_of_close(thread, slot);
    struct drt_description *description =
        slot->description ? atomic_exchange(&slot->description, NULL) : NULL;
    if (unlikely(!description || description == DRT_IGNORED_DESCRIPTION))
        return NULL;
    struct dlog_record *record = description->record;
    if (unlikely(description->descriptor_count > 1)) {
        drt_add_pin(record);
        if (description->descriptor_count-- > 1)
            return record;
        drt_unpin_record(record);
    }
    if (unlikely(slot->cached_description))
        free_description(thread->process, description);
    else
        slot->cached_description = description;
    return record;
}

struct dlog_record *drt_unregister_descriptor(struct drt_thread *thread, int fd)
{
    struct drt_slot *slot = drt_find_slot(fd);
    return slot ? clear_slot(thread, slot) : NULL;
}

void drt_unregister_descriptor_range(struct drt_thread *thread, unsigned first_fd, unsigned last_fd)
{
    for (unsigned fd = first_fd; fd <= last_fd && fd < (unsigned)thread->process->slot_limit; fd++)
        drt_unpin_record(drt_unregister_descriptor(thread, (int)fd));
}

struct drt_description *drt_register_descriptor(struct drt_thread *thread, int fd, struct dlog_record *record,
                                                unsigned flags)
{
    struct drt_slot *slot = drt_get_writable_slot(thread, fd);
    if (!slot) {
        drt_unpin_record(record);
        return NULL;
    }
    /* The slot is still occupied if its previous descriptor was closed without a wrapper. */
    if (unlikely(slot->description || drt_has_module_state(slot)))
        drt_unpin_record(clear_slot(thread, slot));
    struct drt_description *description =
        record ? create_description(thread, slot->cached_description, record, flags)
               : DRT_IGNORED_DESCRIPTION;
    if (description != DRT_IGNORED_DESCRIPTION)
        slot->cached_description = NULL;
    atomic_store_explicit(&slot->description, description, memory_order_release);
    return description == DRT_IGNORED_DESCRIPTION ? NULL : description;
}

struct drt_description *drt_register_duplicate(struct drt_thread *thread, int old_fd, int new_fd)
{
    /* An inherited descriptor is not identified here, because shells duplicate many that they never use. */
    struct drt_description *description = drt_peek_description(old_fd);
    struct drt_slot *slot = drt_get_writable_slot(thread, new_fd);
    bool is_recorded = description && description != DRT_IGNORED_DESCRIPTION;
    if (!slot)
        return NULL;
    if (is_recorded)
        description->descriptor_count++;
    drt_unpin_record(clear_slot(thread, slot));
    atomic_store_explicit(&slot->description, description, memory_order_release);
    return is_recorded ? description : NULL;
}

void drt_mark_positions_shared(void)
{
    const struct drt_process *process = drt_current.process;
    for (int fd = 0; process && fd < process->slot_limit; fd++) {
        struct drt_description *description = drt_find_description(fd);
        if (description)
            description->flags |= DRT_POSITION_UNTRACKED;
    }
}
