/* libFuzzer target for the text that the runtime parses. Each input is parsed as a command line and as a
 * configuration file. */
#include "darshan-log/config/secrets.h"
#include "darshan-log/config/settings.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void parse_as_config_file(const uint8_t *data, size_t size)
{
    static struct dlog_settings settings;
    char path[32];
    int fd = memfd_create("settings", 0);
    ssize_t written = write(fd, data, size);
    assert(written == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    setenv("DARSHAN_CONFIG_PATH", path, true);
    memset(&settings, 0, offsetof(struct dlog_settings, arena));
    dlog_settings_read(&settings);
    dlog_excludes_text(&settings, DLOG_BY_NAME, 2, "/a/b.c", 6, false);
    assert(settings.buffer_alignment >= 1);
    assert(!settings.error_count == !*settings.first_error);
    dlog_settings_free(&settings);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char command[64];
    dlog_format_masked_command(command, sizeof command, (const char *)data, size < 200 ? size : 200);
    assert(strlen(command) < sizeof command);
    parse_as_config_file(data, size);
    return 0;
}
