/* Errors and warnings of the code below cli/, which neither prints diagnostics nor exits.
 *
 * A function that can fail takes a `struct dlog_error *`, fills it on failure, and returns false or NULL. A
 * function that can continue after a problem takes a `struct dlog_message_handler *` as well. Messages are
 * single lines without a program name. They are not escaped: the caller escapes them before printing. */
#ifndef DARSHAN_UTIL_SUPPORT_ERROR_H
#define DARSHAN_UTIL_SUPPORT_ERROR_H

#include <limits.h>
#include <stdbool.h>

/* A message can name two paths. A longer message is truncated. */
enum { DLOG_MESSAGE_SIZE = 2 * PATH_MAX };

struct dlog_error {
    char message[DLOG_MESSAGE_SIZE];
};

/* Formats the message and returns false, for use in a return statement. `format` may contain %m, and an
 * argument may be `error->message`, to add context to it. Preserves errno. */
bool dlog_set_error(struct dlog_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the message "out of memory for OBJECT" and returns false. */
bool dlog_set_out_of_memory(struct dlog_error *error, const char *object);

struct dlog_message_handler {
    void (*callback)(void *context, const char *message);
    void *context;
};

/* Formats a warning and passes it to the callback. `format` may contain %m. Does nothing if `handler` or its
 * callback is NULL. Preserves errno. */
void dlog_report_message(const struct dlog_message_handler *handler, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
