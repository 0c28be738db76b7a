/* Wrappers of _exit, exec, mlockall, and the calls that spawn a process. fork needs no wrapper: init.c
 * registers handlers for it. */
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/lifecycle/init.h"
#include "darshan-runtime/lifecycle/remote-launch.h"
#include "darshan-runtime/lifecycle/shutdown.h"
#include "darshan-runtime/process/foreign-tls.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/store/descriptors.h"
#include "darshan-runtime/store/state-file.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#ifdef DRT_STATIC
/* The linker extracts an object from libdarshan.a only if it is referenced. Every static link includes the
 * wrappers in this file, so this reference ensures that it includes the constructor and the destructor too.
 */
__attribute__((used)) static void (*const constructor_reference)(void) = drt_init_library;
#endif

// clang-format off
#define WRAP_EXIT(name) \
    WRAPPER(void, name, (int status)) \
    { \
        if (!drt_job.has_exited && !drt_has_foreign_tls()) \
            drt_handle_termination(DLOG_EXITED, status & 0xFF); \
        REAL(name)(status); \
        __builtin_unreachable(); \
    }

#ifdef USE_EXIT_WRAPPER
WRAP_EXIT(_exit)
WRAP_EXIT(_Exit)
#endif

#define WRAP_EXEC(name, parameters, arguments) \
    WRAPPER(int, name, parameters) \
    { \
        if (!drt_has_foreign_tls()) \
            drt_handle_termination(DLOG_EXECUTED, 0); \
        int result = REAL(name) arguments; \
        drt_cancel_termination(); \
        return result; \
    }

WRAP_EXEC(execve, (const char *path, char *const argv[], char *const envp[]),
          (path, drt_add_remote_preload(argv), envp))
WRAP_EXEC(execv, (const char *path, char *const argv[]), (path, argv))
WRAP_EXEC(execvp, (const char *file, char *const argv[]), (file, argv))
WRAP_EXEC(execvpe, (const char *file, char *const argv[], char *const envp[]), (file, argv, envp))
WRAP_EXEC(fexecve, (int fd, char *const argv[], char *const envp[]), (fd, argv, envp))
#if __GLIBC_PREREQ(2, 34) || !defined DRT_STATIC
WRAP_EXEC(execveat, (int fd, const char *path, char *const argv[], char *const envp[], int flags),
          (fd, path, argv, envp, flags))
#endif

enum execl_variant { EXECL, EXECLP, EXECLE };
// clang-format on

static int exec_argument_list(enum execl_variant variant, const char *path, const char *first, va_list *rest)
{
    size_t count = 0;
    va_list rest_copy;
    va_copy(rest_copy, *rest);
    for (const char *argument = first; argument; argument = va_arg(rest_copy, const char *))
        count++;
    va_end(rest_copy);
    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(*rest, char *);
    return variant == EXECLP  ? drt_wrap_execvp(path, argv)
           : variant == EXECL ? drt_wrap_execv(path, argv)
                              : drt_wrap_execve(path, argv, va_arg(*rest, char *const *));
}

/* mlockall fails if the size of all mappings, including untouched ones, exceeds RLIMIT_MEMLOCK. The state
 * file's reserved address range is therefore reduced first. */
WRAPPER(int, mlockall, (int flags))
{
    struct drt_process *process = drt_current.process;
    drt_job.called_mlockall = true;
    if (process) {
        drt_lock_process(process);
        drt_shrink_state_file_reservation(process);
        drt_unlock_process(process);
    }
    return REAL(mlockall)(flags);
}

static void prepare_for_vfork(void)
{
    /* This call creates the process and thread state. The child would create them under its own pid. */
    struct drt_thread *thread = drt_begin_state_change();
    if (thread) {
        drt_mark_positions_shared();
        drt_tls.vfork_parent = thread->process->pid;
        drt_end_counting(thread);
    }
}

/* With a static libc, a spawned child shares the parent's memory and calls the _exit wrapper if exec fails.
 */
#ifdef DRT_STATIC
#define prepare_for_spawn prepare_for_vfork
#else
#define prepare_for_spawn drt_mark_positions_shared
#endif

#define WRAP_EXECL(name, variant) \
    DEFINE_WRAPPER(int, name, (const char *path, const char *first, ...)) \
    { \
        va_list rest; \
        va_start(rest, first); \
        int result = exec_argument_list(variant, path, first, &rest); \
        va_end(rest); \
        return result; \
    }
#define WRAP_SPAWN(type, name, parameters, arguments) \
    WRAPPER(type, name, parameters) \
    { \
        prepare_for_spawn(); \
        return REAL(name) arguments; \
    }
#define SPAWN_PARAMETERS \
    (pid_t * pid, const char *path, const posix_spawn_file_actions_t *actions, \
     const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])

// clang-format off
WRAP_EXECL(execl, EXECL)
WRAP_EXECL(execlp, EXECLP)
WRAP_EXECL(execle, EXECLE)

WRAP_SPAWN(int, posix_spawn, SPAWN_PARAMETERS, (pid, path, actions, attributes, argv, envp))
WRAP_SPAWN(int, posix_spawnp, SPAWN_PARAMETERS, (pid, path, actions, attributes, argv, envp))
WRAP_SPAWN(int, system, (const char *command), (command))
WRAP_SPAWN(FILE *, popen, (const char *command, const char *mode), (command, mode))

DECLARE_REAL(pid_t, vfork, (void));
// clang-format on

/* Returns the address of the real vfork, for the assembly code below. */
__attribute__((used)) HIDDEN void *drt_prepare_vfork_call(void);
void *drt_prepare_vfork_call(void)
{
    prepare_for_vfork();
    return (void *)REAL(vfork);
}

/* A vfork child runs on the parent's stack and would overwrite the wrapper's frame. The wrapper therefore
 * leaves no frame: it jumps to the real vfork. */
#define DEFINE_VFORK_IN_ASSEMBLY(body) \
    __asm__(".pushsection .text\n.globl " DRT_SYMBOL_PREFIX "vfork\n.type " DRT_SYMBOL_PREFIX \
            "vfork, %function\n" \
            ".p2align 4\n" DRT_SYMBOL_PREFIX "vfork:\n" body ".size " DRT_SYMBOL_PREFIX \
            "vfork, .-" DRT_SYMBOL_PREFIX "vfork\n.popsection")

#if defined __x86_64__
DEFINE_VFORK_IN_ASSEMBLY("endbr64\npush %rax\ncall drt_prepare_vfork_call\npop %rcx\njmp *%rax\n");
#elif defined __aarch64__
DEFINE_VFORK_IN_ASSEMBLY("hint 34\nstp x29, x30, [sp, -16]!\nbl drt_prepare_vfork_call\nldp x29, x30, [sp], "
                         "16\nmov x16, x0\nbr x16\n");
#else
/* POSIX permits vfork to be implemented as fork. */
DEFINE_WRAPPER(pid_t, vfork, (void))
{
    return fork();
}
#endif
