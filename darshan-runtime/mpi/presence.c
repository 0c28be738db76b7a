#include "darshan-runtime/mpi/presence.h"
#include "darshan-runtime/interpose/mpi-abi.h"
#include "darshan-runtime/mpi/presence-pmi.h"
#include "darshan-runtime/mpi/presence-pmix.h"

DECLARE_LAZY_REAL(int, PMPI_Send, (const void *, int, mpi_handle, int, int, mpi_handle));
DECLARE_LAZY_REAL(int, PMPI_Recv, (void *, int, mpi_handle, int, int, mpi_handle, void *));

void drt_begin_presence_check(void)
{
    drt_pmi_start_observing(true);
    drt_pmix_enable_presence_key();
}

static void send_result(int rank, bool result)
{
    REAL(PMPI_Send)(&result, 1, drt_mpi.byte, rank, 0, drt_mpi.comm_world);
}

static bool receive_result(int rank)
{
    bool result = false;
    REAL(PMPI_Recv)(&result, 1, drt_mpi.byte, rank, 0, drt_mpi.comm_world, drt_mpi.status_ignore);
    return result;
}

/* Computes the logical AND of `result` up the tree and broadcasts it down. An absent rank counts as false,
 * and is sent no message. The messages use MPI_COMM_WORLD, but the application cannot receive one: each
 * precedes the application's messages from its sender, and is received before the receiver's MPI_Init
 * returns. */
static bool reduce_result(const struct drt_tree *tree, drt_presence_key_reader *is_present, bool result)
{
    int present_children[DRT_TREE_MAX_CHILDREN], child_count = 0;
    for (int child = 0; (child = drt_tree_get_next_child(tree, child));) {
        if (is_present(child))
            present_children[child_count++] = child;
        else
            result = false;
    }
    int parent = drt_tree_get_parent(tree->rank);
    bool is_parent_present = tree->rank && is_present(parent);
    for (int i = 0; i < child_count; i++)
        result &= receive_result(present_children[i]);
    if (is_parent_present) {
        send_result(parent, result);
        result = receive_result(parent);
    } else if (tree->rank) {
        result = false;
    }
    while (child_count)
        send_result(present_children[--child_count], result);
    return result;
}

static drt_presence_key_reader *get_key_reader(void)
{
    drt_presence_key_reader *pmi_reader = drt_pmi_get_key_reader();
    return drt_pmix_get_key_reader() ?: pmi_reader;
}

bool drt_finish_presence_check(const struct drt_tree *tree)
{
    drt_presence_key_reader *has_presence_key = get_key_reader();
    bool all_present = tree->size == 1 || (has_presence_key && reduce_result(tree, has_presence_key, true));
    drt_pmix_revoke_presence_key();
    return all_present;
}

void drt_cancel_presence_check(void)
{
    get_key_reader();
}

static bool is_any_rank_present(int rank)
{
    (void)rank;
    return true;
}

bool drt_is_vote_unanimous(const struct drt_tree *tree, bool vote)
{
    return reduce_result(tree, is_any_rank_present, vote);
}
