#include "darshan-runtime/modules/posix/user-memory.h"
#include "darshan-log/base/debug-tools.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/interpose/attributes.h"

#include <errno.h>

enum { MIN_PAGE_SIZE = 4096, CACHE_SIZE = 256 };

/* rt_sigprocmask reads the new mask before it rejects the operation. Valgrind would report that call. */
static COLD bool probe_page(uintptr_t page)
{
    enum { INVALID_OPERATION = -1 };
    int saved_errno = errno;
    bool is_readable =
        page && (dlog_is_under_valgrind() ||
                 (dlog_syscall(SYS_rt_sigprocmask, INVALID_OPERATION, page, NULL, sizeof(uint64_t)) < 0 &&
                  errno == EINVAL));
    errno = saved_errno;
    return is_readable;
}

/* Applications reuse their request structures, so each page is probed only once. */
bool drt_is_readable(const void *address, size_t size)
{
    static uintptr_t readable_pages[CACHE_SIZE]; /* each holds the last address of a page */
    uintptr_t end = (uintptr_t)address + size;
    if (end < size)
        return false;
    for (uintptr_t page = (uintptr_t)address & -MIN_PAGE_SIZE; page < end; page += MIN_PAGE_SIZE) {
        uintptr_t *entry = &readable_pages[page / MIN_PAGE_SIZE % CACHE_SIZE];
        if (likely(__atomic_load_n(entry, __ATOMIC_RELAXED) == page + MIN_PAGE_SIZE - 1))
            continue;
        if (!probe_page(page))
            return false;
        __atomic_exchange_n(entry, page + MIN_PAGE_SIZE - 1, __ATOMIC_RELAXED);
    }
    return true;
}
