/* Drives the runtime's PMI observer with Slurm's PMI-2 client, for which the installed MPIs are not built.
 * Every rank except rank 1 stores a presence key, and then prints its rank and the keys that it finds. */
#include "common.h"
#include "darshan-runtime/modules/posix/read-write.h"
#include "darshan-runtime/mpi/presence-pmi.h"

#include <slurm/pmi2.h>

__thread struct drt_tls drt_tls = {&drt_null_thread, .recording_suspended = true};
struct drt_thread drt_null_thread = {.busy = true};
struct drt_current drt_current;
bool (*drt_transfer_observer)(int fd, const struct drt_transfer *transfer);

struct drt_thread *drt_acquire_thread_state(void)
{
    return NULL;
}

static ssize_t transfer_and_observe(enum dlog_direction direction, int fd, const void *data, size_t size)
{
    ssize_t result = syscall(direction == DLOG_READ ? SYS_read : SYS_write, fd, data, size);
    if (drt_transfer_observer)
        drt_transfer_observer(fd, &(struct drt_transfer){direction, result, .address = (uintptr_t)data});
    return result;
}

ssize_t read(int fd, void *data, size_t size)
{
    return transfer_and_observe(DLOG_READ, fd, data, size);
}

ssize_t write(int fd, const void *data, size_t size)
{
    return transfer_and_observe(DLOG_WRITE, fd, data, size);
}

int main(void)
{
    int is_spawned, rank_count, rank, application_number;
    drt_pmi_start_observing(strcmp(getenv("PMI_RANK") ?: "", "1") != 0);
    CHECK(PMI2_Init(&is_spawned, &rank_count, &rank, &application_number) == PMI2_SUCCESS);
    CHECK(PMI2_KVS_Fence() == PMI2_SUCCESS);
    drt_presence_key_reader *has_key = drt_pmi_get_key_reader();
    printf("%d:", rank);
    for (int peer = 0; has_key && peer < rank_count; peer++)
        printf("%d", has_key(peer));
    printf("\n");
    return PMI2_Finalize();
}
