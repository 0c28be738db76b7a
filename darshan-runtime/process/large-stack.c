#include "darshan-runtime/process/large-stack.h"
#include "darshan-log/base/debug-tools.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/interpose/attributes.h"
#include "darshan-runtime/process/float-environment.h"
#include "darshan-runtime/process/sandbox.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <ucontext.h>

/* Needs no allocation, so the log can be written at the address space limit. If another thread is using it,
 * or was using it when this process was forked, a temporary stack is mapped. */
static _Alignas(16) char static_stack[DRT_LARGE_STACK_SIZE];
static atomic_flag is_static_stack_in_use = ATOMIC_FLAG_INIT;

#if defined __x86_64__ || defined __aarch64__
/* An ordinary call and return with another stack pointer. Unlike a context switch, it makes no system call
 * and keeps a shadow stack balanced. The frame pointer lets debuggers unwind to the caller's stack. */
HIDDEN void drt_switch_stack(void *argument, void (*function)(void *), char *stack_end);
#define DEFINE_SWITCH_IN_ASSEMBLY(body) \
    __asm__(".pushsection .text\n.globl drt_switch_stack\n.hidden drt_switch_stack\n" \
            ".type drt_switch_stack, %function\n.p2align 4\ndrt_switch_stack:\n.cfi_startproc\n" body \
            ".cfi_endproc\n.size drt_switch_stack, .-drt_switch_stack\n.popsection")
#endif

// clang-format off
#if defined __x86_64__
DEFINE_SWITCH_IN_ASSEMBLY(
    "push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\n"
    "mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"
    "mov %rdx, %rsp\n"
    "call *%rsi\n"
    "mov %rbp, %rsp\n"
    "pop %rbp\n.cfi_def_cfa %rsp, 8\n"
    "ret\n");
#elif defined __aarch64__
DEFINE_SWITCH_IN_ASSEMBLY(
    "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\n"
    "mov x29, sp\n.cfi_def_cfa_register x29\n"
    "mov sp, x2\n"
    "blr x1\n"
    "mov sp, x29\n"
    "ldp x29, x30, [sp], 16\n.cfi_def_cfa sp, 0\n.cfi_restore x29\n.cfi_restore x30\n"
    "ret\n");
// clang-format on
#else
static void drt_switch_stack(void *argument, void (*function)(void *), char *stack_end)
{
    ucontext_t *callee = (ucontext_t *)stack_end - 2, *caller = callee + 1;
    getcontext(callee);
    callee->uc_stack.ss_size = DRT_LARGE_STACK_SIZE / 2; /* Only the sum of these two fields is used. */
    callee->uc_stack.ss_sp = (char *)callee - callee->uc_stack.ss_size;
    callee->uc_link = caller;
    makecontext(callee, (void (*)(void))function, 1, argument);
    swapcontext(caller, callee);
}
#endif

/* The caller's frame is registered too, because Valgrind does not know the stack of a fiber. */
static COLD void switch_stack_under_valgrind(void (*function)(void *), void *argument, char *stack,
                                             size_t size)
{
    enum { FRAME_RADIUS = 256, RED_ZONE_SIZE = 128 };
    /* DRD supports one stack for each thread, and fails an assertion after another has been registered. */
    if (dlog_is_under_drd()) {
        function(argument);
        return;
    }
    uintptr_t caller_id = dlog_register_stack((char *)__builtin_frame_address(0) - FRAME_RADIUS,
                                              (size_t)2 * FRAME_RADIUS),
              callee_id = dlog_register_stack(stack, size);
    drt_switch_stack(argument, function, stack + size - RED_ZONE_SIZE);
    dlog_unregister_stack(callee_id);
    dlog_unregister_stack(caller_id);
}

void drt_call_on_stack(void (*function)(void *), void *argument, char *stack, size_t size)
{
    struct drt_float_environment float_environment = drt_reset_float_environment();
    if (unlikely(dlog_is_under_valgrind()))
        switch_stack_under_valgrind(function, argument, stack, size);
    else
        drt_switch_stack(argument, function, stack + size);
    drt_restore_float_environment(float_environment);
}

static bool call_on_static_stack(void (*function)(void *), void *argument)
{
    if ((uintptr_t)__builtin_frame_address(0) - (uintptr_t)static_stack < sizeof static_stack) {
        function(argument);
        return true;
    }
    if (atomic_flag_test_and_set(&is_static_stack_in_use))
        return false;
    drt_call_on_stack(function, argument, static_stack, sizeof static_stack);
    atomic_flag_clear(&is_static_stack_in_use);
    return true;
}

static bool call_on_temporary_stack(void (*function)(void *), void *argument, size_t size)
{
    char *stack = dlog_allocate_pages(size);
    if (!stack)
        return false;
    drt_call_on_stack(function, argument, stack, size);
    munmap(stack, size);
    return true;
}

bool drt_call_on_large_stack(void (*function)(void *), void *argument)
{
    if (!drt_enter_slow_path())
        return false;
    int saved_errno = errno;
    uint64_t saved_mask = dlog_block_signals(DLOG_ALL_SIGNALS);
    bool was_called = call_on_static_stack(function, argument) ||
                      call_on_temporary_stack(function, argument, DRT_LARGE_STACK_SIZE);
    dlog_restore_signals(saved_mask);
    drt_leave_slow_path();
    errno = saved_errno;
    return was_called;
}

void drt_call_on_large_stack_interruptible(void (*function)(void *), void *argument)
{
    enum { STACK_SIZE = 1 << 20 };
    int saved_errno = errno;
    stack_t signal_stack;
    bool is_on_signal_stack =
        dlog_syscall(SYS_sigaltstack, NULL, &signal_stack) == 0 && signal_stack.ss_flags & SS_ONSTACK;
    uint64_t saved_mask = is_on_signal_stack ? dlog_block_signals(DLOG_ALL_SIGNALS) : 0;
    if (!call_on_temporary_stack(function, argument, STACK_SIZE) && !call_on_static_stack(function, argument))
        function(argument);
    if (is_on_signal_stack)
        dlog_restore_signals(saved_mask);
    errno = saved_errno;
}
