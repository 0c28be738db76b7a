#include "darshan-runtime/mpi/launch-token.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/config/environment.h"
#include "darshan-log/config/identity.h"
#include "darshan-runtime/mpi/presence-pmi.h"

uint64_t drt_compute_launch_token(int rank_count, bool is_mpich)
{
    /* The first variable of a row detects a launcher. The innermost launcher comes first, because the
     * variables of an outer one need not reach all hosts. Hydra has no such variable. */
    static const char variables[][4][40] = {
        {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
        {"FLUX_JOB_ID"},
        {"PALS_APID"},
        {"ALPS_APP_ID"},
        {"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT", "SLURM_CLUSTER_NAME"},
        {"PMI_JOBID"},
        {"PMI_PORT"},
    };
    const char *hydra_name = drt_pmi_get_hydra_launch_name(is_mpich);
    if (hydra_name)
        return dlog_add_to_token(rank_count, hydra_name);
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(variables); i++) {
        uint64_t token = rank_count;
        if (!dlog_getenv(variables[i][0]))
            continue;
        for (size_t j = 0; j < DLOG_ARRAY_LENGTH(variables[i]) && *variables[i][j]; j++)
            token = dlog_add_to_token(token, dlog_getenv(variables[i][j]));
        return token;
    }
    return 0;
}
