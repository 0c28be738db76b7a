#include "darshan-runtime/store/filter.h"
#include "darshan-log/base/macros.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/startup.h"

#include <string.h>

ALWAYS_INLINE bool is_in_directory(struct drt_name name, const char *directory)
{
    return name.text[1] == directory[1] &&
           dlog_is_path_in_directory(name.text, name.length, directory, strlen(directory));
}

static bool is_system_file(struct drt_name name)
{
    static const char directories[][10] = {"/usr",   "/proc",  "/sys",    "/etc",    "/lib",
                                           "/lib32", "/lib64", "/libx32", "/bin",    "/sbin",
                                           "/boot",  "/run",   "/dev",    "/selinux"};
    if (name.length < 2)
        return false;
#pragma GCC unroll 16 /* Each comparison then has a constant operand. */
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(directories); i++)
        if (is_in_directory(name, directories[i]))
            return !is_in_directory(name, "/dev/shm");
    return false;
}

/* `list` is a comma-separated list of path prefixes, or "none". */
static bool has_listed_prefix(struct drt_name name, const char *list)
{
    if (!strcasecmp(list, "none"))
        return false;
    while (*(list += strspn(list, ", "))) {
        size_t item_length = strcspn(list, ","), length = item_length;
        while (list[length - 1] == ' ')
            length--;
        if (list[length - 1] == '/' ? dlog_is_path_in_directory(name.text, name.length, list, length)
                                    : name.length >= length && !memcmp(name.text, list, length))
            return true;
        list += item_length;
    }
    return false;
}

/* Returns whether `glob` matches a prefix of the range from `text` to `end`. In `glob`, # matches one or more
 * digits, * matches any characters except "/", and $ matches at `end`. */
static bool matches_glob(const char *text, const char *end, const char *glob)
{
    for (; *glob; glob++) {
        const char *start = text;
        if (*glob == '$')
            return text == end;
        if (*glob == '*') {
            for (; !matches_glob(text, end, glob + 1); text++)
                if (text == end || *text == '/')
                    return false;
            return true;
        }
        while (*glob == '#' && text < end && *text >= '0' && *text <= '9')
            text++;
        if (*glob == '#' ? text == start : text == end || *text++ != *glob)
            return false;
    }
    return true;
}

/* Recognizes the internal files of MPI libraries: session directories, shared memory segments, and MPI-IO's
 * lock tests and shared file pointers. */
static bool is_mpi_internal_file(struct drt_name name)
{
    static const char globs[][20] = {
        "/ompi.*.#/",  "/ompi.*.#$",      "/prte.*.#/",   "/prterun.*.#/",  "/spmix_appdir_",
        "/pmix.#.#/",  "/vader_segment.", "/sm_segment.", "/osc_rdma.",     "/osc_sm.",
        "/open_mpi.#", "/mpich_shar_tmp", "/mpich_shm_",  "/ucx_shm_posix", "/psm2_shm",
        "/psm3_shm",   "/Intel_MPI_",     "/sem.OMPIO_",
    };
    const char *end = name.text + name.length;
    for (const char *text = name.text; text + 2 < end; text++) {
        for (size_t i = 0; *text == '/' && i < DLOG_ARRAY_LENGTH(globs); i++)
            if (!memcmp(text + 1, globs[i] + 1, 2) && matches_glob(text, end, globs[i]))
                return true;
        if ((*text == '.' && text[1] == 'l' && matches_glob(text, end, ".locktest.#$")) ||
            (*text == '.' && text[1] == 's' && matches_glob(text, end, ".shfp.#")) ||
            (*text == '-' && end[-1] == 'k' && matches_glob(text, end, "-#-#.lock$")))
            return true;
    }
    return false;
}

NOINLINE bool drt_is_name_excluded(enum dlog_region region, struct drt_name name)
{
    uint64_t module_bit = (uint64_t)1 << region;
    if (!(drt_settings.modules & module_bit))
        return true;
    bool excluded =
        drt_settings.exclude_dirs ? has_listed_prefix(name, drt_settings.exclude_dirs) : is_system_file(name);
    excluded = excluded || (drt_job.identity.rank >= 0 && region == DLOG_POSIX && is_mpi_internal_file(name));
    return dlog_excludes_text(&drt_settings, DLOG_BY_NAME, module_bit, name.text, name.length, excluded);
}

/* An empty string terminates `globs`. */
static bool matches_any_glob(struct drt_name name, const char (*globs)[16])
{
    while (**globs && !matches_glob(name.text, name.text + name.length, *globs))
        globs++;
    return **globs;
}

NOINLINE bool drt_may_alias_job_file(enum dlog_region region, struct drt_name name)
{
    static const char alias_globs[][16] = {"/dev/std",     "/dev/fd/",      "/proc/*/fd/",
                                           "/proc/*/cwd/", "/proc/*/root/", ""};
    /* Programs open hundreds of files in these directories, so they are not checked for symbolic links. */
    static const char software_globs[][16] = {"/usr/lib",      "/usr/include/", "/usr/share/",
                                              "/usr/bin/",     "/usr/*/lib",    "/usr/*/include/",
                                              "/usr/*/share/", "/usr/*/bin/",   ""};
    if (name.length < 2)
        return false;
    if (is_in_directory(name, "/dev") || is_in_directory(name, "/proc"))
        return matches_any_glob(name, alias_globs);
    return (is_in_directory(name, "/usr") || is_in_directory(name, "/run")) &&
           !matches_any_glob(name, software_globs) && !drt_settings.exclude_dirs &&
           !dlog_excludes_text(&drt_settings, DLOG_BY_NAME, (uint64_t)1 << region, name.text, name.length,
                               false);
}
