/* The key is stored by the wrapper of the fence that collects the data of all ranks. If the MPI library
 * fetches data on demand instead, no key is stored, because an absent key could be told from a late one only
 * by a timeout, on which ranks can disagree. */
#include "darshan-runtime/mpi/presence-pmix.h"
#include "darshan-log/config/environment.h"
#include "darshan-runtime/interpose/wrap.h"

#ifdef DRT_STATIC

/* The static runtime cannot interpose on calls between two shared libraries, so it stores no key. */

void drt_pmix_enable_presence_key(void)
{
}

drt_presence_key_reader *drt_pmix_get_key_reader(void)
{
    return NULL;
}

void drt_pmix_revoke_presence_key(void)
{
}

#else

#include "darshan-runtime/mpi/pmix-abi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

DECLARE_LAZY_REAL(int, PMIx_Put, (uint8_t, const char *, struct drt_pmix_value *));
DECLARE_LAZY_REAL(int, PMIx_Commit, (void));
DECLARE_LAZY_REAL(int, PMIx_Get,
                  (const struct drt_pmix_process *, const char *, const struct drt_pmix_info *, size_t,
                   struct drt_pmix_value **));

static const char presence_key[DRT_PMIX_KEY_SIZE] = DRT_PRESENCE_NAME;
static struct drt_pmix_process peer;
static bool is_enabled, has_started_exchange, has_completed_exchange, has_stored_key;

void drt_pmix_enable_presence_key(void)
{
    const char *namespace_name = dlog_getenv("PMIX_NAMESPACE");
    snprintf(peer.namespace_name, sizeof peer.namespace_name, "%s", namespace_name ?: "");
    is_enabled = namespace_name != NULL;
}

/* After a successful put, the library's own next commit would publish the key too. The rank therefore counts
 * the key as stored even if this commit fails. */
static bool put_presence_key(bool is_present)
{
    if (REAL(PMIx_Put)(DRT_PMIX_GLOBAL, presence_key,
                       &(struct drt_pmix_value){DRT_PMIX_BOOL, {is_present}}) != DRT_PMIX_SUCCESS)
        return false;
    for (int attempt = 0; attempt < DRT_MAX_KEY_REQUEST_ATTEMPTS; attempt++)
        if (REAL(PMIx_Commit)() == DRT_PMIX_SUCCESS)
            break;
    return true;
}

static bool collects_data(const struct drt_pmix_info *directives, size_t directive_count)
{
    for (size_t i = 0; directives && i < directive_count; i++)
        if (!strcmp(directives[i].key, DRT_PMIX_COLLECT_DATA))
            return directives[i].value.type == DRT_PMIX_BOOL && directives[i].value.data.flag;
    return false;
}

/* Returns whether the fence is the process's first exchange of data among all ranks. PMIx allows only one
 * fence at a time among the same processes, so the start of another shows that the exchange is complete. */
static bool begin_fence(const struct drt_pmix_process *processes, size_t process_count,
                        const struct drt_pmix_info *directives, size_t directive_count)
{
    if (processes && process_count && (process_count > 1 || processes->rank != DRT_PMIX_RANK_WILDCARD))
        return false;
    has_completed_exchange = has_started_exchange;
    if (has_started_exchange || !collects_data(directives, directive_count))
        return false;
    has_started_exchange = true;
    has_stored_key = is_enabled && put_presence_key(true);
    return true;
}

LAZY_WRAPPER(int, PMIx_Fence,
             (const struct drt_pmix_process *processes, size_t process_count,
              const struct drt_pmix_info *directives, size_t directive_count))
{
    bool is_exchange = begin_fence(processes, process_count, directives, directive_count);
    int result = REAL(PMIx_Fence)(processes, process_count, directives, directive_count);
    has_completed_exchange |= is_exchange;
    return result;
}

LAZY_WRAPPER(int, PMIx_Fence_nb,
             (const struct drt_pmix_process *processes, size_t process_count,
              const struct drt_pmix_info *directives, size_t directive_count, void *callback, void *context))
{
    begin_fence(processes, process_count, directives, directive_count);
    return REAL(PMIx_Fence_nb)(processes, process_count, directives, directive_count, callback, context);
}

static bool has_presence_key(int rank)
{
    static const struct drt_pmix_info immediate = {DRT_PMIX_IMMEDIATE, .value = {DRT_PMIX_BOOL, {true}}};
    struct drt_pmix_value *value = NULL;
    peer.rank = rank;
    for (int attempt = 0; attempt < DRT_MAX_KEY_REQUEST_ATTEMPTS; attempt++) {
        int status = REAL(PMIx_Get)(&peer, presence_key, &immediate, 1, &value);
        if (status == DRT_PMIX_SUCCESS || status == DRT_PMIX_ERR_NOT_FOUND)
            break;
    }
    bool is_present = value && value->type == DRT_PMIX_BOOL && value->data.flag;
    free(value);
    return is_present;
}

drt_presence_key_reader *drt_pmix_get_key_reader(void)
{
    is_enabled = false;
    return has_stored_key && has_completed_exchange ? has_presence_key : NULL;
}

void drt_pmix_revoke_presence_key(void)
{
    if (has_stored_key && has_completed_exchange)
        put_presence_key(false);
}

#endif
