/* The process's state file: its memory, the file on disk that backs it, and the allocator for its blocks.
 *
 * The state file starts in anonymous memory, and moves to a shared file mapping at the same address once the
 * process is known to be profiled. While other threads can use the process, callers hold the process lock. */
#ifndef DARSHAN_RUNTIME_STORE_STATE_FILE_H
#define DARSHAN_RUNTIME_STORE_STATE_FILE_H

#include "darshan-log/state-file/read.h"
#include "darshan-runtime/process/process.h"

enum { DRT_BLOCK_SIZE_CLASSES = 32 };

/* The bookkeeping for `drt_process.state_file`. It exists whenever the state file does. */
struct drt_storage {
    size_t reserved_size;   /* size of the reserved address range */
    size_t accessible_size; /* bytes of that range that may be read and written */
    size_t budget;          /* Records are evicted when `allocated_bytes` approaches this. */
    size_t allocated_bytes; /* bytes in blocks that are not free, excluding trace blocks */
    void *lock_mapping;     /* holds the flock on the file; null while there is no file */
    bool file_disabled;     /* Creating the file has failed, or the file has been released. */
    bool is_file_backed;    /* All blocks are in the file, and so will new ones be. */
    _Atomic bool is_saved;  /* The state has been saved from memory, which must happen only once. */
    struct {
        uint32_t size_class, first_offset;
    } free_lists[DRT_BLOCK_SIZE_CLASSES];
    struct dlog_bytes spilled_trace; /* the spilled trace items, mapped by drt_map_spilled_trace */
    char path[PATH_MAX];
};

/* Returns the state file, and creates it in anonymous memory if necessary. Returns null if that fails. */
struct dlog_state_file *drt_get_state_file(struct drt_process *process);

/* Creates the directory for state files if necessary, and writes its path. Returns false on failure. */
bool drt_get_state_directory(struct drt_process *process, char directory[PATH_MAX]);
/* Leaves a loss marker, because the process's counters are lost. Returns whether the log of `darshan run`
 * will report that, so that no warning is needed. */
bool drt_record_loss_in_log(struct drt_process *process);

/* Unmaps the unused part of the reserved address range that exceeds what the resource limits allow. */
void drt_shrink_state_file_reservation(struct drt_process *process);

/* Copies the job identity, the command line and the log path into the state file. Returns false if the
 * process is not profiled. */
bool drt_store_job_identity(struct drt_process *process);
/* Moves the state file from anonymous memory to disk, if the process is profiled and this has not been tried.
 */
void drt_persist_state_file(struct drt_process *process);
/* Returns whether the file contains every block, and still exists or is inaccessible, as after setuid. */
bool drt_is_state_file_on_disk(const struct drt_process *process);
/* Opens the file in order to add `size` bytes. Returns -1 if there is no file, or the space is refused. */
int drt_open_state_file_for_growth(struct drt_process *process, size_t size);
/* Makes the file writable, and truncates it to the pages in use, because a job can leave very many state
 * files. It can grow again.
 */
void drt_trim_state_file(struct drt_process *process);
/* Releases the file's lock, and also unlinks the file if `remove` is true. The memory stays mapped. */
void drt_release_state_file(struct drt_process *process, bool remove);

/* Returns a zeroed block of at least `size` bytes, or null. Its kind is DLOG_FREE_BLOCK until
 * drt_publish_block. */
void *drt_allocate_block(struct drt_process *process, enum dlog_block_kind kind, enum dlog_region region,
                         size_t size);
bool drt_has_free_block(struct drt_process *process, enum dlog_block_kind kind, size_t size);
void drt_free_block(struct drt_process *process, struct dlog_block *block);

/* Makes a block visible to readers of the state file, after all earlier stores to the block. */
static inline void drt_publish_block(struct dlog_block *block, enum dlog_block_kind kind)
{
    atomic_thread_fence(memory_order_release);
    block->kind = kind;
}

/* Returns a view of the state file of `process`, which must exist. */
static inline struct dlog_state_file_view drt_get_state_file_view(const struct drt_process *process)
{
    return (struct dlog_state_file_view){process->state_file, process->storage->reserved_size,
                                         process->storage->spilled_trace};
}

#endif
