#include "darshan-util/cc/link-command.h"

#include "darshan-util/cc/arguments.h"
#include "darshan-util/cc/build-settings.h"
#include "darshan-util/cc/subprocess.h"
#include "darshan-util/support/array.h"

#include <stdio.h>

/* Takes ownership of `argument`, which is NULL if its allocation failed. */
static void append_argument(struct cc_action *action, char *argument)
{
    if (!argument || !DLOG_ARRAY_APPEND(action->arguments, action->argument_count, argument)) {
        free(argument);
        action->out_of_memory = true;
    }
}

/* Appends those whitespace-separated words of `text` that match the extended glob `pattern`. */
static void append_matching_words(struct cc_action *action, const char *text, const char *pattern)
{
    for (size_t length; text += strspn(text, " \t\n"), (length = strcspn(text, " \t\n")); text += length) {
        char *word = strndup(text, length);
        if (word && !cc_matches_glob(pattern, word))
            free(word);
        else
            append_argument(action, word);
    }
}

/* Runs `command`, and stores its allocated standard output in `output`. That is NULL, which is not an error,
 * if the command cannot be started, fails or prints nothing. */
static bool capture_output(char **command, char **output, struct dlog_error *error)
{
    struct cc_process_result result;
    bool ok = cc_run_process(command, CC_CAPTURE_STDOUT, &result, error);
    *output = ok && result.succeeded && *result.output ? result.output : NULL;
    if (!*output)
        free(result.output);
    return ok;
}

/* Build systems query an MPI compiler wrapper for its flags and then link without it, so the profiler's flags
 * are inserted into the output, before the MPI libraries. Leaves `query_output` NULL if the query fails. */
static bool rewrite_query_output(struct cc_action *action, char **command, enum cc_query query,
                                 struct dlog_error *error)
{
    if (!capture_output(command, &action->query_output, error))
        return false;
    char *original = action->query_output, *rewritten;
    if (!original || strstr(original, "-ldarshan-stub"))
        return true;
    const char *libraries = strstr(original, " -L") ?: strstr(original, " -l");
    if (query != CC_SHOW_FLAGS && !libraries)
        return true;
    int offset = query == CC_SHOW_FLAGS ? 0 : (int)(libraries + 1 - original);
    struct cc_build_settings settings;
    if (!cc_load_build_settings(&settings, error))
        return false;
    if (asprintf(&rewritten, "%.*s%s %s", offset, original, cc_get_build_setting(&settings, "dyn-ld-flags"),
                 original + offset) < 0)
        return dlog_set_out_of_memory(error, "the compiler's output");
    free(original);
    action->query_output = rewritten;
    return true;
}

/* An MPI or HDF5 compiler wrapper appends its libraries after all arguments, but a static link needs them
 * inside the profiler's --start-group too. */
static bool append_wrapper_libraries(struct cc_action *action, char *compiler, bool has_static_mpi,
                                     struct dlog_error *error)
{
    char *output;
    if (!cc_matches_glob("@(mpi|h5)*", basename(compiler)))
        return true;
    if (!capture_output((char *[]){compiler, "-show", has_static_mpi ? "-static-mpi" : NULL, NULL}, &output,
                        error))
        return false;
    append_matching_words(action, output ?: "", "@(-l*|/*.a)");
    free(output);
    return true;
}

/* `compiler` points into `command`, after any prefix such as ccache. */
static bool build_link_command(struct cc_action *action, char **command, char **compiler,
                               struct cc_invocation invocation, struct dlog_error *error)
{
    static const char group_options[] = "-Wl,@(--start-group|--end-group|-[()])";
    struct cc_build_settings settings;
    if (!cc_load_build_settings(&settings, error))
        return false;
    bool is_static =
        invocation.is_static || invocation.has_static_mpi || !cc_is_feature_enabled(&settings, "ld-preload");
    while (command <= compiler)
        append_argument(action, strdup(*command++));
    if (is_static && !invocation.has_stream_input && !invocation.query)
        action->static_options_index = action->argument_count;
    append_matching_words(action,
                          cc_get_build_setting(&settings, is_static ? "pre-ld-flags" : "dyn-ld-flags"), "*");
    /* The profiler's group encloses all arguments, and only GNU ld accepts nested groups. */
    for (; *command; command++)
        if (!is_static || !cc_matches_glob(group_options, *command))
            append_argument(action, strdup(*command));
    if (!is_static)
        return true;
    if (!append_wrapper_libraries(action, *compiler, invocation.has_static_mpi, error))
        return false;
    append_matching_words(action, cc_get_build_setting(&settings, "post-ld-flags"), "*");
    return true;
}

/* Skips compiler caches and distributors such as ccache. */
static char **find_compiler(char **command)
{
    while (command[1] && *command[1] != '-' &&
           cc_matches_glob("@(?(s)ccache|distcc|icecc)", basename(*command)))
        command++;
    return command;
}

/* Leaves `action` empty if the command needs no change. */
static bool rewrite_command(struct cc_action *action, char **command, bool force_static,
                            struct dlog_error *error)
{
    /* mpiexec has a wrapper only because CMake looks for mpicc in the directory of mpiexec. */
    if (!strcmp(basename(*command), "mpiexec"))
        return true;
    char **compiler = find_compiler(command);
    if (cc_matches_glob("*musl-*", basename(*compiler)))
        return true;
    struct cc_invocation invocation = cc_parse_arguments(compiler + 1);
    invocation.is_static |= force_static;
    if (invocation.is_not_profilable || invocation.has_profiler)
        return true;
    if (invocation.query == CC_SHOW_FLAGS || (invocation.query && !invocation.has_link_input))
        return rewrite_query_output(action, command, invocation.query, error);
    return !invocation.has_link_input || build_link_command(action, command, compiler, invocation, error);
}

bool cc_plan_action(struct cc_action *action, char **command, bool force_static, struct dlog_error *error)
{
    *action = (struct cc_action){0};
    if (!rewrite_command(action, command, force_static, error))
        return false;
    if (!action->argument_count)
        while (*command)
            append_argument(action, strdup(*command++));
    if (action->out_of_memory || !DLOG_ARRAY_APPEND(action->arguments, action->argument_count, NULL))
        return dlog_set_out_of_memory(error, "the compiler's command line");
    return true;
}

void cc_free_action(struct cc_action *action)
{
    for (size_t i = 0; i < action->argument_count; i++)
        free(action->arguments[i]);
    free(action->arguments);
    free(action->query_output);
}
