#include "darshan-util/collect/group.h"

#include "darshan-log/base/macros.h"
#include "darshan-log/state-file/disk-layout.h"

#include <stdlib.h>
#include <string.h>

static int compare_job_and_start(const void *first, const void *second)
{
    const struct dlog_state_file *a = &((const struct collect_file *)first)->header;
    const struct dlog_state_file *b = &((const struct collect_file *)second)->header;
    return DLOG_COMPARE(a->identity.job_token, b->identity.job_token)
               ?: DLOG_COMPARE((uint64_t)a->start_ns, (uint64_t)b->start_ns) ?: DLOG_COMPARE(a->id, b->id);
}

void collect_sort_files(struct collect_file *files, size_t file_count)
{
    qsort(files, file_count, sizeof *files, compare_job_and_start);
}

bool collect_take_group(struct collect_group *job, struct collect_group *group)
{
    uint64_t world_token = 0;
    for (size_t i = 0; !world_token && i < job->file_count; i++)
        world_token = job->files[i].header.identity.world_token;

    /* Partition the files by world token, keeping their order. */
    struct collect_file *other_files = reallocarray(NULL, job->file_count, sizeof *other_files);
    if (!other_files)
        return false;
    size_t group_count = 0, other_count = 0;
    for (size_t i = 0; i < job->file_count; i++) {
        struct collect_file file = job->files[i];
        if (file.header.identity.world_token == world_token)
            job->files[group_count++] = file;
        else
            other_files[other_count++] = file;
    }
    memcpy(job->files + group_count, other_files, other_count * sizeof *other_files);
    free(other_files);

    *group = (struct collect_group){job->files, group_count};
    *job = (struct collect_group){job->files + group_count, other_count};
    return true;
}

/* Under a launcher, each rank has its own supervisor. One that has terminated is preferred, because it has an
 * exit status; then that of rank 0, so that the choice does not depend on which of them collects. */
static int get_supervisor_priority(const struct collect_file *supervisor)
{
    return 2 * (supervisor->header.end_ns != 0) + (supervisor->header.identity.rank <= 0);
}

const struct collect_file *collect_find_supervisor(struct collect_group group)
{
    const struct collect_file *best = NULL;
    for (size_t i = 0; i < group.file_count; i++) {
        const struct collect_file *file = &group.files[i];
        if (file->header.is_supervisor &&
            (!best || get_supervisor_priority(file) > get_supervisor_priority(best)))
            best = file;
    }
    return best;
}
