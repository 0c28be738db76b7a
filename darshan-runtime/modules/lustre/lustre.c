#include "darshan-runtime/modules/lustre/lustre.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/modules/lustre/lov-decoder.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/store/path-names.h"
#include "darshan-runtime/store/state-file.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>

_Atomic bool drt_lustre_is_inactive;

static bool is_lustre_mounted(struct drt_process *process)
{
    static _Atomic bool is_mounted;
    const struct dlog_buffer *list = &drt_get_mounts(process)->list;
    const struct dlog_file_system *mounts = (const void *)list->data;
    for (size_t i = 0; !is_mounted && i < list->size / sizeof *mounts; i++)
        is_mounted = !strcmp(mounts[i].type, "lustre");
    return is_mounted;
}

struct layout_update {
    struct drt_process *process;
    struct dlog_record *record;
    const void *layout;
    size_t size;
};

/* Stores the layout in the state file as the record's only shard, replacing any different earlier layout. */
static void store_layout_locked(void *context)
{
    const struct layout_update *update = context;
    struct drt_process *process = update->process;
    struct dlog_record *record = update->record;
    const void *layout = update->layout;
    size_t size = update->size;
    struct dlog_shard *old_shard =
        record->block.next ? dlog_get_block_address(process->state_file, record->block.next) : NULL;
    /* The block size is a power of two, so that freed blocks can be reused for other layouts. */
    size_t block_size = 4 * DLOG_CACHE_LINE_SIZE;
    while (block_size < sizeof *old_shard + size)
        block_size *= 2;
    bool is_unchanged = old_shard &&
                        (size_t)old_shard->block.line_count * DLOG_CACHE_LINE_SIZE == block_size &&
                        !memcmp(old_shard->words, layout, size);
    struct dlog_shard *shard =
        is_unchanged ? NULL : drt_allocate_block(process, DLOG_SHARD_BLOCK, DLOG_LUSTRE, block_size);
    if (shard) {
        shard->record = dlog_get_block_offset(process->state_file, record);
        memcpy(shard->words, layout, size);
        drt_publish_block(&shard->block, DLOG_SHARD_BLOCK);
        __atomic_store_n(&record->block.next, dlog_get_block_offset(process->state_file, shard),
                         __ATOMIC_RELEASE);
        if (old_shard)
            drt_free_block(process, &old_shard->block);
    } else if (!is_unchanged) {
        drt_mark_region_partial(process, DLOG_LUSTRE);
    }
}

/* The first half of `buffer` receives the attribute, and the second half the decoded record. Returns 0, or
 * the errno value of fgetxattr. */
static int read_and_store_layout(struct drt_thread *thread, int fd, struct drt_name name, char *buffer,
                                 size_t buffer_size)
{
    ssize_t attribute_size = fgetxattr(fd, "lustre.lov", buffer, buffer_size / 2);
    if (attribute_size < 0)
        return errno;
    struct dlog_lustre_record *layout = (void *)(buffer + buffer_size / 2);
    size_t layout_size = drt_lustre_decode_layout(buffer, attribute_size, layout, buffer_size / 2);
    struct dlog_record *record = layout_size ? drt_pin_record(thread, DLOG_LUSTRE, name) : NULL;
    if (record && !record->is_aggregate)
        drt_call_locked(thread->process, store_layout_locked,
                        &(struct layout_update){thread->process, record, layout, layout_size});
    drt_unpin_record(record);
    return 0;
}

/* The path does not identify the file system, because sites access Lustre through symbolic links. The
 * attribute is therefore requested in every directory. Other file systems fail immediately with ENOTSUP, and
 * the hashes of such directories are cached. */
NOINLINE void drt_lustre_query_layout(struct drt_thread *thread, int fd,
                                      const struct dlog_record *file_record)
{
    enum { DIRECTORY_CACHE_SIZE = 256, MAX_ATTRIBUTE_SIZE = 1 << 16 };
    static _Atomic uint64_t non_lustre_directories[DIRECTORY_CACHE_SIZE];
    if (!(drt_settings.modules >> DLOG_LUSTRE & 1) || !is_lustre_mounted(thread->process)) {
        drt_lustre_is_inactive = true;
        return;
    }
    struct drt_name name = drt_get_record_name(file_record), directory = drt_get_parent_name(name);
    uint64_t directory_hash = dlog_hash_bytes(directory.text, directory.length);
    if (!directory.length || non_lustre_directories[directory_hash % DIRECTORY_CACHE_SIZE] == directory_hash)
        return;
    _Static_assert(offsetof(struct drt_thread, name_buffer) % sizeof(int64_t) == 0,
                   "the thread's name buffer must be 8-byte aligned to hold a LUSTRE record");
    int error = read_and_store_layout(thread, fd, name, thread->name_buffer, PATH_MAX);
    char *large_buffer = error == ERANGE ? dlog_allocate_pages(2 * (size_t)MAX_ATTRIBUTE_SIZE) : NULL;
    if (large_buffer) {
        read_and_store_layout(thread, fd, name, large_buffer, 2 * (size_t)MAX_ATTRIBUTE_SIZE);
        munmap(large_buffer, 2 * (size_t)MAX_ATTRIBUTE_SIZE);
    }
    if (error == ENOTSUP)
        non_lustre_directories[directory_hash % DIRECTORY_CACHE_SIZE] = directory_hash;
}
