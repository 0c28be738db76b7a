/* Submits asynchronous requests with invalid addresses, which the kernel answers with EFAULT, and then one
 * valid request of 100 bytes through each interface. */
#include "common.h"

#include <errno.h>
#include <libaio.h>
#include <liburing.h>
#include <sys/mman.h>

static char data[100];
static struct iovec valid_vector = {data, sizeof data};

static int write_with_libaio(io_context_t context, int fd, const struct iovec *vector)
{
    struct iocb block;
    struct io_event event;
    io_prep_pwritev(&block, fd, vector, 1, 0);
    int result = io_submit(context, 1, &(struct iocb *){&block});
    return result == 1 && io_getevents(context, 1, 1, &event, NULL) == 1 ? (int)event.res : result;
}

static int write_with_liburing(struct io_uring *ring, int fd, const struct iovec *vector)
{
    struct io_uring_cqe *completion;
    io_uring_prep_writev(io_uring_get_sqe(ring), fd, vector, 1, 0);
    CHECK(io_uring_submit(ring) == 1);
    CHECK(!io_uring_wait_cqe(ring, &completion));
    int result = completion->res;
    io_uring_cqe_seen(ring, completion);
    return result;
}

int main(void)
{
    void *invalid = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = create_file("out");
    io_context_t context = NULL;
    CHECK(!io_setup(4, &context));
    CHECK(io_submit(context, 1, invalid) == -EFAULT);
    CHECK(io_submit(context, 1, (struct iocb **)-1) == -EFAULT);
    CHECK(io_submit(context, 1, &(struct iocb *){invalid}) == -EFAULT);
    CHECK(write_with_libaio(context, fd, invalid) == -EFAULT);
    CHECK(write_with_libaio(context, fd, &valid_vector) == sizeof data);
    struct io_uring ring;
    bool has_ring = io_uring_queue_init(4, &ring, 0) == 0; /* Containers often forbid io_uring. */
    CHECK(!has_ring || write_with_liburing(&ring, fd, invalid) == -EFAULT);
    CHECK(!has_ring || write_with_liburing(&ring, fd, &valid_vector) == sizeof data);
    print_expected_counter("out", "POSIX_BYTES_WRITTEN", sizeof data * (1 + has_ring));
    return 0;
}
