#include "darshan-runtime/process/warning.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/process/large-stack.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

static struct stat initial_stderr;

void drt_init_warnings(void)
{
    dlog_sys_fstat(STDERR_FILENO, &initial_stderr);
}

/* If the application has closed stderr, descriptor 2 may refer to one of its data files. */
static bool is_stderr_unchanged(void)
{
    struct stat status;
    return dlog_sys_fstat(STDERR_FILENO, &status) == 0 && status.st_dev == initial_stderr.st_dev &&
           status.st_ino == initial_stderr.st_ino;
}

struct warning {
    const char *format;
    va_list arguments;
};

static void print_warning(void *context)
{
    struct warning *warning = context;
    char text[900];
    if (!is_stderr_unchanged())
        return;
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): drt_print_warning has called va_start.
    vsnprintf(text, sizeof text, warning->format, warning->arguments);
    dlog_print_to_stderr("darshan: warning: %s\n", text);
}

void drt_print_warning(const char *format, ...)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_warned))
        return;
    struct warning warning = {.format = format};
    va_start(warning.arguments, format);
    drt_call_on_large_stack(print_warning, &warning);
    va_end(warning.arguments);
}
