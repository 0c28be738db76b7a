/* darshan-config: prints the build configuration and the link flags of the runtime. */
#include "darshan-log/format.h"
#include "darshan-util/cc/build-settings.h"
#include "darshan-util/cli/messages.h"

#include <stdio.h>
#include <string.h>

static struct cli_string_list requested_options;
static bool print_all;

#define SETTING_OPTION(name, help) \
    { \
        name, NULL, help, .list = &requested_options \
    }
#define FEATURE_OPTION(name) SETTING_OPTION(name, feature_help)
static const char feature_help[] = "whether this feature is enabled: yes or no";

// clang-format off
static const struct cli_option options[] = {
    SETTING_OPTION("dyn-ld-flags", "linker flags for a dynamic link; put them before the MPI libraries"),
    SETTING_OPTION("pre-ld-flags", "linker flags for a static link; put them before all libraries"),
    SETTING_OPTION("post-ld-flags", "linker flags for a static link; put them after all libraries"),
    SETTING_OPTION("libdir", "the directory that contains libdarshan"),
    SETTING_OPTION("log-path", "the root of the YEAR/MONTH/DAY log directory tree"),
    SETTING_OPTION("log-path-by-env", "the environment variables that set a flat log directory"),
    SETTING_OPTION("jobid-env", "the environment variable that holds the job ID"),
    SETTING_OPTION("username-env", "the environment variable that holds the user name"),
    SETTING_OPTION("mem-align", "the required memory alignment of I/O buffers, in bytes"),
    SETTING_OPTION("mod-mem", "the memory limit for records, in MiB"),
    SETTING_OPTION("name-mem", "the memory limit for file names, in MiB"),
    SETTING_OPTION("version", "the upstream Darshan version that this release is compatible with"),
    {"all", NULL, "print every setting with its name", .flag = &print_all},
#define CONFIGURE_OPTION(name) SETTING_OPTION(name, "the value given to configure")
    CONFIGURE_OPTION("cc"), CONFIGURE_OPTION("cflags"), CONFIGURE_OPTION("cppflags"),
    CONFIGURE_OPTION("ldflags"), CONFIGURE_OPTION("libs"), CONFIGURE_OPTION("log-hints"),
    CONFIGURE_OPTION("zlib-path"), CONFIGURE_OPTION("hdf5-path"), CONFIGURE_OPTION("pnetcdf-path"),
#define EMPTY_OPTION(name) SETTING_OPTION(name, "always empty; accepted for upstream compatibility")
    EMPTY_OPTION("rdtscp"), EMPTY_OPTION("daos-path"), EMPTY_OPTION("ldms-path"),
    FEATURE_OPTION("ld-preload"), FEATURE_OPTION("cuserid"), FEATURE_OPTION("group-readable-logs"),
    FEATURE_OPTION("mmap-logs"), FEATURE_OPTION("exit-wrapper"), FEATURE_OPTION("apmpi-coll-sync"),
    FEATURE_OPTION("posix-mod"), FEATURE_OPTION("stdio-mod"), FEATURE_OPTION("mpiio-mod"),
    FEATURE_OPTION("heatmap-mod"), FEATURE_OPTION("dxt-mod"), FEATURE_OPTION("hdf5-mod"),
    FEATURE_OPTION("pnetcdf-mod"), FEATURE_OPTION("lustre-mod"), FEATURE_OPTION("null-mod"),
    FEATURE_OPTION("bgq-mod"), FEATURE_OPTION("daos-mod"), FEATURE_OPTION("mdhim-mod"),
    FEATURE_OPTION("ldms-mod"), FEATURE_OPTION("apmpi-mod"), FEATURE_OPTION("apxc-mod"),
    {0},
};
// clang-format on

/* The settings file is loaded on first use, so that --version works without an installed runtime. */
static const char *get_setting(const struct cli_option *option)
{
    static struct cc_build_settings settings;
    struct dlog_error error;
    if (!strcmp(option->name, "version"))
        return "Darshan Runtime " DLOG_INTERFACE_LEVEL;
    if (!settings.size && !cc_load_build_settings(&settings, &error))
        cli_exit_with_error("%s", error.message);
    if (option->help == feature_help)
        return cc_is_feature_enabled(&settings, option->name) ? "yes" : "no";
    return cc_get_build_setting(&settings, option->name);
}

static int run_config(int operand_count, char **operands)
{
    (void)operand_count, (void)operands;
    if (!print_all && !requested_options.count)
        return cli_report_usage_error("expected an option, such as --all or --dyn-ld-flags");
    for (size_t i = 0; i < requested_options.count; i++)
        for (const struct cli_option *option = options; option->name; option++)
            if (option->name == requested_options.items[i])
                puts(get_setting(option));
    for (const struct cli_option *option = options; print_all && option->name; option++)
        if (option->list)
            printf("--%s -> %s\n", option->name, get_setting(option));
    return 0;
}

const struct cli_command config_command = {
    .name = "config",
    .operands = "",
    .summary = "print the runtime's link flags and build settings",
    .description = "Prints one line for each option, in the order given.",
    .options = options,
    .has_upstream_name = true,
    .run = run_config,
};
