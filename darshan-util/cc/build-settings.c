#include "darshan-util/cc/build-settings.h"

#include "darshan-log/base/sys.h"
#include "darshan-util/support/installed-file.h"

#include <string.h>

#define SETTINGS_FILE "darshan/build-settings"

bool cc_load_build_settings(struct cc_build_settings *settings, struct dlog_error *error)
{
    char path[PATH_MAX];
    if (!dlog_find_installed_file(path, "share/" SETTINGS_FILE, DATADIR "/" SETTINGS_FILE))
        return dlog_set_error(error, "the runtime is not installed: %s: %m", DATADIR "/" SETTINGS_FILE);
    ssize_t size = dlog_read_small_file(path, settings->lines, sizeof settings->lines);
    if (size < 0)
        return dlog_set_error(error, "cannot read %s: %m", path);
    settings->size = size;
    for (char *newline = settings->lines; (newline = strchr(newline, '\n'));)
        *newline++ = '\0';
    return true;
}

const char *cc_get_build_setting(const struct cc_build_settings *settings, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = settings->lines; line < settings->lines + settings->size;
         line += strlen(line) + 1)
        if (!strncmp(line, name, length) && line[length] == '=')
            return line + length + 1;
    return "";
}

bool cc_is_feature_enabled(const struct cc_build_settings *settings, const char *feature)
{
    char *remaining = strdupa(cc_get_build_setting(settings, "enabled"));
    for (const char *word; (word = strsep(&remaining, " "));)
        if (!strcmp(word, feature))
            return true;
    return false;
}
