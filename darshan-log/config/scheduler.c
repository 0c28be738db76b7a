#include "darshan-log/config/scheduler.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/utf8.h"
#include "darshan-log/config/environment.h"

#include <stdlib.h>
#include <string.h>

/* Flux writes a job id in base 58, prefixed with "f" or with U+0192. */
static int64_t parse_flux_id(const char *text)
{
    static const char digits[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
    uint64_t id = 0;
    text += *text == 'f' ? 1 : !strncmp(text, "\xC6\x92", 2) ? 2 : strlen(text);
    for (const char *digit; *text && (digit = strchr(digits, *text)); text++)
        id = id * 58 + (digit - digits);
    return (int64_t)(id & INT64_MAX);
}

static int64_t read_jobid_variable(const char *variable)
{
    const char *text = dlog_getenv(variable);
    if (!text)
        return 0;
    return *text >= '0' && *text <= '9'      ? strtoll(text, NULL, 10)
           : strcmp(variable, "FLUX_JOB_ID") ? 0
                                             : parse_flux_id(text);
}

int64_t dlog_find_jobid(const struct dlog_settings *settings, int64_t pid)
{
    /* Flux comes first because it often runs inside another scheduler's job. */
    static const char variables[][16] = {"FLUX_JOB_ID", "SLURM_JOB_ID", "SLURM_JOBID",
                                         "PBS_JOBID",   "LSB_JOBID",    "COBALT_JOBID"};
    int64_t id = settings->jobid_variable ? read_jobid_variable(settings->jobid_variable) : 0;
    if (settings->jobid_variable && !strcmp(settings->jobid_variable, "NONE"))
        return pid;
    for (size_t i = 0; !id && i < DLOG_ARRAY_LENGTH(variables); i++)
        id = read_jobid_variable(variables[i]);
    return id ? id : pid;
}

/* LSB_MCPU_HOSTS has two words for each host: its name and its number of slots. */
static int64_t count_lsf_hosts(void)
{
    int64_t word_count = 0;
    for (const char *cursor = dlog_getenv("LSB_MCPU_HOSTS"); cursor && *(cursor += strspn(cursor, " "));
         word_count++)
        cursor += strcspn(cursor, " ");
    return word_count / 2;
}

static void copy_if_unset(char *field, size_t size, const char *variable)
{
    const char *value = *field || !*variable ? NULL : dlog_getenv(variable);
    if (value)
        dlog_copy_as_valid_utf8(field, size, value, strlen(value), "\n");
}

void dlog_find_allocation(struct dlog_allocation *allocation)
{
    /* Each row names the variables for account, queue and node count, in the same order of schedulers as in
     * dlog_find_jobid. A Flux job inside another scheduler's job gets that job's account and queue. */
    static const char variables[][3][20] = {
        {"", "", "FLUX_JOB_NNODES"},
        {"SLURM_JOB_ACCOUNT", "SLURM_JOB_PARTITION", "SLURM_JOB_NUM_NODES"},
        {"PBS_ACCOUNT", "PBS_QUEUE", "PBS_NUM_NODES"},
        {"LSB_PROJECT_NAME", "LSB_QUEUE", ""},
        {"COBALT_PROJECT", "COBALT_QUEUE", "COBALT_JOBSIZE"},
    };
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(variables); i++) {
        copy_if_unset(allocation->account, sizeof allocation->account, variables[i][0]);
        copy_if_unset(allocation->queue, sizeof allocation->queue, variables[i][1]);
        if (allocation->node_count <= 0)
            allocation->node_count =
                *variables[i][2] ? dlog_getenv_count(variables[i][2]) : count_lsf_hosts();
    }
    allocation->node_count = MAX(allocation->node_count, 0);
}
