/* A PMI-1 message is a line of fields that are separated by spaces. A PMI-2 message is its length in six
 * characters, and then fields that end in semicolons. */
#include "darshan-runtime/mpi/pmi-client.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/mpi/presence-keys.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { MAX_MESSAGE_SIZE = 1024, LENGTH_FIELD_SIZE = 6 };

#define KEY_VALUE "present"

/* The request, and then its response. */
static char message[MAX_MESSAGE_SIZE];

/* `system_call` is SYS_sendto or SYS_recvfrom. Returns the number of bytes transferred, or 0 on failure. */
static size_t transfer_bytes(int fd, long system_call, char *data, size_t size)
{
    for (int attempt = 0; attempt < DRT_MAX_KEY_REQUEST_ATTEMPTS; attempt += errno != EINTR) {
        long result = dlog_syscall(system_call, fd, data, size, MSG_NOSIGNAL, NULL, NULL);
        if (result >= 0)
            return result;
        if (errno == EAGAIN)
            dlog_syscall(SYS_ppoll, &(struct pollfd){fd, system_call == SYS_sendto ? POLLOUT : POLLIN}, 1,
                         NULL, NULL, 0);
    }
    return 0;
}

static bool is_response_complete(const struct drt_pmi_connection *connection, size_t length)
{
    return connection->version == 1
               ? length && message[length - 1] == '\n'
               : length > LENGTH_FIELD_SIZE && length >= LENGTH_FIELD_SIZE + strtoul(message, NULL, 10);
}

/* Sends the formatted request, and reads the response into `message`. Returns false if either step fails. */
__attribute__((format(printf, 2, 3))) static bool send_request(const struct drt_pmi_connection *connection,
                                                               const char *format, ...)
{
    size_t length = connection->version == 1 ? 0 : LENGTH_FIELD_SIZE, size;
    va_list arguments;
    va_start(arguments, format);
    size = vsnprintf(message + length, sizeof message - length, format, arguments);
    va_end(arguments);
    if (length) {
        char length_field[24];
        snprintf(length_field, sizeof length_field, "%-6zu", size);
        memcpy(message, length_field, LENGTH_FIELD_SIZE);
    }
    length += size;
    for (size_t offset = 0; offset < length; offset += size)
        if (!(size = transfer_bytes(connection->fd, SYS_sendto, message + offset, length - offset)))
            return false;
    for (length = 0; !is_response_complete(connection, length); message[length += size] = '\0')
        if (!(size = transfer_bytes(connection->fd, SYS_recvfrom, message + length,
                                    sizeof message - 1 - length)))
            return false;
    return true;
}

bool drt_pmi_query_store_name(struct drt_pmi_connection *connection)
{
    bool is_version_1 = connection->version == 1;
    const char *field_name = is_version_1 ? " kvsname=" : ";jobid=";
    const char *field =
        send_request(connection, "%s", is_version_1 ? "cmd=get_my_kvsname\n" : "cmd=job-getid;")
            ? strstr(message, field_name)
            : NULL;
    if (field) {
        const char *value = field + strlen(field_name);
        snprintf(connection->store_name, sizeof connection->store_name, "%.*s", (int)strcspn(value, " ;\n"),
                 value);
    }
    return field != NULL;
}

bool drt_pmi_put_key(const struct drt_pmi_connection *connection, const char *key)
{
    bool has_response = connection->version == 1
                            ? send_request(connection, "cmd=put kvsname=%s key=%s value=" KEY_VALUE "\n",
                                           connection->store_name, key)
                            : send_request(connection, "cmd=kvs-put;key=%s;value=" KEY_VALUE ";", key);
    const char *status_field = has_response ? strstr(message, "rc=") : NULL;
    return has_response && (!status_field || status_field[strlen("rc=")] == '0');
}

bool drt_pmi_has_key(const struct drt_pmi_connection *connection, const char *key)
{
    bool has_response =
        connection->version == 1
            ? send_request(connection, "cmd=get kvsname=%s key=%s\n", connection->store_name, key)
            : send_request(connection, "cmd=kvs-get;jobid=%s;srcid=-1;key=%s;", connection->store_name, key);
    return has_response && strstr(message, "value=" KEY_VALUE);
}
