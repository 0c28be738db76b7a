#include "darshan-runtime/mpi/presence-pmi.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/config/environment.h"
#include "darshan-runtime/modules/posix/read-write.h"
#include "darshan-runtime/mpi/pmi-client.h"
#include "darshan-runtime/store/descriptors.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

/* What the observer waits for. */
static enum {
    INIT_REQUEST,
    FULL_INIT_REQUEST, /* the second step of PMI-2's initialization */
    INIT_RESPONSE,
    BARRIER_REQUEST,
    NOTHING, /* the barrier has been entered */
} awaited_message;

static struct drt_pmi_connection connection = {.version = 1};
static bool has_stored_key;

static const char *format_key(char key[32], int64_t rank)
{
    snprintf(key, 32, DRT_PRESENCE_NAME "-%d", (int)rank);
    return key;
}

static bool contains_text(const struct drt_transfer *transfer, const char *text)
{
    return memmem((const void *)transfer->address, transfer->bytes, text, strlen(text));
}

static void observe_request(const struct drt_transfer *request)
{
    if (contains_text(request, "cmd=barrier_in\n") || contains_text(request, "cmd=kvs-fence;")) {
        awaited_message = NOTHING;
    } else if (awaited_message == INIT_REQUEST && contains_text(request, "cmd=init pmi_version=")) {
        connection.version = contains_text(request, "pmi_version=2") ? 2 : 1;
        awaited_message = connection.version == 1 ? INIT_RESPONSE : FULL_INIT_REQUEST;
    } else if (awaited_message == FULL_INIT_REQUEST && contains_text(request, "cmd=fullinit;")) {
        awaited_message = INIT_RESPONSE;
    } else if (awaited_message == INIT_RESPONSE) { /* The response has been read without the wrapper. */
        awaited_message = BARRIER_REQUEST;
    }
}

/* The library may read a response in pieces. After the last one, no byte is pending on the socket. */
static void observe_response(const struct drt_transfer *response)
{
    char key[32], last_byte = ((const char *)response->address)[response->bytes - 1];
    if (awaited_message != INIT_RESPONSE || last_byte != (connection.version == 1 ? '\n' : ';') ||
        dlog_syscall(SYS_recvfrom, connection.fd, key, 1, MSG_PEEK | MSG_DONTWAIT, NULL, NULL) >= 0)
        return;
    awaited_message = BARRIER_REQUEST;
    has_stored_key = drt_pmi_query_store_name(&connection) &&
                     drt_pmi_put_key(&connection, format_key(key, dlog_getenv_count("PMI_RANK")));
}

/* The socket must not become an ignored descriptor, because calls on those bypass the observer. The bytes are
 * therefore counted here. */
static bool observe_transfer(int fd, const struct drt_transfer *transfer)
{
    if (fd != connection.fd)
        return false;
    if (transfer->bytes <= 0)
        return true;
    int saved_errno = errno;
    if (transfer->address && drt_tls.recording_suspended)
        (transfer->direction == DLOG_WRITE ? observe_request : observe_response)(transfer);
    errno = saved_errno;
    struct drt_thread *thread = drt_begin_counting();
    if (thread) {
        thread->ignored_bytes[transfer->direction] += transfer->bytes;
        drt_end_counting(thread);
    }
    return true;
}

/* Returns the process at the other end of PMI_FD, which is 0 in another PID namespace, or -1 if there is no
 * such socket. */
static pid_t find_launcher_process(void)
{
    struct ucred peer = {0};
    int64_t fd = dlog_getenv_count("PMI_FD");
    connection.fd = fd >= 0 && fd < DRT_LOW_SLOTS && dlog_getenv_count("PMI_RANK") >= 0 ? (int)fd : -1;
    return connection.fd >= 0 && dlog_syscall(SYS_getsockopt, connection.fd, SOL_SOCKET, SO_PEERCRED, &peer,
                                              &(socklen_t){sizeof peer}) == 0
               ? peer.pid
               : -1;
}

void drt_pmi_start_observing(bool stores_key)
{
    awaited_message = stores_key ? INIT_REQUEST : BARRIER_REQUEST;
    if (find_launcher_process() < 0)
        return;
    drt_transfer_observer = observe_transfer;
    if (drt_is_descriptor_ignored(connection.fd))
        drt_current.slots[connection.fd].description = NULL;
}

bool drt_pmi_stop_observing(void)
{
    drt_transfer_observer = NULL;
    return awaited_message == NOTHING;
}

static bool has_presence_key(int rank)
{
    char key[32];
    return drt_pmi_has_key(&connection, format_key(key, rank));
}

drt_presence_key_reader *drt_pmi_get_key_reader(void)
{
    return drt_pmi_stop_observing() && has_stored_key ? has_presence_key : NULL;
}

/* Returns the address at which mpiexec listens, from the arguments of the proxy process, or null. */
static const char *read_control_port(pid_t proxy_pid)
{
    static const char option[] = "--control-port";
    static char arguments[1024];
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/cmdline", (int)proxy_pid);
    ssize_t length = dlog_read_small_file(path, arguments, sizeof arguments);
    const char *match = length > 0 ? memmem(arguments, length, option, sizeof option) : NULL;
    return match ? match + sizeof option : NULL;
}

/* Inside a container, the proxy process is not visible in /proc. Hydra is then identified only by its own
 * variable, MPI_LOCALNRANKS. It accepts a PMI-1 request on a connection of either version. */
const char *drt_pmi_get_hydra_launch_name(bool is_connection_used)
{
    char path[32], process_name[32];
    pid_t proxy_pid = dlog_getenv("MPI_LOCALNRANKS") ? find_launcher_process() : -1;
    snprintf(path, sizeof path, "/proc/%d/comm", (int)proxy_pid);
    if (proxy_pid < 0 || (dlog_read_small_file(path, process_name, sizeof process_name) >= 0 &&
                          strncmp(process_name, "hydra_", 6) != 0))
        return NULL;
    if (!is_connection_used)
        return read_control_port(proxy_pid);
    return *connection.store_name || drt_pmi_query_store_name(&connection) ? connection.store_name : NULL;
}
