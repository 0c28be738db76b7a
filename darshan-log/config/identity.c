#include "darshan-log/config/identity.h"
#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/config/environment.h"

#include <stdlib.h>
#include <string.h>

bool dlog_parse_run_variable(const char *text, struct dlog_job_identity *identity, char log_path[PATH_MAX])
{
    char *next;
    identity->job_token = strtoull(text, &next, 16);
    identity->origin_ns = *next == ':' ? strtoll(next + 1, &next, 10) : 0;
    identity->jobid = *next == ':' ? strtoll(next + 1, &next, 10) : 0;
    return *next == ':' && dlog_make_numbered_path(log_path, next + 1, 1);
}

void dlog_find_rank(struct dlog_job_identity *identity)
{
    /* Each row names the variables for rank and size, with the innermost launcher first. A Slurm batch script
     * also has SLURM_PROCID, but it is not a job step and so has no SLURM_STEP_NUM_TASKS. */
    static const char variables[][2][24] = {
        {"RANK", "WORLD_SIZE"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    identity->rank = -1;
    identity->nprocs = 0;
    for (size_t i = 0; identity->rank < 0 && i < DLOG_ARRAY_LENGTH(variables); i++) {
        identity->rank = dlog_getenv_count(variables[i][0]);
        int64_t size = identity->rank < 0 ? 0 : dlog_getenv_count(variables[i][1]);
        identity->nprocs = size > identity->rank ? size : 0;
    }
}

uint64_t dlog_add_to_token(uint64_t token, const char *text)
{
    uint64_t pair[2] = {token, dlog_hash_bytes(text ?: "", strlen(text ?: ""))};
    return dlog_hash_bytes(pair, sizeof pair) | 1;
}

bool dlog_is_launcher(const char *program)
{
    static const char names[][20] = {
        "mpirun",     "mpiexec",       "orterun",        "orted",           "prterun",
        "prted",      "prte",          "srun",           "aprun",           "jsrun",
        "flux",       "mpiexec.hydra", "mpirun.mpich",   "mpiexec.mpich",   "hydra_pmi_proxy",
        "mpirun_rsh", "mpispawn",      "mpirun.openmpi", "mpiexec.openmpi", "hydra_bstrap_proxy",
        "darshan",
    };
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(names); i++)
        if (!strcmp(program, names[i]))
            return true;
    return false;
}
