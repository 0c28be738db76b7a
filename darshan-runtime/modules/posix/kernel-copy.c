/* Wrappers of the calls that copy between two descriptors inside the kernel. */
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/read-write.h"
#include "darshan-runtime/store/descriptors.h"

/* The kernel has already advanced `*offset` by `bytes`. */
static int64_t get_start_offset(const off_t *offset, ssize_t bytes)
{
    return offset && bytes >= 0 ? *offset - bytes : DRT_CURRENT_POSITION;
}

/* The time of the read cannot be separated from that of the write, so half of the duration is attributed to
 * each file. */
static void count_copy(int in_fd, const off_t *in_offset, int out_fd, const off_t *out_offset, ssize_t bytes,
                       int64_t start)
{
    struct drt_span span = drt_end_span(start), read_span = span, write_span = span;
    if (!drt_is_descriptor_ignored(in_fd) && !drt_is_descriptor_ignored(out_fd))
        read_span.end = write_span.start = start + (span.end - start) / 2;
    drt_count_transfer(
        in_fd, &(struct drt_transfer){DLOG_READ, bytes, get_start_offset(in_offset, bytes), 0, read_span});
    if (bytes > 0)
        drt_count_transfer(
            out_fd,
            &(struct drt_transfer){DLOG_WRITE, bytes, get_start_offset(out_offset, bytes), 0, write_span});
}

/* For a `size` of 0, splice succeeds without reading the offsets, so the pointers may be invalid. */
#define WRAP_COPY(name, parameters, arguments, out_offset) \
    WRAPPER(ssize_t, name, parameters) \
    { \
        int64_t start = drt_read_ticks(); \
        ssize_t result = REAL(name) arguments; \
        count_copy(in_fd, size ? in_offset : NULL, out_fd, out_offset, result, start); \
        return result; \
    }
#define SPLICE_PARAMETERS \
    (int in_fd, off_t *in_offset, int out_fd, off_t *out_offset, size_t size, unsigned flags)
#define SENDFILE_PARAMETERS (int out_fd, int in_fd, off_t *in_offset, size_t size)

// clang-format off
WRAP_COPY(copy_file_range, SPLICE_PARAMETERS,   (in_fd, in_offset, out_fd, out_offset, size, flags), out_offset)
WRAP_COPY(splice,          SPLICE_PARAMETERS,   (in_fd, in_offset, out_fd, out_offset, size, flags), out_offset)
WRAP_COPY(sendfile,        SENDFILE_PARAMETERS, (out_fd, in_fd, in_offset, size), NULL)
WRAP_COPY(sendfile64,      SENDFILE_PARAMETERS, (out_fd, in_fd, in_offset, size), NULL)
// clang-format on
