/* Compares the runtime's definitions of the PMIx interface with pmix_common.h. */
#include "darshan-runtime/mpi/pmix-abi.h"

#include <assert.h>
#include <pmix_common.h>
#include <stddef.h>

int main(void)
{
    assert(sizeof(struct drt_pmix_process) == sizeof(pmix_proc_t));
    assert(offsetof(struct drt_pmix_process, rank) == offsetof(pmix_proc_t, rank));
    assert(sizeof(struct drt_pmix_value) == sizeof(pmix_value_t));
    assert(offsetof(struct drt_pmix_value, data) == offsetof(pmix_value_t, data));
    assert(sizeof(struct drt_pmix_info) == sizeof(pmix_info_t));
    assert(offsetof(struct drt_pmix_info, value) == offsetof(pmix_info_t, value));
    assert(DRT_PMIX_KEY_SIZE == sizeof(pmix_key_t));
    assert(DRT_PMIX_BOOL == PMIX_BOOL);
    assert(DRT_PMIX_SUCCESS == PMIX_SUCCESS);
    assert(DRT_PMIX_ERR_NOT_FOUND == PMIX_ERR_NOT_FOUND);
    assert(DRT_PMIX_RANK_WILDCARD == PMIX_RANK_WILDCARD);
    assert(DRT_PMIX_GLOBAL == PMIX_GLOBAL);
    assert(!strcmp(DRT_PMIX_IMMEDIATE, PMIX_IMMEDIATE));
    assert(!strcmp(DRT_PMIX_COLLECT_DATA, PMIX_COLLECT_DATA));
}
