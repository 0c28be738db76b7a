#include "darshan-runtime/process/seccomp-filter.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/process/system-calls.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <string.h>

#if defined __x86_64__
#define NATIVE_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined __aarch64__
#define NATIVE_ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined __powerpc64__ && defined __LITTLE_ENDIAN__
#define NATIVE_ARCHITECTURE AUDIT_ARCH_PPC64LE
#else
#define NATIVE_ARCHITECTURE UNKNOWN_VALUE
#endif

/* Each half of the address that the query passes to mprotect. The address is odd, and so always invalid. */
#define QUERY_ADDRESS_HALF 0xDA125EC1U

/* The accumulator's value before an instruction is a 32-bit number or one of these. */
enum { UNREACHED = -1, UNKNOWN_VALUE = -2 };
/* The bits of the set of results that a filter can have for one system call. */
enum { MAY_RUN = 1, MAY_DISTURB = 2 };

struct evaluation {
    int64_t accumulators[BPF_MAXINSNS];
    size_t length;
    unsigned results;
};

static void reach_instruction(struct evaluation *evaluation, size_t index, int64_t accumulator)
{
    if (index >= evaluation->length)
        return; /* The kernel rejects the filter. */
    int64_t *known = &evaluation->accumulators[index];
    *known = *known == UNREACHED || *known == accumulator ? accumulator : UNKNOWN_VALUE;
}

/* An error number of 0 feigns success. A tracer or a notified supervisor would see a call that the job did
 * not make. */
static unsigned classify_result(int64_t result)
{
    uint32_t action = result & ~(uint32_t)SECCOMP_RET_DATA;
    if (result == UNKNOWN_VALUE)
        return MAY_DISTURB;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return MAY_RUN;
    return action == SECCOMP_RET_ERRNO && result & SECCOMP_RET_DATA ? 0 : MAY_DISTURB;
}

static void evaluate_jump(struct evaluation *evaluation, size_t index, struct sock_filter jump)
{
    int64_t value = evaluation->accumulators[index];
    unsigned operation = BPF_OP(jump.code);
    if (operation == BPF_JA) {
        reach_instruction(evaluation, index + 1 + jump.k, value);
        return;
    }
    bool is_known = value != UNKNOWN_VALUE && BPF_SRC(jump.code) == BPF_K;
    bool is_taken = operation == BPF_JEQ   ? value == jump.k
                    : operation == BPF_JGT ? value > jump.k
                    : operation == BPF_JGE ? value >= jump.k
                                           : (value & jump.k) != 0;
    if (!is_known || is_taken)
        reach_instruction(evaluation, index + 1 + jump.jt, value);
    if (!is_known || !is_taken)
        reach_instruction(evaluation, index + 1 + jump.jf, value);
}

/* Returns the accumulator after `instruction`. The index register and the scratch memory are not tracked. */
static int64_t compute_accumulator(struct sock_filter instruction, int64_t accumulator, int number)
{
    switch (instruction.code) {
    case BPF_LD | BPF_W | BPF_ABS:
        return instruction.k == offsetof(struct seccomp_data, nr)     ? number
               : instruction.k == offsetof(struct seccomp_data, arch) ? (int64_t)NATIVE_ARCHITECTURE
                                                                      : UNKNOWN_VALUE;
    case BPF_LD | BPF_IMM:
        return instruction.k;
    case BPF_ALU | BPF_AND:
        return accumulator == UNKNOWN_VALUE ? UNKNOWN_VALUE : accumulator & instruction.k;
    case BPF_ST:
        return accumulator;
    default:
        return UNKNOWN_VALUE;
    }
}

/* Returns the possible results for system call `number`. All jumps go forward, so one pass covers all paths.
 */
static unsigned evaluate_filter(const struct sock_fprog *program, int number)
{
    struct evaluation evaluation;
    evaluation.length = program->len;
    evaluation.results = 0;
    for (size_t i = 0; i < evaluation.length; i++)
        evaluation.accumulators[i] = i ? UNREACHED : 0;
    for (size_t i = 0; i < evaluation.length; i++) {
        struct sock_filter instruction = program->filter[i];
        int64_t accumulator = evaluation.accumulators[i];
        if (accumulator == UNREACHED)
            continue;
        if (BPF_CLASS(instruction.code) == BPF_RET)
            evaluation.results |=
                classify_result(BPF_RVAL(instruction.code) == BPF_K ? instruction.k : accumulator);
        else if (BPF_CLASS(instruction.code) == BPF_JMP)
            evaluate_jump(&evaluation, i, instruction);
        else
            reach_instruction(&evaluation, i + 1, compute_accumulator(instruction, accumulator, number));
    }
    return evaluation.results;
}

enum drt_filter_decision drt_examine_filter(const struct sock_fprog *program)
{
    for (size_t i = 0; i < drt_system_call_count; i++) {
        struct drt_system_call call = drt_system_calls[i];
        if (call.use == DRT_CALL_HARDWARE && !drt_settings.hardware_counters)
            continue;
        unsigned results = evaluate_filter(program, call.number);
        if (results & MAY_DISTURB || (call.use == DRT_CALL_REQUIRED && !(results & MAY_RUN)))
            return DRT_FILTER_FORBIDS;
    }
    return DRT_FILTER_PERMITS;
}

bool drt_attach_filter_decision(struct drt_prefixed_filter *filter, const struct sock_fprog *program,
                                enum drt_filter_decision decision)
{
    const struct sock_filter prefix[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mprotect, 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, QUERY_ADDRESS_HALF, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 4),
        BPF_JUMP(BPF_JMP | BPF_JEQ, QUERY_ADDRESS_HALF, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | decision),
        /* Restores the initial accumulator. A load of 0 would disable the kernel's cache of allowed calls. */
        BPF_STMT(BPF_ALU | BPF_AND, 0),
    };
    size_t length = DLOG_ARRAY_LENGTH(prefix) + program->len;
    if (length > BPF_MAXINSNS)
        return false;
    memcpy(mempcpy(filter->instructions, prefix, sizeof prefix), program->filter,
           program->len * sizeof *prefix);
    filter->program = (struct sock_fprog){length, filter->instructions};
    return true;
}

enum drt_filter_decision drt_query_filter_decision(void)
{
    uint64_t address = (uint64_t)QUERY_ADDRESS_HALF << 32 | QUERY_ADDRESS_HALF;
    return dlog_syscall(SYS_mprotect, address, 0L, PROT_READ) != 0 &&
                   (errno == DRT_FILTER_PERMITS || errno == DRT_FILTER_FORBIDS)
               ? (enum drt_filter_decision)errno
               : DRT_FILTER_NOT_EXAMINED;
}
