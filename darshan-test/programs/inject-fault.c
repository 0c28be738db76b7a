/* usage: inject-fault list FILE PROGRAM [ARGUMENT...]
 *        inject-fault MODE PROCESS:NUMBER:OCCURRENCE PROGRAM [ARGUMENT...]
 *
 * Traces PROGRAM and its descendants, each until it executes another program, and terminates as PROGRAM does.
 * A system call is identified by its process (in order of creation), its number, and its occurrence among
 * that process's calls of that number. `list` writes each call to FILE. The other modes inject a fault at one
 * call: fail        the call fails with ENOMEM if it maps memory, and else with EIO keep-failing   so do all
 * later calls of that number, in all processes kill        the process is killed before the call */
#include "darshan-test/programs/common.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

enum { MAX_PROCESS_COUNT = 256, MAX_CALL_NUMBER = 1024, SYSCALL_STOP = SIGTRAP | 0x80 };

static struct process {
    pid_t pid;
    bool is_in_call;
    int injected_error;
    int call_counts[MAX_CALL_NUMBER];
} processes[MAX_PROCESS_COUNT];

static const char *mode;
static FILE *list_file;
static int target_process, target_number, target_occurrence;
static bool has_injected;

#if defined __x86_64__
#define CALL_NUMBER(registers) (registers).orig_rax
#define CALL_RESULT(registers) (registers).rax
#else
#define CALL_NUMBER(registers) (registers).regs[8]
#define CALL_RESULT(registers) (registers).regs[0]
#endif

static struct process *find_process(pid_t pid)
{
    struct process *process = processes;
    while (process->pid && process->pid != pid)
        CHECK(++process < processes + MAX_PROCESS_COUNT);
    process->pid = pid;
    return process;
}

static void transfer_registers(int request, pid_t pid, int type, void *registers, size_t size)
{
    ptrace(request, pid, type, &(struct iovec){registers, size});
}

static void skip_call(pid_t pid, struct user_regs_struct *registers)
{
#if defined __x86_64__
    CALL_NUMBER(*registers) = -1;
    transfer_registers(PTRACE_SETREGSET, pid, NT_PRSTATUS, registers, sizeof *registers);
#else
    transfer_registers(PTRACE_SETREGSET, pid, NT_ARM_SYSTEM_CALL, &(int){-1}, sizeof(int));
#endif
}

static void handle_call_entry(struct process *process, struct user_regs_struct *registers)
{
    int number = (int)(CALL_NUMBER(*registers) % MAX_CALL_NUMBER),
        occurrence = ++process->call_counts[number];
    if (list_file) {
        fprintf(list_file, "%td:%d:%d\n", process - processes, number, occurrence);
        return;
    }
    bool is_target = number == target_number &&
                     ((process - processes == target_process && occurrence == target_occurrence) ||
                      (has_injected && !strcmp(mode, "keep-failing")));
    if (!is_target)
        return;
    has_injected = true;
    skip_call(process->pid, registers);
    process->injected_error =
        number == SYS_mmap || number == SYS_mremap || number == SYS_mprotect ? ENOMEM : EIO;
    if (!strcmp(mode, "kill"))
        kill(process->pid, SIGKILL);
}

static void handle_call_stop(struct process *process)
{
    struct user_regs_struct registers = {0};
    transfer_registers(PTRACE_GETREGSET, process->pid, NT_PRSTATUS, &registers, sizeof registers);
    process->is_in_call = !process->is_in_call;
    if (process->is_in_call) {
        handle_call_entry(process, &registers);
    } else if (process->injected_error) {
        /* brk reports a failure by returning an address below the requested one. */
        CALL_RESULT(registers) = target_number == SYS_brk ? 0 : -process->injected_error;
        process->injected_error = 0;
        transfer_registers(PTRACE_SETREGSET, process->pid, NT_PRSTATUS, &registers, sizeof registers);
    }
}

static void resume_process(pid_t pid, int wait_status)
{
    int event = wait_status >> 16;
    unsigned long child;
    struct process *process = find_process(pid);
    bool is_call_stop = WSTOPSIG(wait_status) == SYSCALL_STOP;
    if (is_call_stop)
        handle_call_stop(process);
    else if ((event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_CLONE) &&
             ptrace(PTRACE_GETEVENTMSG, pid, 0, &child) == 0)
        find_process((pid_t)child);
    ptrace(event == PTRACE_EVENT_EXEC ? PTRACE_DETACH : PTRACE_SYSCALL, pid, 0,
           event || is_call_stop ? 0 : WSTOPSIG(wait_status));
}

/* Returns the program, which is stopped in its execve. */
static pid_t start_program(char **command)
{
    int pipe_fds[2], wait_status;
    CHECK(pipe2(pipe_fds, O_CLOEXEC) == 0);
    pid_t pid = fork();
    if (pid == 0) {
        CHECK(read(pipe_fds[0], &(char){0}, 1) == 1);
        execv(command[0], command);
        _exit(1);
    }
    CHECK(ptrace(PTRACE_SEIZE, pid, 0,
                 PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC) == 0);
    CHECK(write(pipe_fds[1], "", 1) == 1);
    CHECK(waitpid(pid, &wait_status, 0) == pid && wait_status >> 16 == PTRACE_EVENT_EXEC);
    find_process(pid)->is_in_call = true;
    return pid;
}

int main(int argc, char **argv)
{
    CHECK(argc > 3);
    mode = argv[1];
    if (!strcmp(mode, "list"))
        CHECK((list_file = fopen(argv[2], "we")) != NULL);
    else
        CHECK(sscanf(argv[2], "%d:%d:%d", &target_process, &target_number, &target_occurrence) == 3);
    pid_t program = start_program(argv + 3);
    int wait_status, program_status = 0;
    ptrace(PTRACE_SYSCALL, program, 0, 0);
    for (pid_t pid; (pid = waitpid(-1, &wait_status, __WALL)) > 0;) {
        if (WIFSTOPPED(wait_status))
            resume_process(pid, wait_status);
        else if (pid == program)
            program_status = wait_status;
    }
    if (WIFSIGNALED(program_status))
        raise(WTERMSIG(program_status));
    return WEXITSTATUS(program_status);
}
