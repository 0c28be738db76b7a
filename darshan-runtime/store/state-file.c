#include "darshan-runtime/store/state-file.h"
#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/debug-tools.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/config/secrets.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-log/state-file/initialize.h"
#include "darshan-log/state-file/lock.h"
#include "darshan-log/state-file/loss-marker.h"
#include "darshan-log/state-file/space.h"
#include "darshan-runtime/process/clock.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/job-log.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/process/warning.h"
#include "darshan-runtime/store/record-table.h"
#include "darshan-runtime/store/trace-buffer.h"

#include <string.h>
#include <sys/resource.h>

enum { MIB = 1 << 20, MIN_GROWTH = 1 << 16, MAX_GROWTH = 4 * MIB, ESTIMATED_RECORD_SIZE = 1280 };
#define MAX_BUDGET ((size_t)2000 * MIB) /* Twice the budget is reserved, and block offsets have 32 bits. */

/* Limits a reservation of `size` bytes to 1/32 of RLIMIT_AS, of RLIMIT_DATA and, after mlockall, of
 * RLIMIT_MEMLOCK, because reserved address space counts against the application's limits. */
static size_t clamp_to_resource_limits(size_t size)
{
    enum { LIMIT_DIVISOR = 32 };
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA, RLIMIT_MEMLOCK};
    struct rlimit limit;
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(resources) - !drt_job.called_mlockall; i++)
        if (getrlimit(resources[i], &limit) == 0 && limit.rlim_cur / LIMIT_DIVISOR < size)
            size = limit.rlim_cur / LIMIT_DIVISOR;
    return size > 2 * MIN_GROWTH ? size / MIN_GROWTH * MIN_GROWTH : 2 * MIN_GROWTH;
}

static size_t compute_budget(void)
{
    double bytes = (drt_settings.module_memory + drt_settings.name_memory) * MIB, max_records_bytes = 0;
    for (int region = 0; region < DLOG_SLOTS; region++)
        if (drt_settings.modules >> region & 1 && dlog_modules[region].word_count)
            max_records_bytes += (double)drt_settings.max_records[region] * ESTIMATED_RECORD_SIZE;
    bytes = MAX(max_records_bytes, bytes);
    return bytes < MIN_GROWTH ? MIN_GROWTH : bytes < (double)MAX_BUDGET ? (size_t)bytes : MAX_BUDGET;
}

/* Stores `text` in a new string block. Returns the block's offset, or 0 on failure. */
static uint32_t store_string(struct drt_process *process, const char *text)
{
    size_t size = strlen(text) + 1;
    struct dlog_string *string = drt_allocate_block(process, DLOG_TEXT_BLOCK, 0, sizeof *string + size);
    if (!string)
        return 0;
    memcpy(string->text, text, size);
    drt_publish_block(&string->block, DLOG_TEXT_BLOCK);
    return dlog_get_block_offset(process->state_file, string);
}

static uint32_t store_command_line(struct drt_process *process)
{
    /* The buffers are too large for a signal handler's stack. The process lock protects them. */
    static char arguments[2 * DLOG_COMMAND_SIZE], command[DLOG_COMMAND_SIZE];
    ssize_t length = dlog_read_small_file("/proc/self/cmdline", arguments, sizeof arguments);
    if (length <= 0)
        return store_string(process, program_invocation_name);
    dlog_format_masked_command(command, sizeof command, arguments, length);
    return store_string(process, command);
}

/* Makes the first `size` bytes of `state` accessible. The added part must be anonymous memory. */
static bool extend_anonymous_memory(struct drt_storage *storage, struct dlog_state_file *state, size_t size)
{
    if (size <= storage->accessible_size)
        return true;
    if (dlog_syscall(SYS_mprotect, (char *)state + storage->accessible_size, size - storage->accessible_size,
                     PROT_READ | PROT_WRITE) != 0)
        return false;
    storage->accessible_size = size;
    return true;
}

bool drt_get_state_directory(struct drt_process *process, char directory[PATH_MAX])
{
    const char *root = dlog_choose_state_root(drt_get_mounts_locked(process), drt_settings.state_file_root);
    return dlog_get_user_directory(directory, root, true);
}

NOINLINE bool drt_record_loss_in_log(struct drt_process *process)
{
    static _Atomic uint64_t marked_job_token;
    char directory[PATH_MAX];
    uint64_t job_token = drt_job.identity.job_token;
    if (drt_job.mode == DRT_MODE_JOB_MANAGED && marked_job_token != job_token &&
        drt_get_state_directory(process, directory) && dlog_create_loss_marker(directory, job_token))
        marked_job_token = job_token;
    return drt_job.is_supervised && marked_job_token == job_token;
}

