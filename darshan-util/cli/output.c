#include "darshan-util/cli/output.h"

#include "darshan-log/build/writer.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/transform/compressor.h"

#include <errno.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* On a file system without O_TMPFILE, an unpublished file has a temporary name, which exit() must remove. */
static struct dlog_atomic_file *unpublished_file;

static void discard_unpublished_file(void)
{
    if (unpublished_file)
        dlog_atomic_file_discard(unpublished_file);
    unpublished_file = NULL;
}

static void register_exit_cleanup(struct dlog_atomic_file *file)
{
    unpublished_file = file;
    atexit(discard_unpublished_file);
    signal(SIGXFSZ, SIG_IGN);
}

static bool is_empty_file(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size;
}

int cli_create_log(struct dlog_writer *writer, const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !is_empty_file(path))
        return cli_report_error("%s exists, and is not overwritten", path);
    struct dlog_compressor *compressor = cli_check_allocation(dlog_compressor_create(), "the log compressor");
    dlog_writer_open(writer, path, S_IRUSR);
    writer->compressor = compressor;
    register_exit_cleanup(&writer->output);
    return writer->error ? cli_publish_log(writer, path, 0) : 0;
}

int cli_publish_log(struct dlog_writer *writer, const char *path, int status)
{
    struct dlog_compressor *compressor = (struct dlog_compressor *)writer->compressor;
    int error = 0;
    if (status)
        dlog_writer_discard(writer);
    else
        error =
            dlog_writer_publish(writer, is_empty_file(path) ? DLOG_IF_EXISTS_REPLACE : DLOG_IF_EXISTS_FAIL);
    unpublished_file = NULL;
    dlog_compressor_destroy(compressor);
    return error ? cli_report_error("cannot write %s: %s", path, strerror(error)) : status;
}

void cli_exit_on_write_error(void)
{
    int error = errno ? errno : EIO;
    __fpurge(stdout);
    if (error == EPIPE)
        exit(128 + SIGPIPE);
    cli_exit_with_error("cannot write the output: %s", strerror(error));
}

static bool is_darshan_log(const char *path)
{
    char error[DLOG_ERROR_SIZE];
    struct dlog_reader *log = dlog_reader_open(path, error);
    dlog_reader_close(log);
    return log != NULL;
}

/* `existing` is the status of the file to replace, or NULL. Its permissions are kept, and if the path is a
 * symbolic link, the link's target is replaced. */
static FILE *open_atomic_file(struct cli_output *output, const struct stat *existing)
{
    char target[PATH_MAX];
    const char *path = existing ? realpath(output->path, target) : output->path;
    if (!path ||
        !dlog_atomic_file_open(&output->atomic_file, path, existing ? existing->st_mode & 0777 : 0666))
        return NULL;
    output->is_atomic = true;
    register_exit_cleanup(&output->atomic_file);
    return fdopen(dup(output->atomic_file.fd), "w");
}

FILE *cli_output_open(struct cli_output *output, const char *path)
{
    struct stat status;
    *output = (struct cli_output){stdout, path};
    if (!path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
        return stdout;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && is_darshan_log(path)) {
        cli_report_error("%s is a Darshan log, and is not overwritten", path);
        return NULL;
    }
    output->file = exists && !S_ISREG(status.st_mode) ? fopen(path, "we")
                                                      : open_atomic_file(output, exists ? &status : NULL);
    if (!output->file) {
        cli_report_error("cannot write %s: %m", path);
        discard_unpublished_file();
    }
    return output->file;
}

int cli_output_close(struct cli_output *output, int status)
{
    if (output->file == stdout)
        return status;
    bool ok = !ferror(output->file);
    ok &= fclose(output->file) == 0;
    if (!status && !(ok && (!output->is_atomic ||
                            dlog_atomic_file_publish(&output->atomic_file, DLOG_IF_EXISTS_REPLACE))))
        status = errno == EPIPE ? 128 + SIGPIPE : cli_report_error("cannot write %s: %m", output->path);
    if (output->is_atomic)
        dlog_atomic_file_discard(&output->atomic_file);
    unpublished_file = NULL;
    return status;
}
