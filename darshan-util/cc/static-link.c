#include "darshan-util/cc/static-link.h"

#include "darshan-util/cc/arguments.h"
#include "darshan-util/cc/subprocess.h"
#include "darshan-util/cc/wrap-options.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RESPONSE_FILE_PREFIX "-Wl,@"

struct static_link {
    const struct cc_action *action;
    char **original_command;
    struct cc_wrap_plan plan;
};

enum link_step { PROBE, LINK_ALL_LIBRARIES, LINK_LIBC_ONLY };

/* The name of the installed file. A nested darshan cc recognizes it, and leaves the command unchanged. */
static const char response_file_suffix[] = "-darshan-ld-opts";

/* The probe command has `options_argument` added, and in the link command it replaces the installed options.
 */
static bool run_compiler(const struct static_link *link, enum link_step step, char *options_argument,
                         struct cc_process_result *result, struct dlog_error *error)
{
    size_t index = link->action->static_options_index;
    char **remaining = step == PROBE ? link->original_command + index : link->action->arguments + index + 1;
    size_t remaining_count = 0;
    while (remaining[remaining_count])
        remaining_count++;
    char **command = calloc(index + remaining_count + 2, sizeof *command);
    if (!command)
        return dlog_set_out_of_memory(error, "the compiler's command line");
    memcpy(command, link->original_command, index * sizeof *command);
    command[index] = options_argument;
    /* The selected options make the guard, and its indirect jumps, unnecessary. */
    for (char **end = command + index + 1; *remaining; remaining++)
        if (!cc_matches_glob("-Wl,*/darshan/namesake-guard.o", *remaining))
            *end++ = *remaining;
    bool ok =
        cc_run_process(command, step == PROBE ? CC_CAPTURE_UNTRANSLATED : CC_CAPTURE_STDERR, result, error);
    free(command);
    return ok;
}

static bool run_step(struct static_link *link, enum link_step step, struct cc_process_result *result,
                     struct dlog_error *error)
{
    char argument[PATH_MAX], *path = argument + strlen(RESPONSE_FILE_PREFIX);
    /* A comma would end the -Wl argument. */
    const char *directory = getenv("TMPDIR");
    if (!directory || *directory != '/' || strpbrk(directory, ", \t") || access(directory, W_OK) != 0)
        directory = P_tmpdir;
    snprintf(argument, sizeof argument, RESPONSE_FILE_PREFIX "%s/XXXXXX%s", directory, response_file_suffix);
    int fd = mkostemps(path, strlen(response_file_suffix), O_CLOEXEC);
    if (fd < 0)
        return dlog_set_error(error, "cannot create %s: %m", path);
    FILE *file = fdopen(fd, "w");
    if (!file)
        close(fd);
    else if (step == PROBE)
        cc_write_probe_options(&link->plan, file);
    else
        cc_write_link_options(&link->plan, step == LINK_LIBC_ONLY, file);
    bool ok = (file && fclose(file) == 0) || dlog_set_error(error, "cannot write %s: %m", path);
    ok = ok && run_compiler(link, step, argument, result, error);
    unlink(path);
    return ok;
}

static bool link_with_profiler(struct static_link *link, struct cc_link_result *result,
                               struct dlog_error *error)
{
    result->status = CC_LINK_FAILED;
    for (enum link_step step = LINK_ALL_LIBRARIES; step <= LINK_LIBC_ONLY && result->status == CC_LINK_FAILED;
         step++) {
        struct cc_process_result process = {0};
        if (!run_step(link, step, &process, error))
            return false;
        free(result->messages);
        result->messages = process.output;
        if (process.succeeded)
            result->status = step == LINK_LIBC_ONLY ? CC_LINKED_WITH_LIBC_ONLY : CC_LINKED;
    }
    return true;
}

/* The probe's exit status is irrelevant: the linker prints the symbols before it reports undefined ones. */
bool cc_run_static_link(const struct cc_action *action, char **original_command,
                        struct cc_link_result *result, struct dlog_error *error)
{
    struct static_link link = {action, original_command};
    struct cc_process_result probe = {0};
    const char *options_path = action->arguments[action->static_options_index] + strlen(RESPONSE_FILE_PREFIX);
    *result = (struct cc_link_result){CC_PROBE_FAILED};
    bool ok = cc_load_wrap_options(&link.plan, options_path, error) &&
              run_step(&link, PROBE, &probe, error) &&
              cc_parse_probe_output(&link.plan, probe.output, error) &&
              (!link.plan.symbol_count || link_with_profiler(&link, result, error));
    cc_free_wrap_plan(&link.plan);
    free(probe.output);
    return ok;
}
