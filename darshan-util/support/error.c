#include "darshan-util/support/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool dlog_set_error(struct dlog_error *error, const char *format, ...)
{
    int saved_errno = errno;
    char message[DLOG_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, strlen(message) + 1);
    errno = saved_errno;
    return false;
}

bool dlog_set_out_of_memory(struct dlog_error *error, const char *object)
{
    return dlog_set_error(error, "out of memory for %s", object);
}

void dlog_report_message(const struct dlog_message_handler *handler, const char *format, ...)
{
    if (!handler || !handler->callback)
        return;
    int saved_errno = errno;
    char message[DLOG_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    handler->callback(handler->context, message);
    errno = saved_errno;
}
