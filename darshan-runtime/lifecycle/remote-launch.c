#include "darshan-runtime/lifecycle/remote-launch.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/process/startup.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define LIBRARY_NAME "libdarshan.so"
#define LIB_TOKEN "$LIB/"
#define SHELL_COMMAND "/bin/sh -c "

/* A script for `sh -c`. It appends $0 to the remote LD_PRELOAD, if the part of $0 before any "$LIB" exists on
 * that host. */
static const char preload_script[] =
    "case $LD_PRELOAD in *" LIBRARY_NAME "*) ;; *) test -r \"${0%%[$]*}\" && "
    "export LD_PRELOAD=\"${LD_PRELOAD:+$LD_PRELOAD:}$0\";; esac; exec env \"$@\"";

struct text_span {
    const char *start;
    size_t length;
};

/* Other programs' arguments are not read, because execve must fail with EFAULT if they are invalid.
 * Distributions add prefixes and suffixes to these names. */
static bool may_be_open_mpi_launcher(void)
{
    static const char names[][9] = {"mpirun", "mpiexec", "orterun", "orted", "prte", "oshrun", "shmemrun"};
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(names); i++)
        if (strstr(program_invocation_short_name, names[i]))
            return true;
    return false;
}

static bool is_mca_option(const char *argument)
{
    return !strcmp(argument, "-mca") || !strcmp(argument, "--prtemca");
}

/* The arguments are: ssh [OPTION...] HOST COMMAND [--FLAG | -mca NAME VALUE]... -mca ess "env" ... The quotes
 * are part of the argument only if a shell will evaluate it. Returns the index of COMMAND, or 0. */
static size_t find_remote_command(char *const argv[], size_t argument_count)
{
    for (size_t end = 3; end + 2 < argument_count; end++) {
        if (!is_mca_option(argv[end]) || strcmp(argv[end + 1], "ess") != 0 ||
            strcmp(argv[end + 2], "\"env\"") != 0)
            continue;
        while (end > 3 && (is_mca_option(argv[end - 3]) || !strncmp(argv[end - 1], "--", 2)))
            end -= is_mca_option(argv[end - 3]) ? 3 : 1;
        return end - 1;
    }
    return 0;
}

/* Returns this library's entry in LD_PRELOAD. Its length is 0 if there is none with an absolute path. */
static struct text_span find_preload_entry(void)
{
    struct text_span entry = {dlog_getenv("LD_PRELOAD") ?: ""};
    for (; *entry.start; entry.start += entry.length + (entry.start[entry.length] != '\0')) {
        entry.length = strcspn(entry.start, ": ");
        if (*entry.start == '/' && memmem(entry.start, entry.length, LIBRARY_NAME, strlen(LIBRARY_NAME)))
            return entry;
    }
    return (struct text_span){0};
}

/* Returns the start of the last simple command in the shell text `command`, which is the launch agent or the
 * daemon. The earlier ones set the paths for --prefix. */
static const char *find_last_simple_command(const char *command)
{
    const char *start = command;
    char open_quote = 0;
    for (const char *cursor = command; *cursor; cursor++) {
        if (*cursor == '\\' && open_quote != '\'' && cursor[1])
            cursor++;
        else if (open_quote ? *cursor == open_quote : strchr("'\"`", *cursor) != NULL)
            open_quote = open_quote ? '\0' : *cursor;
        else if (!open_quote && (*cursor == ';' || (*cursor == '&' && cursor > command && cursor[-1] == '&')))
            start = cursor + 1;
    }
    start += strspn(start, " ");
    return strncmp(start, "exec ", 5) ? start : start + 5 + strspn(start + 5, " ");
}

/* Tests whether env(1) can run the simple command, which it cannot if the first word is a shell function or
 * keyword. `path` is a buffer of PATH_MAX bytes. */
