#include "darshan-log/config/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reads `environ` directly, because a program can replace getenv. The replacement in bash works only after
 * its main function has initialized it. */
const char *dlog_getenv(const char *name)
{
    const size_t name_length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (**entry == *name && !strncmp(*entry, name, name_length) && (*entry)[name_length] == '=')
            return *entry + name_length + 1;
    return NULL;
}

int64_t dlog_getenv_count(const char *name)
{
    const char *text = dlog_getenv(name);
    char *end = NULL;
    int64_t count = text && *text ? strtoll(text, &end, 10) : -1;
    return end && !*end && count >= 0 && count < INT32_MAX ? count : -1;
}
