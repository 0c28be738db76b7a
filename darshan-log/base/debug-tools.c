#include "darshan-log/base/debug-tools.h"

/* The request numbers of Valgrind's client request ABI. */
enum {
    REQUEST_IS_RUNNING = 0x1001,
    REQUEST_REGISTER_STACK = 0x1501,
    REQUEST_UNREGISTER_STACK = 0x1502,
    REQUEST_MEMCHECK_DEFINE = 0x4D430002,
    REQUEST_HELGRIND_UNTRACK = 0x48470127,
    REQUEST_DRD_THREAD_ID = 0x44520001,
    REQUEST_DRD_SUPPRESS = 0x44520002,
};

/* Defined only if the job uses ThreadSanitizer, which intercepts this library's calls of memcpy. */
__attribute__((weak, visibility("default"))) void AnnotateBenignRaceSized(const char *file, int line,
                                                                          const volatile void *memory,
                                                                          size_t size,
                                                                          const char *description);

/* Valgrind recognizes a sequence of rotations that has no effect on a processor. Returns its reply, or 0. */
static uintptr_t send_valgrind_request(uintptr_t number, uintptr_t first, uintptr_t second)
{
    volatile uintptr_t request[6] = {number, first, second};
#if defined __x86_64__
    uintptr_t reply = 0;
    __asm__ volatile("rolq $3, %%rdi\nrolq $13, %%rdi\nrolq $61, %%rdi\nrolq $51, %%rdi\nxchgq %%rbx, %%rbx"
                     : "+d"(reply)
                     : "a"(request)
                     : "cc", "memory");
#elif defined __aarch64__
    register uintptr_t reply __asm__("x3") = 0;
    register volatile uintptr_t *address __asm__("x4") = request;
    __asm__ volatile(
        "ror x12, x12, 3\nror x12, x12, 13\nror x12, x12, 51\nror x12, x12, 61\norr x10, x10, x10"
        : "+r"(reply)
        : "r"(address)
        : "cc", "memory");
#else
    uintptr_t reply = 0;
    (void)request;
#endif
    return reply;
}

bool dlog_is_under_valgrind(void)
{
    return send_valgrind_request(REQUEST_IS_RUNNING, 0, 0);
}

bool dlog_is_under_drd(void)
{
    return send_valgrind_request(REQUEST_DRD_THREAD_ID, 0, 0);
}

bool dlog_is_under_thread_sanitizer(void)
{
    return AnnotateBenignRaceSized;
}

void dlog_exclude_from_race_detection(const volatile void *address, size_t size)
{
    if (!size)
        return;
    send_valgrind_request(REQUEST_HELGRIND_UNTRACK, (uintptr_t)address, size);
    send_valgrind_request(REQUEST_DRD_SUPPRESS, (uintptr_t)address, size);
    if (AnnotateBenignRaceSized)
        AnnotateBenignRaceSized("", 0, address, size, "darshan");
}

void dlog_mark_memory_defined(const void *address, size_t size)
{
    send_valgrind_request(REQUEST_MEMCHECK_DEFINE, (uintptr_t)address, size);
}

uintptr_t dlog_register_stack(const void *address, size_t size)
{
    return send_valgrind_request(REQUEST_REGISTER_STACK, (uintptr_t)address, (uintptr_t)address + size - 1);
}

void dlog_unregister_stack(uintptr_t stack_id)
{
    send_valgrind_request(REQUEST_UNREGISTER_STACK, stack_id, 0);
}
