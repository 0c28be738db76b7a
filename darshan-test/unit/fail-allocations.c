/* Fault injection for bench/ranks.c, linked in with --wrap. At each allocation of the reduction, the process
 * forks, and that one allocation fails in the child. Each child must either write a log, or report an error
 * and write none. */
#include "darshan-log/base/buffer.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/writer.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define WRAP(type, name, parameters) \
    type real_##name parameters __asm__("__real_" #name); \
    type wrap_##name parameters __asm__("__wrap_" #name); \
    type wrap_##name parameters

/* The simulator's first pass only records rank 0's broadcasts, so no failure is injected into it. */
static bool is_second_pass, is_failing_child;

/* Returns true in a new child. The parent waits for that child, and then returns false. */
static bool fork_failing_child(void)
{
    int status = 0;
    if (!is_second_pass || is_failing_child)
        return false;
    if (!fork())
        return is_failing_child = true;
    if (wait(&status) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) > 1)
        errx(EXIT_FAILURE, "a simulated rank crashed or deadlocked: wait status %#x, expected exit 0 or 1",
             status);
    return false;
}

WRAP(int, dlog_writer_publish, (struct dlog_writer * writer, enum dlog_if_exists if_exists))
{
    /* A child must not write to the temporary file that it shares with its parent, so it opens a new one. No
     * data is lost, because a log of this size is still entirely in the writer's buffer. */
    struct dlog_atomic_file inherited_output = writer->output;
    if (is_failing_child && !dlog_atomic_file_open(&writer->output, inherited_output.path, 0600))
        abort();
    int error = real_dlog_writer_publish(writer, if_exists);
    is_second_pass = true;
    return error;
}

WRAP(void *, dlog_allocate_pages, (size_t size))
{
    if (!fork_failing_child())
        return real_dlog_allocate_pages(size);
    errno = ENOMEM;
    return NULL;
}

WRAP(void *, dlog_buffer_extend, (struct dlog_buffer * buffer, size_t size))
{
    buffer->failed |= buffer->data && fork_failing_child();
    return real_dlog_buffer_extend(buffer, size);
}

WRAP(bool, dlog_buffer_append, (struct dlog_buffer * buffer, const void *data, size_t size))
{
    buffer->failed |= buffer->data && fork_failing_child();
    return real_dlog_buffer_append(buffer, data, size);
}
