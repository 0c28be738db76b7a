/* The part of the PMIx standard's binary interface that presence keys need.
 * darshan-test/unit/pmix-abi-check.c compares it with the real header. */
#ifndef DARSHAN_RUNTIME_MPI_PMIX_ABI_H
#define DARSHAN_RUNTIME_MPI_PMIX_ABI_H

#include <stdbool.h>
#include <stdint.h>

enum { DRT_PMIX_KEY_SIZE = 512 };
enum { DRT_PMIX_SUCCESS = 0, DRT_PMIX_ERR_NOT_FOUND = -46 }; /* values of pmix_status_t */
enum { DRT_PMIX_BOOL = 1 };                                  /* a value of pmix_data_type_t */
enum { DRT_PMIX_GLOBAL = 3 };                                /* a value of pmix_scope_t */
#define DRT_PMIX_RANK_WILDCARD (UINT32_MAX - 1)
#define DRT_PMIX_COLLECT_DATA "pmix.collect"
#define DRT_PMIX_IMMEDIATE "pmix.immediate"

struct drt_pmix_process {
    char namespace_name[256];
    uint32_t rank;
};

struct drt_pmix_value {
    uint16_t type;
    union {
        bool flag;
        void *padding[3];
    } data;
};

struct drt_pmix_info {
    char key[DRT_PMIX_KEY_SIZE];
    uint32_t flags;
    struct drt_pmix_value value;
};

#endif
