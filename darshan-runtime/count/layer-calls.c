#include "darshan-runtime/count/layer-calls.h"
#include "darshan-log/base/macros.h"

dlog_word *drt_count_layer_call(struct drt_thread *thread, struct dlog_record *record,
                                const struct drt_layer_call *call)
{
    struct dlog_shard *shard = record ? drt_get_shard(thread, record) : NULL;
    if (!shard)
        return NULL;
    dlog_word *words = shard->words;
    /* An asynchronous transfer that completes during the call may have started before it. */
    int64_t ticks = call->span.end - call->span.start;
    int64_t posix_ticks = MIN(call->posix.ticks, ticks), mpiio_ticks = MIN(call->mpiio.ticks, ticks);
    words[LAYER_CALLS].i++;
    words[LAYER_MPIIO_CALLS].i += call->mpiio.calls;
    words[LAYER_POSIX_CALLS].i += call->posix.calls;
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        words[LAYER_MPIIO_BYTES_READ + direction].i += call->mpiio.bytes[direction];
        words[LAYER_POSIX_BYTES_READ + direction].i += call->posix.bytes[direction];
    }
    words[LAYER_F_TIME].i += ticks;
    words[LAYER_F_MPIIO_TIME].i += mpiio_ticks;
    words[LAYER_F_POSIX_TIME].i += posix_ticks;
    words[LAYER_F_OWN_TIME].i += ticks - MAX(mpiio_ticks, posix_ticks);
    return words;
}
