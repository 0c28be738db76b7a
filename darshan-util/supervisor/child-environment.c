#include "darshan-util/supervisor/child-environment.h"

#include "darshan-log/base/atomic-file.h"
#include "darshan-log/config/identity.h"
#include "darshan-util/support/array.h"
#include "darshan-util/support/installed-file.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define RUNTIME_LIBRARY "libdarshan.so"

/* Takes ownership of `entry`, which is NULL if its allocation failed. */
static void append_entry(struct supervisor_environment *environment, char *entry)
{
    if (!entry || !DLOG_ARRAY_APPEND(environment->entries, environment->entry_count, entry)) {
        free(entry);
        environment->out_of_memory = true;
    }
}

/* `format` produces "NAME=value", which replaces any entry with the same name. */
__attribute__((format(printf, 2, 3))) static void set_variable(struct supervisor_environment *environment,
                                                               const char *format, ...)
{
    char *entry;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&entry, format, arguments) < 0)
        entry = NULL;
    va_end(arguments);
    size_t prefix_length = entry ? strcspn(entry, "=") + 1 : 0;
    for (size_t i = 0; entry && i < environment->entry_count; i++) {
        if (!strncmp(environment->entries[i], entry, prefix_length)) {
            free(environment->entries[i]);
            environment->entries[i] = entry;
            return;
        }
    }
    append_entry(environment, entry);
}

/* Returns the library's path for LD_PRELOAD. It is the form with $LIB if the installation has that directory.
 */
static bool find_preload_path(char preload_path[2 * PATH_MAX], struct dlog_error *error)
{
    char library_path[PATH_MAX], directory[PATH_MAX];
    if (!dlog_find_installed_file(library_path, "lib/" RUNTIME_LIBRARY, LIBDIR "/" RUNTIME_LIBRARY))
        return dlog_set_error(error, "cannot find %s: %m", LIBDIR "/" RUNTIME_LIBRARY);
    if (strpbrk(library_path, " :"))
        return dlog_set_error(
            error, "cannot preload %s: a path in LD_PRELOAD cannot contain a space or a colon", library_path);
    dlog_get_parent_directory(directory, library_path);
    snprintf(preload_path, 2 * (size_t)PATH_MAX, "%s/" PRELOAD_SUFFIX, directory);
    char *variable = strrchr(preload_path, '$');
    *variable = '\0';
    if (access(preload_path, F_OK) == 0)
        *variable = '$';
    else
        memcpy(preload_path, library_path, PATH_MAX);
    return true;
}

bool supervisor_build_environment(struct supervisor_environment *environment,
                                  const struct dlog_job_identity *identity, const char *log_path,
                                  struct dlog_error *error)
{
    char library_path[2 * PATH_MAX];
    if (!find_preload_path(library_path, error))
        return false;
    for (char **entry = environ; entry && *entry; entry++)
        append_entry(environment, strdup(*entry));
    /* The library goes last, because a sanitizer's runtime must be the first preloaded library. */
    const char *preload = getenv("LD_PRELOAD") ?: "";
    if (!strstr(preload, RUNTIME_LIBRARY))
        set_variable(environment, "LD_PRELOAD=%s%s%s", preload, *preload ? ":" : "", library_path);
    set_variable(environment, DLOG_RUN_VARIABLE "=%" PRIx64 ":%" PRId64 ":%" PRId64 ":%s",
                 identity->job_token, identity->origin_ns, identity->jobid, log_path);
    if (environment->out_of_memory ||
        !DLOG_ARRAY_APPEND(environment->entries, environment->entry_count, NULL))
        return dlog_set_out_of_memory(error, "the command's environment");
    return true;
}

void supervisor_free_environment(struct supervisor_environment *environment)
{
    for (size_t i = 0; i < environment->entry_count; i++)
        free(environment->entries[i]);
    free(environment->entries);
}
