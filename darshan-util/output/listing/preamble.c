#include "darshan-util/output/listing/preamble.h"

#include "darshan-log/base/sys.h"

#include <inttypes.h>
#include <time.h>

#define HORIZONTAL_RULE "# -------------------------------------------------------\n"

static void print_timestamp(struct output_buffer *output, const char *label, int64_t nanoseconds)
{
    time_t seconds = nanoseconds / DLOG_NS_PER_SECOND;
    char date[32];
    output_buffer_printf(output, "# %s_time: %jd\n# %s_time_asci: %s", label, (intmax_t)seconds, label,
                         ctime_r(&seconds, date));
}

static void print_job(struct output_buffer *output, const struct dlog_job_info *job)
{
    output_buffer_print_escaped(output, "# exe: ", job->command);
    output_buffer_printf(output, "\n# uid: %" PRId64 "\n# jobid: %" PRId64 "\n", job->uid, job->jobid);
    print_timestamp(output, "start", job->start_ns);
    print_timestamp(output, "end", job->end_ns);
    output_buffer_printf(output, "# nprocs: %" PRId64 "\n# run time: %.4f\n", job->nprocs, job->run_seconds);
    for (size_t i = 0; i < job->metadata_count; i++) {
        output_buffer_print_escaped(output, "# metadata: ", job->metadata[i].key);
        output_buffer_print_escaped(output, " = ", job->metadata[i].value);
        output_buffer_printf(output, "\n");
    }
}

static void print_region_sizes(struct output_buffer *output, const struct dlog_reader *log)
{
    output_buffer_printf(output,
                         "\n# log file regions\n" HORIZONTAL_RULE "# header: %zu bytes (uncompressed)\n"
                         "# job data: %" PRIu64 " bytes (compressed)\n"
                         "# record table: %" PRIu64 " bytes (compressed)\n",
                         sizeof(struct dlog_header), dlog_reader_job(log)->stored_size,
                         dlog_reader_region(log, DLOG_NAMES)->stored_size);
    for (int region = DLOG_POSIX; region < DLOG_SLOTS; region++) {
        const struct dlog_region_info *info = dlog_reader_region(log, region);
        if (!info->stored_size && !info->partial)
            continue;
        if (dlog_region_name(region))
            output_buffer_printf(output, "# %s module", dlog_region_name(region));
        else
            output_buffer_printf(output, "# <UNKNOWN> module (id %d)", region);
        output_buffer_printf(output, ": %" PRIu64 " bytes (compressed), ver=%" PRIu32 "\n", info->stored_size,
                             info->version);
    }
}

void listing_print_preamble(struct output_buffer *output, const struct dlog_reader *log)
{
    static const char *const compression_names[] = {"ZLIB", "BZIP2", "NONE"};
    const struct dlog_job_info *job = dlog_reader_job(log);
    if (!strcmp(job->format, "3.20"))
        output_buffer_printf(
            output,
            "# WARNING: release 3.2.0 wrote this log. A bug in it could corrupt the counters of the most\n"
            "# common access sizes and strides, and the adjacent counters.\n");
    output_buffer_printf(output, "# darshan log version: %s\n# compression method: %s\n", job->format,
                         compression_names[job->method]);
    if (!job->lost)
        print_job(output, job);
    print_region_sizes(output, log);
    output_buffer_printf(output, "\n# mounted file systems (mount point and fs type)\n" HORIZONTAL_RULE);
    for (size_t i = 0; i < job->mount_count; i++) {
        output_buffer_print_escaped(output, "# mount entry:\t", job->mounts[i].path);
        output_buffer_print_escaped(output, "\t", job->mounts[i].type);
        output_buffer_commit(output, stpcpy(output_buffer_reserve(output), "\n"));
    }
}

void listing_print_module_banner(struct output_buffer *output, enum dlog_region region, int width)
{
    static const char asterisks[] = "*******************************************************";
    output_buffer_printf(output, "\n# %.*s\n# %s module data\n# %.*s\n", width, asterisks,
                         dlog_region_name(region), width, asterisks);
}

void listing_print_partial_warning(struct output_buffer *output, const struct dlog_reader *log,
                                   enum dlog_region region, const struct dlog_message_handler *warnings)
{
    if (!dlog_reader_region(log, region)->partial)
        return;
    output_buffer_printf(
        output,
        "\n# *WARNING*: The %s module contains incomplete data!\n"
        "#            The profiler reached a memory or record limit, so some I/O is missing.\n",
        dlog_region_name(region));
    if (warnings) {
        output_buffer_flush(output); /* so that a terminal shows the warning at this point of the listing */
        dlog_report_message(warnings, "The %s module contains incomplete data!", dlog_region_name(region));
    }
}
