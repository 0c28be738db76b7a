#include "darshan-util/support/installed-file.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool dlog_find_installed_file(char path[PATH_MAX], const char *relative_path, const char *configured_path)
{
    char program[PATH_MAX] = "", candidate[2 * PATH_MAX];
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0) {
        snprintf(candidate, sizeof candidate, "%s/../%s", dirname(program), relative_path);
        if (realpath(candidate, path))
            return true;
    }
    return realpath(configured_path, path) != NULL;
}
