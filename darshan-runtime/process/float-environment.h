/* Hides the runtime's floating-point arithmetic from the job, which can trap an inexact result or test its
 * flag. fenv.h is not used, because its functions are in libm. */
#ifndef DARSHAN_RUNTIME_PROCESS_FLOAT_ENVIRONMENT_H
#define DARSHAN_RUNTIME_PROCESS_FLOAT_ENVIRONMENT_H

#include <stdint.h>

struct drt_float_environment {
    uint64_t control, status;
};

/* drt_reset_float_environment returns the environment, and then disables all traps and rounds to nearest. The
 * arithmetic must be in a function that is not inlined, or the compiler could move it across these calls. */
#if defined __x86_64__

static inline void drt_restore_float_environment(struct drt_float_environment environment)
{
    __builtin_ia32_ldmxcsr((unsigned)environment.control);
}

static inline struct drt_float_environment drt_reset_float_environment(void)
{
    enum { DEFAULT_MXCSR = 0x1f80, MXCSR_FLAGS = 0x3f };
    unsigned mxcsr = __builtin_ia32_stmxcsr();
    if ((mxcsr & ~MXCSR_FLAGS) != DEFAULT_MXCSR)
        __builtin_ia32_ldmxcsr(DEFAULT_MXCSR);
    return (struct drt_float_environment){mxcsr};
}

#elif defined __aarch64__

static inline void drt_restore_float_environment(struct drt_float_environment environment)
{
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(environment.control), "r"(environment.status));
}

static inline struct drt_float_environment drt_reset_float_environment(void)
{
    struct drt_float_environment environment;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(environment.control), "=r"(environment.status));
    drt_restore_float_environment((struct drt_float_environment){0});
    return environment;
}

#else

static inline void drt_restore_float_environment(struct drt_float_environment environment)
{
    (void)environment;
}

static inline struct drt_float_environment drt_reset_float_environment(void)
{
    return (struct drt_float_environment){0};
}

#endif

#endif
