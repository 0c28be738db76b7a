/* usage: compose-log PATH <ENTRIES
 * Writes a log with exactly the given contents. An entry is four NUL-terminated fields:
 *
 *     job       NPROCS  COMMAND  "SECONDS PARTIAL_BITS"
 *     metadata  0       KEY      VALUE
 *     mount     0       PATH     TYPE
 *     LUSTRE    RANK    NAME     STRIPE_COUNT
 *     HEATMAP   RANK    NAME     BYTES_PER_BIN
 *     MODULE    RANK    NAME     "COUNTER=VALUE ..."
 *
 * A text counter ignores its VALUE, and refers to the record's NAME. */
#include "darshan-log/base/sys.h"
#include "darshan-log/build/builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct dlog_builder builder;

static _Noreturn void exit_with_unknown_name(const char *category, const char *name)
{
    fprintf(stderr, "compose-log: unknown %s \"%s\"\n", category, name);
    exit(2);
}

static void add_counter_record(enum dlog_region region, uint64_t id, int64_t rank, char *assignments)
{
    const struct dlog_module *module = &dlog_modules[region];
    dlog_word record[DLOG_MAX_WORDS] = {{.u = id}, {rank}};
    for (char *value; (value = strsep(&assignments, " ")) && *value;) {
        const char *name = strsep(&value, "=");
        uint32_t index = DLOG_FIRST_COUNTER;
        while (index < module->word_count && strcmp(module->counters[index].name, name) != 0)
            index++;
        if (index == module->word_count || !value)
            exit_with_unknown_name("counter", name);
        if (module->counters[index].rule == DLOG_TEXT)
            record[index].u = id;
        else if (dlog_is_real_rule(module->counters[index].rule))
            record[index].f = strtod(value, NULL);
        else
            record[index].i = atoll(value);
    }
    dlog_builder_add_record(&builder, region, record);
}

static void add_lustre_record(uint64_t id, int64_t rank, int64_t stripe_count)
{
    struct dlog_lustre_component component = {1 << 20, stripe_count, .end = -1};
    struct dlog_lustre_record *record = dlog_builder_allocate_record(
        &builder, DLOG_LUSTRE, id, rank, sizeof *record + sizeof component + stripe_count * sizeof(int64_t));
    *record = (struct dlog_lustre_record){id, rank, 1, stripe_count};
    memcpy(record + 1, &component, sizeof component);
}

static void add_heatmap_record(uint64_t id, int64_t rank, int64_t bytes_per_bin)
{
    struct dlog_heatmap *heatmap = dlog_builder_get_heatmap(&builder, id, rank);
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
        dlog_heatmap_add(heatmap, direction, 0, builder.job.end_ns - builder.job.start_ns - 1,
                         bytes_per_bin * DLOG_HEATMAP_BIN_COUNT);
}

static void add_module_record(const char *module_name, int64_t rank, const char *name, char *values)
{
    uint64_t id = dlog_builder_add_text(&builder, name);
    int region = DLOG_POSIX;
    while (region < DLOG_REGIONS &&
           !(dlog_modules[region].name && strcmp(dlog_modules[region].name, module_name) == 0))
        region++;
    if (region == DLOG_REGIONS)
        exit_with_unknown_name("module", module_name);
    if (region == DLOG_LUSTRE)
        add_lustre_record(id, rank, atoll(values));
    else if (region == DLOG_HEATMAP)
        add_heatmap_record(id, rank, atoll(values));
    else
        add_counter_record(region, id, rank, values);
}

static void add_entry(const char *kind, int64_t rank, const char *name, char *values)
{
    struct dlog_job *job = &builder.job;
    if (strcmp(kind, "job") == 0) {
        job->nprocs = rank;
        job->start_ns = 1700000000L * DLOG_NS_PER_SECOND;
        job->end_ns = job->start_ns + (int64_t)(strtod(values, &values) * DLOG_NS_PER_SECOND);
        job->partial = atoll(values);
        snprintf(job->command, sizeof job->command, "%s", name);
    } else if (strcmp(kind, "metadata") == 0) {
        dlog_job_set_metadata(job, name, values);
    } else if (strcmp(kind, "mount") == 0) {
        dlog_job_append_mount(job, values, name);
    } else {
        add_module_record(kind, rank, name, values);
    }
}

int main(int argc, char **argv)
{
    static struct dlog_writer writer;
    static char *fields[4];
    size_t capacities[4] = {0};
    if (argc != 2)
        return 2;
    for (int i = 0; getdelim(&fields[i], &capacities[i], '\0', stdin) > 0; i = (i + 1) % 4)
        if (i == 3)
            add_entry(fields[0], atoll(fields[1]), fields[2], fields[3]);
    dlog_builder_reduce_shared_records(&builder);
    dlog_writer_open(&writer, argv[1], 0644);
    dlog_builder_write_log(&builder, &writer);
    return dlog_writer_publish(&writer, DLOG_IF_EXISTS_REPLACE) != 0;
}
