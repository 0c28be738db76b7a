#include "darshan-log/config/config-file.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/mounts.h"

#include <errno.h>
#include <string.h>
#include <sys/sysmacros.h>

/* Reading a pipe or a terminal could block, or consume the job's input. */
static bool check_file_type_and_size(const struct setting_parser *parser, const struct stat *status)
{
    bool is_null_device = S_ISCHR(status->st_mode) && status->st_rdev == makedev(1, 3);
    if (!S_ISREG(status->st_mode) && !is_null_device)
        return dlog_record_setting_error(parser, "the path is a %s; expected a regular file",
                                         S_ISDIR(status->st_mode)    ? "directory"
                                         : S_ISFIFO(status->st_mode) ? "pipe"
                                                                     : "device");
    return status->st_size <= DLOG_MAX_CONFIG_SIZE ||
           dlog_record_setting_error(parser,
                                     "the file has %lld bytes, and is larger than the limit of %d KiB",
                                     (long long)status->st_size, DLOG_MAX_CONFIG_SIZE / 1024);
}

static char *record_system_error(const struct setting_parser *parser)
{
    dlog_record_setting_error(parser, "%s", dlog_get_error_text(errno));
    return NULL;
}

/* Returns the text of `fd` in the settings' arena, or null after recording an error. */
static char *read_text(const struct setting_parser *parser, struct dlog_io_worker *worker, int fd)
{
    struct stat status;
    if (dlog_io_stat(worker, fd, "", &status, AT_EMPTY_PATH) != 0)
        return record_system_error(parser);
    size_t size = status.st_size;
    char *text =
        check_file_type_and_size(parser, &status) ? dlog_reserve_setting_memory(parser, size + 1) : NULL;
    if (!text)
        return NULL;
    if (!dlog_io_read_at(worker, fd, text, size, 0))
        return record_system_error(parser);
    text[size] = '\0';
    if (strlen(text) != size) {
        dlog_record_setting_error(
            parser, "the file contains a NUL byte at offset %zu; expected UTF-8 text, not UTF-16",
            strlen(text));
        return NULL;
    }
    dlog_commit_setting_memory(parser, size + 1);
    return text;
}

/* The site's file needs no timeout: it is part of the installation from which the caller was loaded. */
static char *load_file(const struct setting_parser *parser)
{
    struct dlog_io_worker worker = {0};
    char *text = NULL;
    if (parser->precedence != SITE_FILE && dlog_uses_io_workers && !dlog_is_local_path(NULL, parser->source))
        dlog_io_worker_start(&worker, parser->source);
    int fd = dlog_io_open(&worker, parser->source, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
    if (fd >= 0) {
        text = read_text(parser, &worker, fd);
        dlog_io_close(&worker, fd);
    } else if (parser->precedence != SITE_FILE || (errno != ENOENT && errno != ENOTDIR)) {
        record_system_error(parser);
    }
    dlog_io_worker_stop(&worker);
    return text;
}

static void remove_comment(char *line)
{
    for (char *comment_start = line; (comment_start = strchr(comment_start, '#')); comment_start++) {
        if (comment_start == line || strchr(DLOG_WHITESPACE, comment_start[-1])) {
            *comment_start = '\0';
            return;
        }
    }
}

void dlog_read_config_file(struct setting_parser parser,
                           void (*apply_line)(const struct setting_parser *parser, const char *key,
                                              char *value))
{
    char *text = load_file(&parser);
    if (!text)
        return;
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    text += strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3; /* skips a UTF-8 byte order mark */
    for (char *line; parser.line++, (line = strsep(&text, line_end));) {
        remove_comment(line);
        char *value = dlog_trim_whitespace(line), *key = strsep(&value, DLOG_WHITESPACE);
        if (*key)
            apply_line(&parser, key, dlog_trim_whitespace(value ?: strchr(key, '\0')));
    }
}
