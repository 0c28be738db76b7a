/* Wrappers of POSIX asynchronous I/O (aio_read, aio_write, lio_listio) and of the calls that report
 * completion. */
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/async.h"

#include <aio.h>

static void register_request(const struct aiocb *block, enum dlog_direction direction)
{
    drt_register_async_request(block, block->aio_fildes,
                               (struct drt_transfer){direction, (int64_t)block->aio_nbytes, block->aio_offset,
                                                     (uintptr_t)block->aio_buf});
}

/* Reads the result from glibc's private fields of `block`, because aio_return may be called only once. */
static void count_if_complete(const struct aiocb *block)
{
    if (block && __atomic_load_n(&block->__error_code, __ATOMIC_ACQUIRE) != EINPROGRESS)
        drt_complete_async_request(block, block->__error_code ? -1 : block->__return_value);
}

static int submit_list(int (*real_lio_listio)(int, struct aiocb *const *, int, void *), int mode,
                       struct aiocb *const *list, int count, void *event)
{
    for (int i = 0; i < count; i++)
        if (list[i] && (list[i]->aio_lio_opcode == LIO_READ || list[i]->aio_lio_opcode == LIO_WRITE))
            register_request(list[i], list[i]->aio_lio_opcode == LIO_READ ? DLOG_READ : DLOG_WRITE);
    int result = real_lio_listio(mode, list, count, event);
    for (int i = 0; i < count && (mode == LIO_WAIT || result != 0); i++)
        count_if_complete(list[i]);
    return result;
}

#define WRAP_SUBMIT(name, direction) \
    WRAPPER(int, name, (struct aiocb * block)) \
    { \
        register_request(block, direction); \
        int result = REAL(name)(block); \
        if (result != 0) \
            drt_cancel_async_request(block); \
        return result; \
    }

#define WRAP_AIO_FAMILY(suffix) \
    WRAP_SUBMIT(aio_read##suffix, DLOG_READ) \
    WRAP_SUBMIT(aio_write##suffix, DLOG_WRITE) \
    WRAPPER(int, lio_listio##suffix, (int mode, struct aiocb *const *list, int count, void *event)) \
    { \
        return submit_list(REAL(lio_listio##suffix), mode, list, count, event); \
    } \
    WRAPPER(int, aio_error##suffix, (const struct aiocb *block)) \
    { \
        int result = REAL(aio_error##suffix)(block); \
        if (result != EINPROGRESS) \
            count_if_complete(block); \
        return result; \
    } \
    WRAPPER(ssize_t, aio_return##suffix, (struct aiocb * block)) \
    { \
        count_if_complete(block); \
        return REAL(aio_return##suffix)(block); \
    } \
    WRAPPER(int, aio_suspend##suffix, (const struct aiocb *const *list, int count, const void *timeout)) \
    { \
        int result = REAL(aio_suspend##suffix)(list, count, timeout); \
        for (int i = 0; i < count; i++) \
            count_if_complete(list[i]); \
        return result; \
    }

WRAP_AIO_FAMILY()
WRAP_AIO_FAMILY(64)
