/* darshan-convert: rewrites a log in the current format, optionally anonymized. */
#include "darshan-util/cli/command.h"
#include "darshan-util/cli/input.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/cli/output.h"
#include "darshan-util/reader/codec.h"
#include "darshan-util/support/array.h"
#include "darshan-util/transform/convert-log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool use_bzip2, anonymize_all;
static const char *file_argument;
static struct cli_string_list annotation_arguments;
static struct dlog_convert_options options = {.warnings = &cli_warning_handler};

/* Appends the KEY=VALUE pairs of one --annotate argument to the options. Returns 0 or an exit status. */
static int parse_annotations(const char *argument)
{
    static struct dlog_pair *pairs;
    static size_t pair_count;
    /* The pairs point into this copy until the program exits. */
    char *remaining = cli_check_allocation(strdup(argument), "a copy of the --annotate argument");
    for (char *value; (value = strsep(&remaining, "\t\r\n"));) {
        const char *key = strsep(&value, "=");
        if (*key && !value)
            return cli_report_usage_error("--annotate: '%s' has no '=', expected KEY=VALUE", key);
        if (value && !DLOG_ARRAY_APPEND(pairs, pair_count, (struct dlog_pair){key, value}))
            cli_exit_with_error("out of memory for the annotation '%s'", key);
    }
    options.annotations = pairs;
    options.annotation_count = pair_count;
    return 0;
}

static int parse_file_id(const char *argument)
{
    static uint64_t id;
    char *end;
    errno = 0;
    id = strtoull(argument, &end, strncmp(argument, "0x", 2) ? 10 : 16);
    if (errno || end == argument || *end)
        return cli_report_usage_error("--file is '%s', expected a 64-bit record id in decimal or hexadecimal",
                                      argument);
    options.only_file = &id;
    return 0;
}

/* Derives the remaining members of `options` from the command line. Returns 0 or an exit status. */
static int complete_options(void)
{
    if (anonymize_all)
        options.anonymize = (struct dlog_anonymize_options){true, true, true, true, options.anonymize.key};
    options.method = use_bzip2 ? DLOG_BZIP2 : DLOG_ZLIB;
    if (!dlog_codec_supports_method(options.method))
        return cli_report_error("--bzip2: this build has no bzip2 support");
    int status = file_argument ? parse_file_id(file_argument) : 0;
    for (size_t i = 0; !status && i < annotation_arguments.count; i++)
        status = parse_annotations(annotation_arguments.items[i]);
    return status;
}

static int run_convert(int path_count, char **paths)
{
    static struct dlog_writer writer;
    const char *input_path = paths[0], *output_path = paths[1];
    struct dlog_error error;
    (void)path_count;
    int status = complete_options() ?: cli_create_log(&writer, output_path);
    if (status)
        return status;
    struct dlog_reader *log = cli_open_log(input_path);
    if (!log)
        return cli_publish_log(&writer, output_path, CLI_EXIT_FAILURE);
    if (!dlog_convert_log(log, input_path, &options, &writer, &error))
        status = cli_report_error("%s", error.message);
    if (dlog_reader_error(log))
        cli_report_error("%s was not written; darshan-merge --salvage keeps the intact records", output_path);
    dlog_reader_close(log);
    return cli_publish_log(&writer, output_path, status);
}

const struct cli_command convert_command = {
    .name = "convert",
    .operands = "LOG NEW_LOG",
    .summary = "rewrite a log in the current format, or anonymize it",
    .description =
        "NEW_LOG has format 3.41 and the current version of each module. It is created atomically, is "
        "readable only by its owner, and must not exist unless it is an empty file.\n\n"
        "Anonymization replaces values by a keyed hash. The key is random and is not stored, so nobody can "
        "verify a guess. To get the same pseudonyms in several logs, give each the same long, secret --key. "
        "Each --obfuscate option also removes the metadata that could identify the job, and the trailer "
        "sections of later releases. Times, sizes and file system types are kept.",
    .options =
        (const struct cli_option[]){
            {"bzip2", NULL, "compress with bzip2 instead of zlib", &use_bzip2},
            {"obfuscate", NULL, "all four of the following options", &anonymize_all},
            {"obfuscate_jobid", NULL, "anonymize the job id and process ids", &options.anonymize.jobid},
            {"obfuscate_uid", NULL, "anonymize the user id", &options.anonymize.uid},
            {"obfuscate_exe", NULL, "anonymize all command lines", &options.anonymize.commands},
            {"obfuscate_names", NULL, "anonymize file names, record ids, mount points, hosts and pools",
             &options.anonymize.names},
            {"key", "TEXT", "the key of the hash (default: random)", .text = &options.anonymize.key},
            {"annotate", "KEY=VALUE", "add metadata; tabs separate several pairs",
             .list = &annotation_arguments},
            {"reset-md", NULL, "remove all existing metadata except lib_ver", &options.reset_metadata},
            {"dxt", NULL, "also write an exact or pattern trace as DXT, for upstream Darshan's tools",
             &options.add_dxt},
            {"file", "ID", "keep only the records with this id, and its traced transfers as DXT",
             .text = &file_argument},
            {0},
        },
    .min_operands = 2,
    .max_operands = 2,
    .has_upstream_name = true,
    .run = run_convert,
};
