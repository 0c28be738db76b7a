#include "darshan-util/collect/compose.h"

#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/mounts.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/from-state-file.h"
#include "darshan-log/build/job-from-state-file.h"
#include "darshan-log/format/job.h"
#include "darshan-log/format/metadata-keys.h"
#include "darshan-log/state-file/disk-layout.h"
#include "darshan-util/collect/assign-ranks.h"
#include "darshan-util/collect/log-identity.h"
#include "darshan-util/collect/mapping.h"
#include "darshan-util/transform/load-log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void merge_terminations(struct dlog_job *job, struct collect_group group, bool is_new_log)
{
    if (group.supervisor_header)
        dlog_job_merge_termination(job, group.supervisor_header);
    for (size_t i = 0; i < group.file_count; i++)
        dlog_job_merge_termination(job, &group.files[i].header);
    /* A job without MPI, launcher or supervisor terminates as its first process does. */
    const struct dlog_state_file *first = is_new_log ? &group.files[0].header : NULL;
    if (first && !first->identity.world_token && first->identity.nprocs <= 1 &&
        !dlog_job_find_metadata(job, DLOG_TERMINATION_KEY))
        dlog_job_set_termination(job, first);
}

/* Returns NULL if the group has no MPI process. */
static const struct collect_file *find_lowest_mpi_rank(struct collect_group group)
{
    const struct collect_file *lowest = NULL;
    for (size_t i = 0; i < group.file_count; i++) {
        const struct collect_file *file = &group.files[i];
        if (file->header.is_mpi_rank &&
            (!lowest || file->header.identity.rank < lowest->header.identity.rank))
            lowest = file;
    }
    return lowest;
}

/* Returns 0, ENOENT if the state file no longer exists, or another errno value. */
static int read_job_from_file(struct dlog_job *job, const struct collect_file *file)
{
    struct collect_mapping mapping = collect_map_state_file(file);
    if (mapping.view.header)
        dlog_state_file_describe_job(mapping.view, job);
    collect_unmap_state_file(mapping);
    return mapping.view.header ? 0 : mapping.error ?: ENOENT;
}

/* The command of an MPI job is that of its lowest rank, not that of the launcher. Returns the result of
 * read_job_from_file. */
static int init_new_job(struct dlog_job *job, struct collect_group group)
{
    struct dlog_mounts mounts = {0};
    dlog_mounts_read(&mounts);
    dlog_job_set_mounts(&mounts, job);
    dlog_mounts_free(&mounts);
    const struct collect_file *file = find_lowest_mpi_rank(group) ?: collect_find_supervisor(group);
    return read_job_from_file(job, file ?: &group.files[0]);
}

/* The log's command is replaced if the group has MPI rank 0, or the log's first MPI process. */
static void init_existing_job(struct dlog_job *job, struct collect_group group, const struct dlog_reader *log)
{
    struct dlog_job rank_job = {0};
    const struct collect_file *lowest = find_lowest_mpi_rank(group);
    dlog_load_job(job, log);
    if (lowest && (!lowest->header.identity.rank || !collect_get_log_token(log, DLOG_WORLD_TOKEN_KEY)) &&
        read_job_from_file(&rank_job, lowest) == 0)
        memcpy(job->command, rank_job.command, sizeof job->command);
}

/* Returns 0 or an errno value. */
static int add_state_file(struct dlog_builder *builder, const struct collect_file *file)
{
    struct collect_mapping mapping = collect_map_state_file(file);
    if (!mapping.view
             .header) { /* Without an error, a concurrent collector has added it to a log since the scan. */
        collect_unmap_state_file(mapping);
        return mapping.error;
    }
    dlog_builder_add_state_file(builder, mapping.view, file->rank);
    dlog_job_add_evicted_count(&builder->job, mapping.view.header->evicted_count);
    collect_unmap_state_file(mapping);

    /* If the process recorded no termination, `file->header` can have an inferred one. */
    const struct dlog_entry *entry =
        dlog_builder_find_entry(builder, DLOG_PROCESS, file->header.id, file->rank);
    dlog_word *process = entry ? dlog_builder_get_data(builder, entry) : NULL;
    if (!process || process[PROCESS_ENDING].i != DLOG_VANISHED)
        return 0;
    process[PROCESS_ENDING] = file->header.process[PROCESS_ENDING];
    process[PROCESS_STATUS] = file->header.process[PROCESS_STATUS];
    if (file->header.end_ns)
        process[PROCESS_F_END_TIMESTAMP].f =
            (double)(file->header.end_ns - builder->job.start_ns) / DLOG_NS_PER_SECOND;
    return 0;
}

/* Appends to `new_files`, which has the capacity of `group`, one copy of each state file that is not in the
 * process table of `log`. Returns false if allocation fails. */
static bool select_new_files(struct collect_group *new_files, struct collect_group group,
                             struct dlog_reader *log)
{
    struct id_row {
        uint64_t id;
        bool is_included;
    } * row;
    struct dlog_hash_map ids = DLOG_HEAP_HASH_MAP(sizeof *row);
    bool ok = true;
    for (size_t i = 0; ok && i < group.file_count; i++)
        ok = dlog_hash_map_find_or_insert(&ids, group.files[i].header.id);
    if (ok && log && group.file_count) {
        dlog_reader_select(log, DLOG_PROCESS);
        for (const dlog_word *process; (process = dlog_reader_next(log));)
            if ((row = dlog_hash_map_find(&ids, process[DLOG_ID].u)))
                row->is_included = true;
    }
    for (size_t i = 0; ok && i < group.file_count; i++) {
        row = dlog_hash_map_find(&ids, group.files[i].header.id);
        if (!row->is_included)
            new_files->files[new_files->file_count++] = group.files[i];
        row->is_included = true;
    }
    dlog_hash_map_free(&ids);
    return ok;
}

static ssize_t add_new_files(struct dlog_builder *builder, struct collect_group group,
                             struct dlog_reader *log)
{
    struct dlog_job *job = &builder->job;
    int error = log ? 0 : group.file_count ? init_new_job(job, group) : ENOENT;
    if (error)
        return -error;
    if (log)
        init_existing_job(job, group, log);
    for (size_t i = 0; i < group.file_count; i++)
        dlog_job_merge_process(job, &group.files[i].header, group.files[i].end_ns);
    if (!collect_assign_ranks(job, group, log))
        return -ENOMEM;
    merge_terminations(job, group, !log);
    for (size_t i = 0; !error && i < group.file_count; i++)
        error = add_state_file(builder, &group.files[i]);
    return error ? -error : (ssize_t)group.file_count;
}

ssize_t collect_compose_log(struct dlog_builder *builder, struct collect_group group, struct dlog_reader *log)
{
    struct collect_group new_files = {calloc(group.file_count + 1, sizeof *group.files), 0,
                                      group.supervisor_header};
    bool ok = new_files.files && select_new_files(&new_files, group, log);
    ssize_t added_count = ok ? add_new_files(builder, new_files, log) : -ENOMEM;
    free(new_files.files);
    return added_count;
}