static bool is_external_command(const char *command, char *path)
{
    size_t length = strcspn(command, " ");
    if (strchr("({", *command))
        return false;
    if (strcspn(command, "/=") < length ||
        (length == 5 && (!memcmp(command, "orted", 5) || !memcmp(command, "prted", 5))))
        return true;
    for (const char *directory = dlog_getenv("PATH") ?: ""; *directory; directory += *directory == ':') {
        size_t directory_length = strcspn(directory, ":");
        if (directory_length + length + 2 <= PATH_MAX) {
            char *name = mempcpy(mempcpy(path, directory, directory_length), "/", 1);
            *(char *)mempcpy(name, command, length) = '\0';
            if (dlog_syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0)
                return true;
        }
        directory += directory_length;
    }
    return false;
}

/* Appends one shell word and a space. Backslashes work in sh, csh and fish, and also if a replacement for ssh
 * encloses the command in single quotes. */
static char *append_escaped_word(char *output, struct text_span word)
{
    for (size_t i = 0; i < word.length; i++) {
        if (strchr(" \t!\"#$&'()*;<>?[\\]`{|}~", word.start[i]))
            *output++ = '\\';
        *output++ = word.start[i];
    }
    *output++ = ' ';
    return output;
}

/* csh has no way to escape a newline outside quotes. */
static bool should_forward_variable(const char *entry)
{
    return (!strncmp(entry, "DARSHAN_", 8) || !strncmp(entry, "DXT_", 4)) && strchr(entry, '=') &&
           !strchr(entry, '\n');
}

static size_t get_max_prefix_size(struct text_span library)
{
    size_t size = sizeof SHELL_COMMAND + sizeof preload_script + library.length + 1;
    for (char **entry = environ; *entry; entry++)
        size += should_forward_variable(*entry) ? strlen(*entry) + 1 : 0;
    return 2 * size;
}

/* A replacement for ssh, such as `docker exec`, can run the words of the command without a shell, unless the
 * command itself needs one. */
static bool is_evaluated_by_shell(const char *remote_shell, const char *command)
{
    return !strcmp(basename(remote_shell), "ssh") || !strcmp(basename(remote_shell), "rsh") ||
           strpbrk(command, ";&$'\"");
}

/* Appends the words that run the rest of the command with the library and the settings. Without a shell, they
 * cannot contain the script or "$LIB", which need escaping. The path is valid with an empty "$LIB". */
static char *append_prefix(char *output, struct text_span library, bool has_shell)
{
    if (has_shell) {
        output = stpcpy(output, SHELL_COMMAND);
        output = append_escaped_word(output, (struct text_span){preload_script, strlen(preload_script)});
    } else {
        output = stpcpy(output, "env LD_PRELOAD=");
        const char *token = memmem(library.start, library.length, LIB_TOKEN, strlen(LIB_TOKEN));
        if (token) {
            output =
                append_escaped_word(output, (struct text_span){library.start, token - library.start}) - 1;
            library.length -= token + strlen(LIB_TOKEN) - library.start;
            library.start = token + strlen(LIB_TOKEN);
        }
    }
    output = append_escaped_word(output, library);
    for (char **entry = environ; *entry; entry++)
        if (should_forward_variable(*entry))
            output = append_escaped_word(output, (struct text_span){*entry, strlen(*entry)});
    return output;
}

char *const *drt_add_remote_preload(char *const argv[])
{
    if (!drt_is_enabled() || !may_be_open_mpi_launcher() || !argv)
        return argv;
    size_t argument_count = 0;
    while (argv[argument_count])
        argument_count++;
    size_t index = find_remote_command(argv, argument_count);
    struct text_span library = find_preload_entry();
    if (!index || !library.length || strstr(argv[index], LIBRARY_NAME))
        return argv;
    const char *command = argv[index], *agent = find_last_simple_command(command);
    size_t array_size = (argument_count + 1) * sizeof *argv;
    char **copy = dlog_allocate_pages(array_size + strlen(command) + get_max_prefix_size(library) + PATH_MAX);
    if (!copy || !is_external_command(agent, (char *)copy))
        return argv;
    memcpy(copy, argv, array_size);
    copy[index] = (char *)copy + array_size;
    char *prefix = mempcpy(copy[index], command, agent - command);
    stpcpy(append_prefix(prefix, library, is_evaluated_by_shell(argv[0], command)), agent);
    return copy;
}
