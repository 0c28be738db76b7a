#include "darshan-util/cc/compiler-wrappers.h"

#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/support/array.h"

#include <stdio.h>

/* These lines identify an installed script as a wrapper, so they must not change. */
static const char wrapper_header[] = "#!/bin/sh\n# Made by darshan cc.\n";

static bool is_wrapper(const char *path)
{
    struct stat status;
    char header[sizeof wrapper_header];
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           dlog_read_small_file(path, header, sizeof header) > 0 && !strcmp(header, wrapper_header);
}

static void print_shell_quoted(const char *word, FILE *file)
{
    fputs(" '", file);
    for (; *word; word++)
        *word == '\'' ? fputs("'\\''", file) : fputc(*word, file);
    fputc('\'', file);
}

/* Returns false with errno set on failure. */
static bool write_script(int fd, const char *compiler, const char *darshan_path, bool force_static)
{
    int stream_fd = dup(fd);
    FILE *file = fdopen(stream_fd, "w");
    if (!file) {
        close(stream_fd);
        return false;
    }
    fprintf(file, "%sexec", wrapper_header);
    print_shell_quoted(darshan_path, file);
    fprintf(file, " cc%s --as \"$0\" --", force_static ? " --static" : "");
    print_shell_quoted(compiler, file);
    fputs(" \"$@\"\n", file);
    bool ok = !ferror(file);
    return fclose(file) == 0 && ok && fchmod(fd, 0755) == 0;
}

bool cc_write_wrapper(const char *directory, const char *compiler, const char *darshan_path,
                      bool force_static, struct dlog_error *error)
{
    char path[PATH_MAX], absolute_path[PATH_MAX];
    struct stat status;
    int path_length = snprintf(path, sizeof path, "%s/%s", directory, basename(compiler));
    if (path_length >= PATH_MAX)
        return dlog_set_error(error, "the path of %s in %s has %d bytes, expected at most %d",
                              basename(compiler), directory, path_length, PATH_MAX - 1);
    /* `directory` may contain the real compilers, which must not be overwritten. */
    if (lstat(path, &status) == 0 && !is_wrapper(path))
        return dlog_set_error(error, "%s exists and is not a Darshan compiler wrapper; not overwritten",
                              path);
    if (strchr(compiler, '/')) {
        /* Symbolic links are not resolved: Open MPI's compilers are one program, which checks its argv[0]. */
        if (access(compiler, X_OK) != 0 || !dlog_make_absolute_path(absolute_path, compiler))
            return dlog_set_error(error, "cannot use the compiler %s: %m", compiler);
        if (is_wrapper(compiler))
            return dlog_set_error(error, "%s is a Darshan compiler wrapper, expected a compiler", compiler);
        compiler = absolute_path;
    }
    struct dlog_atomic_file output;
    if (dlog_atomic_file_open(&output, path, 0755) &&
        write_script(output.fd, compiler, darshan_path, force_static) &&
        dlog_atomic_file_publish(&output, DLOG_IF_EXISTS_REPLACE))
        return true;
    dlog_atomic_file_discard(&output);
    return dlog_set_error(error, "cannot write %s: %m", path);
}

static bool contains_inode(const struct stat *files, size_t file_count, const struct stat *file)
{
    for (size_t i = 0; i < file_count; i++)
        if (files[i].st_dev == file->st_dev && files[i].st_ino == file->st_ino)
            return true;
    return false;
}

static bool is_executable_file(const char *path)
{
    struct stat status;
    return access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Only the first occurrence of a directory on PATH is used, so that the wrappers in two directories cannot
 * call each other in an infinite loop. */
bool cc_find_wrapped_compiler(char compiler_path[PATH_MAX], const char *wrapper_path, const char *name,
                              struct dlog_error *error)
{
    char wrapper_directory[PATH_MAX], *remaining = strdupa(getenv("PATH") ?: "/usr/bin:/bin");
    struct stat wrapper_status, status, *visited = NULL;
    size_t visited_count = 0;
    bool found = false;
    dlog_get_parent_directory(wrapper_directory, wrapper_path);
    if (stat(wrapper_directory, &wrapper_status) != 0)
        return dlog_set_error(error, "cannot stat the wrapper directory %s: %m", wrapper_directory);
    for (const char *directory; (directory = strsep(&remaining, ":"));) {
        directory = *directory ? directory : ".";
        if (stat(directory, &status) != 0 || contains_inode(visited, visited_count, &status))
            continue;
        if (!DLOG_ARRAY_APPEND(visited, visited_count, status)) {
            free(visited);
            return dlog_set_out_of_memory(error, "the directories on PATH");
        }
        if (contains_inode(&wrapper_status, 1, &status))
            found = false;
        else if (!found)
            found = snprintf(compiler_path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX &&
                    is_executable_file(compiler_path);
    }
    free(visited);
    return found ||
           dlog_set_error(error, "%s is a Darshan compiler wrapper, and no other %s follows it on PATH",
                          wrapper_path, name);
}
