#include "darshan-util/replay/transfer-buffers.h"

#include "darshan-util/support/units.h"

#include <sys/mman.h>

static size_t get_buffer_size(const struct replay *replay, int direction)
{
    return replay->plan.max_transfer_size[direction] + REPLAY_FILL_CHUNK_SIZE;
}

bool replay_allocate_buffers(struct replay *replay)
{
    uint64_t random_state = 0x9E3779B97F4A7C15U * (replay->communicator->process_index + 1);
    size_t max_size = replay_get_physical_memory_size() / 2;
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        size_t size = get_buffer_size(replay, direction);
        if (size > max_size)
            return dlog_set_error(
                replay->error, "a transfer buffer of %s exceeds the limit of %s, half of this node's memory",
                FORMAT_BYTES(size), FORMAT_BYTES(max_size));
        uint64_t *words =
            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        if (words == MAP_FAILED)
            return dlog_set_error(replay->error, "cannot allocate a transfer buffer of %s: %m",
                                  FORMAT_BYTES(size));
        for (size_t i = 0; direction == DLOG_WRITE && i < size / sizeof *words; i++) {
            random_state = random_state * 6364136223846793005U + 1;
            words[i] = random_state ^ random_state >> 32;
        }
        replay->buffers[direction] = (char *)words;
    }
    return true;
}

void replay_free_buffers(struct replay *replay)
{
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
        if (replay->buffers[direction])
            munmap(replay->buffers[direction], get_buffer_size(replay, direction));
}
