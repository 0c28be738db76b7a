#include "darshan-util/cli/bulk-output.h"

#include "darshan-util/cli/messages.h"
#include "darshan-util/cli/output.h"

#include <errno.h>

void cli_begin_bulk_output(struct output_buffer *output, FILE *file)
{
    if (!output_buffer_open(output, fileno(file)))
        cli_exit_with_error("out of memory for the output buffer");
}

void cli_end_bulk_output(struct output_buffer *output, bool ok, const struct dlog_error *error)
{
    errno = output_buffer_close(output);
    if (errno)
        cli_exit_on_write_error();
    if (!ok)
        cli_exit_with_error("%s", error->message);
}