struct dlog_state_file *drt_get_state_file(struct drt_process *process)
{
    if (process->state_file)
        return process->state_file;
    /* The reservation exceeds the budget, because the records of open files cannot be evicted and each thread
     * needs its own shards. */
    size_t budget = compute_budget(), reserved_size = clamp_to_resource_limits(2 * budget + MAX_GROWTH);
    budget = MIN(budget, reserved_size / 2);
    if (drt_is_tracing_transfers)
        reserved_size += clamp_to_resource_limits(DRT_MAX_TRACE_ITEM_BYTES + DRT_MAX_TRACE_CHUNK_BYTES);
    struct drt_storage *storage =
        process->storage ?: (process->storage = drt_allocate_memory_locked(process, sizeof *storage));
    struct dlog_state_file *state = storage ? dlog_reserve_address_space(reserved_size) : NULL;
    if (!state || !extend_anonymous_memory(storage, state, MIN_GROWTH)) {
        int error = errno;
        if (!drt_record_loss_in_log(process))
            drt_print_warning("cannot map %zu bytes of memory for counters: %s", reserved_size,
                              dlog_get_error_text(error));
        if (state)
            munmap(state, reserved_size);
        return NULL;
    }
    storage->budget = budget;
    storage->reserved_size = reserved_size;
    dlog_state_file_init(state, &drt_job.identity, drt_job.start_ns);
    state->process[PROCESS_PID].i = process->pid;
    state->first_sample = state->latest_sample = drt_sample_clocks();
    state->first_sample_ns = dlog_read_clock_ns(CLOCK_REALTIME) -
                             (dlog_read_clock_ns(CLOCK_MONOTONIC) - state->first_sample.monotonic_ns);
    process->state_file = state;
    return state;
}

void drt_shrink_state_file_reservation(struct drt_process *process)
{
    if (!process->state_file)
        return;
    struct drt_storage *storage = process->storage;
    size_t new_size = clamp_to_resource_limits(storage->reserved_size);
    new_size = MAX(new_size, storage->accessible_size);
    if (new_size >= storage->reserved_size)
        return;
    munmap((char *)process->state_file + new_size, storage->reserved_size - new_size);
    storage->reserved_size = new_size;
    storage->budget = MIN(storage->budget, new_size / 2);
}

static bool request_space(const struct drt_process *process, size_t size, bool is_new_file)
{
    char directory[PATH_MAX];
    dlog_get_parent_directory(directory, process->storage->path);
    struct dlog_space_user user = {NULL, directory, process->state_file, drt_is_tracing_transfers};
    return dlog_request_space(&user, size, is_new_file);
}

/* A mapped file is read-only except while it is being opened, because truncating it would kill the process
 * with SIGBUS. */
static int open_for_writing(const char *path)
{
    dlog_syscall(SYS_fchmodat, AT_FDCWD, path, S_IRUSR | S_IWUSR);
    int fd = dlog_sys_open(path, O_RDWR | O_NOFOLLOW, 0);
    if (fd >= 0)
        dlog_syscall(SYS_fchmod, fd, S_IRUSR);
    return fd;
}

int drt_open_state_file_for_growth(struct drt_process *process, size_t size)
{
    const struct drt_storage *storage = process->storage;
    return storage->lock_mapping && request_space(process, size, false) ? open_for_writing(storage->path)
                                                                        : -1;
}

/* Returns the mapping that holds the new file's lock, or null. */
static void *create_locked_file(const char *path)
{
    int fd = dlog_sys_open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return NULL;
    void *lock_mapping = dlog_state_file_lock(fd);
    if (!lock_mapping)
        dlog_sys_unlink(path);
    dlog_sys_close(fd);
    return lock_mapping;
}

/* Space for the first records is allocated by writing it. Unlinking the file is then cheaper than after
 * fallocate. */
static size_t compute_initial_file_size(const struct drt_process *process)
{
    enum { INITIAL_FREE_BYTES = 11 << 10 };
    size_t size = roundup(process->state_file->used + INITIAL_FREE_BYTES, DRT_MAX_PAGE_SIZE);
    return MIN(size, process->storage->reserved_size);
}

/* Writes the anonymous memory to the file, and maps the file in its place. An update that another thread
 * makes between these two steps is lost. That can happen only in MPI_Init: in all other cases, the file is
 * created before the first record. */
