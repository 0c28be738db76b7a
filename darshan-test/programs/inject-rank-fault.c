/* usage: inject-rank-fault FILE NUMBER:FIRST:LAST PROGRAM [ARGUMENT...]
 *
 * Runs PROGRAM, and makes the occurrences FIRST to LAST of system call NUMBER fail, counting only the calls
 * that libdarshan.so makes, in the main thread and in its I/O workers. The error is ENOMEM for a call that
 * maps memory, and else EIO. Writes a line "NUMBER OCCURRENCE IS_INJECTED" to FILE for each of the library's
 * calls. The library must make its calls with its own instructions, or through libc's `syscall` and memory
 * functions. */
#include "darshan-test/programs/common.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

enum {
    MAX_CALL_NUMBER = 1024,
    MAX_TRACEE_COUNT = 256,
    SYSCALL_STOP = SIGTRAP | 0x80,
    SYSCALL_FUNCTION_SIZE = 48
};

#if defined __x86_64__
#define CALL_NUMBER(registers) (registers).orig_rax
#define CALL_RESULT(registers) (registers).rax
#define INSTRUCTION_ADDRESS(registers) (registers).rip
#define RETURN_ADDRESS(pid, registers) ptrace(PTRACE_PEEKDATA, pid, (registers).rsp, 0)
#else
#define CALL_NUMBER(registers) (registers).regs[8]
#define CALL_RESULT(registers) (registers).regs[0]
#define INSTRUCTION_ADDRESS(registers) (registers).pc
#define RETURN_ADDRESS(pid, registers) (registers).regs[30]
#endif

static struct tracee {
    pid_t pid;
    bool is_in_call, is_in_library_call, has_started;
    int injected_error;
} tracees[MAX_TRACEE_COUNT];

static FILE *call_list;
static int target_number, first_occurrence, last_occurrence, call_counts[MAX_CALL_NUMBER];
static unsigned long library_start, library_end, syscall_function;

static struct tracee *find_tracee(pid_t pid)
{
    struct tracee *tracee = tracees;
    while (tracee->pid && tracee->pid != pid)
        CHECK(++tracee < tracees + MAX_TRACEE_COUNT);
    tracee->pid = pid;
    return tracee;
}

static void find_library_code(pid_t pid)
{
    char line[4096];
    snprintf(line, sizeof line, "/proc/%d/maps", (int)pid);
    FILE *maps = fopen(line, "r");
    CHECK(maps != NULL);
    Dl_info libc;
    CHECK(dladdr((void *)syscall, &libc));
    syscall_function = 0;
    while (fgets(line, sizeof line, maps)) {
        if (strstr(line, "libdarshan.so") && strstr(line, " r-xp "))
            CHECK(sscanf(line, "%lx-%lx", &library_start, &library_end) == 2);
        if (strstr(line, "/libc.so") && !syscall_function)
            syscall_function = strtoul(line, NULL, 16) + ((char *)syscall - (char *)libc.dli_fbase);
    }
    fclose(maps);
}

static bool is_in_library(unsigned long address)
{
    return address >= library_start && address < library_end;
}

static void set_registers(pid_t pid, int type, void *registers, size_t size)
{
    ptrace(PTRACE_SETREGSET, pid, type, &(struct iovec){registers, size});
}

static void handle_call_entry(struct tracee *tracee, struct user_regs_struct *registers)
{
    int number = (int)(CALL_NUMBER(*registers) % MAX_CALL_NUMBER);
    bool maps_memory = number == SYS_mmap || number == SYS_mremap || number == SYS_mprotect;
    bool may_use_libc = number == SYS_mremap || number == SYS_munmap || number == SYS_madvise ||
                        number == SYS_prlimit64 || number == SYS_clone;
    if (!library_end || !syscall_function)
        find_library_code(tracee->pid);
    may_use_libc |= INSTRUCTION_ADDRESS(*registers) - syscall_function < SYSCALL_FUNCTION_SIZE;
    tracee->is_in_library_call = is_in_library(INSTRUCTION_ADDRESS(*registers)) ||
                                 (may_use_libc && is_in_library(RETURN_ADDRESS(tracee->pid, *registers)));
    if (!tracee->is_in_library_call)
        return;
    int occurrence = ++call_counts[number];
    bool is_injected =
        number == target_number && occurrence >= first_occurrence && occurrence <= last_occurrence;
    fprintf(call_list, "%d %d %d\n", number, occurrence, is_injected);
    if (!is_injected)
        return;
    tracee->injected_error = maps_memory ? ENOMEM : EIO;
#if defined __x86_64__
    CALL_NUMBER(*registers) = -1;
    set_registers(tracee->pid, NT_PRSTATUS, registers, sizeof *registers);
#else
    set_registers(tracee->pid, NT_ARM_SYSTEM_CALL, &(int){-1}, sizeof(int));
#endif
}

static void handle_call_stop(struct tracee *tracee)
{
    struct user_regs_struct registers = {0};
    tracee->is_in_call = !tracee->is_in_call;
    if (!tracee->is_in_call && !tracee->injected_error)
        return;
    ptrace(PTRACE_GETREGSET, tracee->pid, NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
    if (tracee->is_in_call) {
        handle_call_entry(tracee, &registers);
    } else {
        CALL_RESULT(registers) = -tracee->injected_error;
        tracee->injected_error = 0;
        set_registers(tracee->pid, NT_PRSTATUS, &registers, sizeof registers);
    }
}

/* Starts to trace the task that `parent` has just cloned if it is the library's, and else detaches it. */
static void handle_clone(const struct tracee *parent)
{
    unsigned long child;
    CHECK(ptrace(PTRACE_GETEVENTMSG, parent->pid, 0, &child) == 0);
    if (!find_tracee((pid_t)child)->has_started)
        CHECK(waitpid((pid_t)child, NULL, __WALL) == (pid_t)child);
    find_tracee((pid_t)child)->has_started = true;
    ptrace(parent->is_in_library_call ? PTRACE_SYSCALL : PTRACE_DETACH, child, 0, 0);
}

int main(int argc, char **argv)
{
    int wait_status;
    CHECK(argc > 3);
    CHECK((call_list = fopen(argv[1], "we")) != NULL);
    CHECK(sscanf(argv[2], "%d:%d:%d", &target_number, &first_occurrence, &last_occurrence) == 3);
    pid_t program = fork();
    if (program == 0) {
        CHECK(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0);
        execvp(argv[3], argv + 3);
        _exit(EXIT_CHECK_FAILED);
    }
    CHECK(waitpid(program, &wait_status, 0) == program && WIFSTOPPED(wait_status));
    CHECK(ptrace(PTRACE_SETOPTIONS, program, 0,
                 PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC) == 0);
    ptrace(PTRACE_SYSCALL, program, 0, 0);
    for (pid_t pid; (pid = waitpid(-1, &wait_status, __WALL)) != program || WIFSTOPPED(wait_status);) {
        CHECK(pid > 0);
        if (!WIFSTOPPED(wait_status))
            continue;
        struct tracee *tracee = find_tracee(pid);
        int event = wait_status >> 16, signal_number = WSTOPSIG(wait_status);
        if (pid != program &&
            !tracee->has_started) { /* A new task stays stopped until handle_clone sees it. */
            tracee->has_started = true;
            continue;
        }
        if (signal_number == SYSCALL_STOP)
            handle_call_stop(tracee);
        else if (event == PTRACE_EVENT_CLONE)
            handle_clone(tracee);
        ptrace(PTRACE_SYSCALL, pid, 0, event || signal_number == SYSCALL_STOP ? 0 : signal_number);
    }
    fclose(call_list);
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
