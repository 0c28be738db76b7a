/* Wrappers of libaio. Its structures have the kernel's layout, so the kernel's header is sufficient. */
#include "darshan-log/base/macros.h"
#include "darshan-runtime/interpose/libraries.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/async.h"
#include "darshan-runtime/modules/posix/user-memory.h"

#include <linux/aio_abi.h>

DRT_RECOGNIZE_BY_SONAME(io_submit, "libaio", 1, 1, "io_submit", "io_getevents", "io_pgetevents");

static void register_request(const struct iocb *block)
{
    bool is_read = block->aio_lio_opcode == IOCB_CMD_PREAD || block->aio_lio_opcode == IOCB_CMD_PREADV;
    bool is_vectored = block->aio_lio_opcode == IOCB_CMD_PREADV || block->aio_lio_opcode == IOCB_CMD_PWRITEV;
    if (!is_read && !is_vectored && block->aio_lio_opcode != IOCB_CMD_PWRITE)
        return;
    struct drt_transfer transfer = {is_read ? DLOG_READ : DLOG_WRITE, (int64_t)block->aio_nbytes,
                                    block->aio_offset, block->aio_buf};
    if (is_vectored && drt_is_vector_readable((const struct iovec *)block->aio_buf, block->aio_nbytes))
        drt_describe_vector(&transfer, (const struct iovec *)block->aio_buf, block->aio_nbytes);
    drt_register_async_request(block, (int)block->aio_fildes, transfer);
}

LAZY_WRAPPER(int, io_submit, (void *context, long count, struct iocb **blocks))
{
    /* The kernel also stops at the first invalid address. */
    long valid_count = 0;
    while (valid_count < count && drt_is_readable(&blocks[valid_count], sizeof(void *)) &&
           drt_is_readable(blocks[valid_count], sizeof(struct iocb)))
        register_request(blocks[valid_count++]);
    int result = REAL(io_submit)(context, count, blocks);
    for (long i = MAX(result, 0); i < valid_count; i++)
        drt_cancel_async_request(blocks[i]);
    return result;
}

static int count_completions(int count, const struct io_event *events)
{
    for (int i = 0; i < count; i++)
        drt_complete_async_request((const void *)events[i].obj, events[i].res);
    return count;
}

LAZY_WRAPPER(int, io_getevents,
             (void *context, long min_count, long max_count, struct io_event *events, void *timeout))
{
    return count_completions(REAL(io_getevents)(context, min_count, max_count, events, timeout), events);
}

LAZY_WRAPPER(int, io_pgetevents,
             (void *context, long min_count, long max_count, struct io_event *events, void *timeout,
              void *signals))
{
    return count_completions(REAL(io_pgetevents)(context, min_count, max_count, events, timeout, signals),
                             events);
}