static bool remap_to_file(struct drt_process *process, size_t size)
{
    struct drt_storage *storage = process->storage;
    struct dlog_state_file *state = process->state_file;
    int fd = extend_anonymous_memory(storage, state, size) ? open_for_writing(storage->path) : -1;
    if (fd < 0)
        return false;
    void *mapping = dlog_map_memory(NULL, storage->reserved_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    /* The raw system call is needed, because UCX replaces mremap with a version that ignores the new address.
     */
    bool is_remapped = mapping && dlog_write_at_offset(fd, state, size, 0) &&
                       dlog_syscall(SYS_mremap, mapping, storage->reserved_size, storage->reserved_size,
                                    MREMAP_MAYMOVE | MREMAP_FIXED, state) == (long)state;
    int saved_errno = errno;
    storage->is_file_backed = is_remapped;
    if (is_remapped) {
        storage->accessible_size = size;
        dlog_exclude_from_race_detection(state, storage->reserved_size);
    } else if (mapping) {
        munmap(mapping, storage->reserved_size);
    }
    dlog_sys_close(fd);
    errno = saved_errno;
    return is_remapped;
}

static void create_backing_file(struct drt_process *process)
{
    char directory[PATH_MAX];
    struct drt_storage *storage = process->storage;
    size_t size = compute_initial_file_size(process);
    if (drt_get_state_directory(process, directory) &&
        dlog_state_file_format_path(storage->path, directory, process->state_file) &&
        request_space(process, size, true) && (storage->lock_mapping = create_locked_file(storage->path)) &&
        remap_to_file(process, size)) {
        dlog_sweep_state_directory(directory, drt_settings.state_file_retention_days);
        return;
    }
    /* One warning is enough for a job: `darshan run` prints its own, and in an MPI job only rank 0 warns. */
    if (!drt_job.is_supervised && (!drt_job.identity.world_token || drt_job.identity.rank == 0))
        drt_print_warning(
            "cannot create a state file in %s: %s; the counters will be lost if the process is killed",
            directory, dlog_get_error_text(errno));
    drt_release_state_file(process, true);
    storage->file_disabled = true;
}

bool drt_store_job_identity(struct drt_process *process)
{
    struct dlog_state_file *state = process->state_file;
    if (drt_job.mode == DRT_MODE_STANDALONE && !drt_job.identity.job_token && !drt_choose_log_path(true))
        drt_job.mode = DRT_MODE_PENDING;
    if (drt_job.mode == DRT_MODE_PENDING)
        return false;
    state->identity = drt_job.identity;
    memcpy(state->trace.clocks, drt_job.clock_offsets, sizeof drt_job.clock_offsets);
    state->command = state->command ?: store_command_line(process);
    if (strcmp(dlog_state_file_get_string(drt_get_state_file_view(process), state->log_path),
               drt_job.log_path) != 0)
        state->log_path = store_string(process, drt_job.log_path);
    return true;
}

void drt_persist_state_file(struct drt_process *process)
{
    if (!process->storage->lock_mapping && !process->storage->file_disabled &&
        drt_job.mode != DRT_MODE_PENDING && drt_store_job_identity(process) && USE_STATE_FILES)
        create_backing_file(process);
}

bool drt_is_state_file_on_disk(const struct drt_process *process)
{
    const struct drt_storage *storage = process->storage;
    struct stat status;
    return storage->lock_mapping && storage->is_file_backed &&
           (dlog_sys_fstatat(AT_FDCWD, storage->path, &status, 0) == 0 || errno == EACCES);
}

void drt_trim_state_file(struct drt_process *process)
{
    struct drt_storage *storage = process->storage;
    size_t page_size = getpagesize(),
           size = (process->state_file->used + page_size - 1) / page_size * page_size;
    dlog_syscall(SYS_fchmodat, AT_FDCWD, storage->path, S_IRUSR | S_IWUSR);
    if (storage->is_file_backed && size < storage->accessible_size &&
        !process->state_file->trace.spill_size && dlog_syscall(SYS_truncate, storage->path, size) == 0)
        storage->accessible_size = size;
}

void drt_release_state_file(struct drt_process *process, bool remove)
{
    struct drt_storage *storage = process->storage;
    if (!storage || !storage->lock_mapping)
        return;
    if (remove)
        dlog_sys_unlink(storage->path);
    munmap(storage->lock_mapping, 1);
    storage->lock_mapping = NULL;
    storage->file_disabled = true;
}

/* Disk space is allocated in advance, because a store to a mapped hole raises SIGBUS if the disk is full. */
static bool allocate_disk_space(int fd, size_t start, size_t end)
{
    static const char zeros[MIN_GROWTH];
    if (!dlog_check_file_size_limit(end))
        return false;
    if (dlog_syscall(SYS_fallocate, fd, 0, start, end - start) == 0)
        return true;
    bool ok = errno == EOPNOTSUPP || errno == ENOSYS;
    for (size_t offset = start; ok && offset < end; offset += sizeof zeros)
        ok = dlog_write_at_offset(fd, zeros, MIN(end - offset, sizeof zeros), offset);
    return ok;
}

static bool extend_backing_file(struct drt_process *process, size_t size)
{
    struct drt_storage *storage = process->storage;
    int fd = drt_open_state_file_for_growth(process, size - storage->accessible_size);
    if (fd < 0)
        return false;
    bool ok = allocate_disk_space(fd, storage->accessible_size, size);
    dlog_sys_close(fd);
    storage->accessible_size = ok ? size : storage->accessible_size;
    return ok;
}

/* If the file cannot grow, the unused part of the address range becomes anonymous memory. The blocks in that
 * part are saved at exit, but lost if the process is killed. */
static bool grow_state_file(struct drt_process *process)
{
    struct drt_storage *storage = process->storage;
    size_t old_size = storage->accessible_size;
    size_t new_size = old_size + DLOG_CLAMP(old_size, MIN_GROWTH, MAX_GROWTH);
    new_size = MIN(new_size, storage->reserved_size);
    if (old_size == new_size)
        return false;
    if (storage->is_file_backed) {
        if (extend_backing_file(process, new_size))
            return true;
        if (!dlog_map_memory((char *)process->state_file + old_size, storage->reserved_size - old_size,
                             PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0))
            return false;
        storage->is_file_backed = false;
    }
    return extend_anonymous_memory(storage, process->state_file, new_size);
}

/* Returns the head of the free list for one kind and size of block, or null if all lists are in use. A block
 * is reused only as the same kind, so a stale pointer always refers to an object of the expected type. */
static uint32_t *get_free_list(struct drt_storage *storage, enum dlog_block_kind kind, size_t line_count)
{
    uint32_t size_class = line_count << 8 | kind;
    int i = 0;
    while (i < DRT_BLOCK_SIZE_CLASSES && storage->free_lists[i].size_class &&
           storage->free_lists[i].size_class != size_class)
        i++;
    if (i == DRT_BLOCK_SIZE_CLASSES)
        return NULL;
    storage->free_lists[i].size_class = size_class;
    return &storage->free_lists[i].first_offset;
}

bool drt_has_free_block(struct drt_process *process, enum dlog_block_kind kind, size_t size)
{
    const uint32_t *list = get_free_list(process->storage, kind, dlog_count_cache_lines(size));
    return list && *list;
}

void *drt_allocate_block(struct drt_process *process, enum dlog_block_kind kind, enum dlog_region region,
                         size_t size)
{
    struct drt_storage *storage = process->storage;
    struct dlog_state_file *state = process->state_file;
    size_t line_count = dlog_count_cache_lines(size);
    uint32_t *list = kind == DLOG_TEXT_BLOCK ? NULL : get_free_list(storage, kind, line_count);
    struct dlog_block *block;
    size = line_count * DLOG_CACHE_LINE_SIZE;
    if (list && *list) {
        block = dlog_get_block_address(state, *list);
        *list = block->next;
        /* The next free block is unlikely to be cached. */
        drt_prefetch_range(dlog_get_block_address(state, *list), size);
        /* A record is not zeroed: its negative pin count stops lock-free readers from pinning it too early.
         */
        if (kind != DLOG_RECORD_BLOCK)
            memset(block + 1, 0, size - sizeof *block);
        *block = (struct dlog_block){.region = region, .line_count = line_count};
    } else {
        while (state->used + size > storage->accessible_size)
            if (!grow_state_file(process))
                return NULL;
        block = dlog_get_block_address(state, state->used);
        *block = (struct dlog_block){.region = region, .line_count = line_count};
        atomic_store_explicit(&state->used, state->used + size, memory_order_release);
    }
    storage->allocated_bytes += size;
    return block;
}

void drt_free_block(struct drt_process *process, struct dlog_block *block)
{
    uint32_t *list = get_free_list(process->storage, block->kind, block->line_count);
    block->kind = DLOG_FREE_BLOCK;
    process->storage->allocated_bytes -= dlog_get_block_size(block);
    if (list) {
        block->next = *list;
        *list = dlog_get_block_offset(process->state_file, block);
    }
}
