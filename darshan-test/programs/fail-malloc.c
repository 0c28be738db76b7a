/* A library to preload. It numbers the heap allocations of the darshan program and its forked children, and
 * makes number FAIL_ALLOCATION fail, with all later ones if KEEP_FAILING is set. The first 8 bytes of the
 * file ALLOCATION_COUNT_FILE hold the count. */
#include "darshan-test/programs/common.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

static _Atomic int64_t *allocation_count;
static int64_t failing_number;
static bool keeps_failing;

__attribute__((constructor)) static void map_allocation_count(void)
{
    if (strcmp(program_invocation_short_name, "darshan") != 0)
        return;
    int fd = open(getenv("ALLOCATION_COUNT_FILE") ?: "", O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(fd >= 0 && ftruncate(fd, sizeof *allocation_count) == 0);
    failing_number = strtoll(getenv("FAIL_ALLOCATION") ?: "0", NULL, 10);
    keeps_failing = getenv("KEEP_FAILING") != NULL;
    allocation_count = mmap(NULL, sizeof *allocation_count, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
}

static bool should_fail(void)
{
    int64_t number = allocation_count ? ++*allocation_count : -1;
    if (number != failing_number && !(keeps_failing && number > failing_number))
        return false;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE(name, libc_name, parameters, arguments) \
    void *real_##name parameters __asm__(#libc_name); \
    void *name parameters \
    { \
        return should_fail() ? NULL : real_##name arguments; \
    }
// NOLINTEND(bugprone-macro-parentheses)
INTERPOSE(malloc, __libc_malloc, (size_t size), (size))
INTERPOSE(calloc, __libc_calloc, (size_t count, size_t size), (count, size))
INTERPOSE(realloc, __libc_realloc, (void *memory, size_t size), (memory, size))
INTERPOSE(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
