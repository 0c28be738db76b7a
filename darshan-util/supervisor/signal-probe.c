#include "darshan-util/supervisor/signal-probe.h"

#include "darshan-util/supervisor/descriptors.h"
#include "darshan-util/supervisor/processes.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The probe's timeout for a signal, in case the sender signals the processes one at a time. */
enum { SIGNAL_TIMEOUT_NS = 10000000 };

static _Noreturn void run_probe(int socket, char **main_argv)
{
    for (; main_argv && *main_argv; main_argv++)
        memset(*main_argv, 0, strlen(*main_argv));
    prctl(PR_SET_NAME, "signal-witness");
    prctl(PR_SET_DUMPABLE, 0);
    for (int signal_number; recv(socket, &signal_number, sizeof signal_number, 0) > 0;) {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, signal_number);
        bool received = sigtimedwait(&signals, NULL, &(struct timespec){0, SIGNAL_TIMEOUT_NS}) > 0;
        if (send(socket, &received, sizeof received, MSG_NOSIGNAL) < 0)
            break;
    }
    _exit(0);
}

struct signal_probe signal_probe_start(char **main_argv)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) != 0)
        return (struct signal_probe){-1, -1};
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        supervisor_die_with_parent(parent);
        supervisor_close_descriptors(&sockets[1], 1);
        run_probe(sockets[1], main_argv);
    }
    close(sockets[1]);
    return (struct signal_probe){pid, sockets[0]};
}

bool signal_probe_has_received(struct signal_probe probe, int signal_number)
{
    enum { POLL_INTERVAL_MS = 50, MAX_POLL_COUNT = 100 };
    bool received = false;
    if (probe.pid < 0 || signal_number == SIGCONT ||
        send(probe.socket, &signal_number, sizeof signal_number, MSG_NOSIGNAL) < 0)
        return false;
    /* The probe may have been stopped with its group. It is continued only then, because SIGCONT discards its
     * pending stop signals. It cannot report on SIGCONT itself. */
    for (int i = 0; i < MAX_POLL_COUNT; i++) {
        if (poll(&(struct pollfd){probe.socket, POLLIN}, 1, POLL_INTERVAL_MS) > 0)
            return recv(probe.socket, &received, sizeof received, 0) > 0 && received;
        if (!strchr("RS", supervisor_read_process_status(probe.pid, probe.pid).state ?: 'T'))
            kill(probe.pid, SIGCONT);
    }
    shutdown(probe.socket, SHUT_RDWR); /* A late reply would be taken for that of the next query. */
    return false;
}

void signal_probe_stop(struct signal_probe probe)
{
    close(probe.socket);
    if (probe.pid > 0 && kill(probe.pid, SIGKILL) == 0)
        waitpid(probe.pid, NULL, 0);
}
