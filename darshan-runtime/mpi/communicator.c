#include "darshan-runtime/mpi/communicator.h"
#include "darshan-runtime/interpose/mpi-abi.h"

DECLARE_LAZY_REAL(int, PMPI_Comm_rank, (mpi_handle, int *));
DECLARE_LAZY_REAL(int, PMPI_Comm_size, (mpi_handle, int *));
DECLARE_LAZY_REAL(int, PMPI_Comm_dup, (mpi_handle, mpi_handle *));
DECLARE_LAZY_REAL(int, PMPI_Comm_free, (mpi_handle *));
DECLARE_LAZY_REAL(int, PMPI_Comm_set_errhandler, (mpi_handle, mpi_handle));
DECLARE_LAZY_REAL(int, PMPI_Send, (const void *, int, mpi_handle, int, int, mpi_handle));
DECLARE_LAZY_REAL(int, PMPI_Ssend, (const void *, int, mpi_handle, int, int, mpi_handle));
DECLARE_LAZY_REAL(int, PMPI_Recv, (void *, int, mpi_handle, int, int, mpi_handle, mpi_status *));
DECLARE_LAZY_REAL(int, PMPI_Isend, (const void *, int, mpi_handle, int, int, mpi_handle, mpi_handle *));
DECLARE_LAZY_REAL(int, PMPI_Request_free, (mpi_handle *));
DECLARE_LAZY_REAL(int, PMPI_Iprobe, (int, int, mpi_handle, int *, void *));

enum { TREE_TAG, SIGNAL_TAG };

struct drt_tree drt_world_tree;
static mpi_handle communicator;

static bool send_chunk(struct drt_tree *tree, int destination, const void *data, size_t size)
{
    (void)tree;
    return (size == DRT_TREE_CHUNK_SIZE ? REAL(PMPI_Ssend) : REAL(PMPI_Send))(
               data, (int)size, drt_mpi.byte, destination, TREE_TAG, communicator) == MPI_SUCCESS;
}

static ssize_t receive_chunk(struct drt_tree *tree, int source, void *data)
{
    mpi_status status;
    (void)tree;
    return REAL(PMPI_Recv)(data, DRT_TREE_CHUNK_SIZE, drt_mpi.byte, source, TREE_TAG, communicator,
                           &status) == MPI_SUCCESS
               ? drt_mpi_get_status_bytes(&status)
               : -1;
}

void drt_init_world_tree(void)
{
    REAL(PMPI_Comm_rank)(drt_mpi.comm_world, &drt_world_tree.rank);
    REAL(PMPI_Comm_size)(drt_mpi.comm_world, &drt_world_tree.size);
    drt_world_tree.send = send_chunk;
    drt_world_tree.receive = receive_chunk;
}

/* The error handler of MPI_COMM_WORLD is not replaced for this call. MPICH treats a handler that was never
 * set differently from MPI_ERRORS_ARE_FATAL, so it could not be restored. */
bool drt_create_communicator(void)
{
    if (REAL(PMPI_Comm_dup)(drt_mpi.comm_world, &communicator) != MPI_SUCCESS)
        communicator = 0;
    return communicator && REAL(PMPI_Comm_set_errhandler)(communicator, drt_mpi.errors_return) == MPI_SUCCESS;
}

void drt_free_communicator(void)
{
    if (communicator)
        REAL(PMPI_Comm_free)(&communicator);
    communicator = 0;
}

void drt_send_signal(int destination, const uint8_t *signal)
{
    mpi_handle request = 0;
    if (REAL(PMPI_Isend)(signal, 1, drt_mpi.byte, destination, SIGNAL_TAG, communicator, &request) ==
        MPI_SUCCESS)
        REAL(PMPI_Request_free)(&request);
}

bool drt_poll_signal(int source, uint8_t *signal)
{
    int is_pending = 0;
    return REAL(PMPI_Iprobe)(source, SIGNAL_TAG, communicator, &is_pending, drt_mpi.status_ignore) ==
               MPI_SUCCESS &&
           is_pending &&
           REAL(PMPI_Recv)(signal, 1, drt_mpi.byte, source, SIGNAL_TAG, communicator,
                           drt_mpi.status_ignore) == MPI_SUCCESS;
}

bool drt_has_communicator(void)
{
    return communicator != 0;
}
