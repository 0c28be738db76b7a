#include "darshan-util/collect/assign-ranks.h"

#include "darshan-log/base/macros.h"
#include "darshan-log/config/identity.h"
#include "darshan-log/format/metadata-keys.h"
#include "darshan-util/collect/log-identity.h"
#include "darshan-util/transform/load-log.h"

#include <stdlib.h>

/* Properties of the job's ranks, derived from the existing log and the new state files. */
struct rank_info {
    bool is_mpi, log_is_mpi;
    int64_t mpi_size;      /* the size of MPI_COMM_WORLD, or 0 */
    int64_t launcher_size; /* the rank count that a launcher's environment variables imply, or 0 */
    bool has_rank_count;   /* a state file gives a count above 1, not only its own rank */
    bool expects_ranks;    /* a launcher has started ranks that may be collected later */
    bool log_has_missing_ranks;
};

static struct rank_info get_rank_info(struct collect_group group, const struct dlog_reader *log)
{
    struct rank_info info = {
        .log_is_mpi = log && collect_get_log_token(log, DLOG_WORLD_TOKEN_KEY),
        .log_has_missing_ranks = log && dlog_reader_metadata(log, DLOG_MISSING_RANKS_KEY),
    };
    info.is_mpi = info.log_is_mpi;
    info.mpi_size = info.log_is_mpi ? dlog_reader_job(log)->nprocs : 0;
    info.expects_ranks = info.log_has_missing_ranks;
    const struct collect_file *supervisor = collect_find_supervisor(group);
    int64_t inherited_rank = supervisor                   ? supervisor->header.identity.rank
                             : info.log_has_missing_ranks ? -1
                                                          : 0;
    for (size_t i = 0; i < group.file_count; i++) {
        const struct dlog_job_identity *identity = &group.files[i].header.identity;
        if (identity->world_token) {
            info.is_mpi = true;
            info.mpi_size = identity->nprocs;
        }
        info.has_rank_count |= identity->nprocs > 1;
        info.expects_ranks |= !log && group.files[i].is_launcher;
        /* A process that only inherited rank 0 from the supervisor's environment, without a rank count, was
         * not numbered by a launcher. */
        if (identity->nprocs > 1 || identity->rank != inherited_rank || identity->rank > 0)
            info.launcher_size = MAX(info.launcher_size, MAX(identity->nprocs, identity->rank + 1));
    }
    return info;
}

/* For a job without MPI or launcher ranks: gives each process that accessed a file its own rank, counting
 * from `next_rank`, and all others rank 0. Returns the rank count. A process keeps its rank across exec. Its
 * state files are close together in start order, so a direct-mapped cache of recent PIDs finds them. */
static int64_t assign_sequential_ranks(struct collect_group group, int64_t next_rank)
{
    enum { CACHE_SIZE = 4096 };
    struct pid_rank {
        int64_t pid, rank;
    } cache[CACHE_SIZE] = {0};
    for (size_t i = 0; i < group.file_count; i++) {
        struct collect_file *file = &group.files[i];
        int64_t pid = file->header.process[PROCESS_PID].i;
        struct pid_rank *entry = &cache[(uint64_t)pid % CACHE_SIZE];
        if (file->header.uses_files && entry->pid != pid)
            *entry = (struct pid_rank){pid, next_rank++};
        file->rank = entry->pid == pid ? entry->rank : 0;
    }
    return next_rank ?: 1;
}

/* Gives each process the rank in its state file, or rank 0 if that is not below `nprocs`. */
static void assign_recorded_ranks(struct collect_group group, int64_t nprocs)
{
    for (size_t i = 0; i < group.file_count; i++) {
        int64_t rank = group.files[i].header.identity.rank;
        group.files[i].rank = rank > 0 && rank < nprocs ? rank : 0;
    }
}

/* The children of an MPI rank and its launcher's processes have the same rank number, but only the MPI
 * process itself makes the rank present. */
static bool update_missing_ranks(struct dlog_job *job, struct collect_group group,
                                 const struct rank_info *info, struct dlog_reader *log)
{
    if (!info->is_mpi && !info->launcher_size && job->nprocs == 1) {
        if (info->expects_ranks)
            dlog_job_set_metadata(job, DLOG_MISSING_RANKS_KEY, DLOG_ALL_RANKS);
        return true;
    }
    bool is_new_world = info->is_mpi && !info->log_is_mpi;
    if (!info->log_has_missing_ranks && !is_new_world && (log || !info->has_rank_count))
        return true;
    bool *is_present = calloc(job->nprocs, sizeof *is_present);
    if (!is_present)
        return false;
    if (log && !is_new_world)
        dlog_load_ranks(log, is_present);
    for (size_t i = 0; i < group.file_count; i++) {
        const struct collect_file *file = &group.files[i];
        is_present[file->rank] |= info->is_mpi ? file->header.is_mpi_rank : file->header.identity.rank >= 0;
    }
    dlog_job_set_missing_ranks(job, is_present);
    free(is_present);
    return true;
}

bool collect_assign_ranks(struct dlog_job *job, struct collect_group group, struct dlog_reader *log)
{
    struct rank_info info = get_rank_info(group, log);
    int64_t log_nprocs = log ? dlog_reader_job(log)->nprocs : 0;
    if (info.mpi_size || info.launcher_size || info.expects_ranks) {
        job->nprocs = MAX(info.mpi_size ?: info.launcher_size, log_nprocs ?: 1);
        assign_recorded_ranks(group, job->nprocs);
    } else {
        job->nprocs = assign_sequential_ranks(group, log_nprocs);
    }
    return update_missing_ranks(job, group, &info, log);
}
