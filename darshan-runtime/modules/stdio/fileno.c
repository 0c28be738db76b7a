/* Wrappers of fileno. They must be cheap, because C++ streams call fileno before every read and write. */
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/open.h"
#include "darshan-runtime/modules/stdio/stream.h"

static int count_fileno(int fd)
{
    const struct drt_slot *slot = drt_find_slot(fd);
    const struct dlog_record *record = slot ? drt_get_stream_record(slot) : NULL;
    struct drt_thread *thread = record && *record->name != '<' ? drt_begin_counting() : NULL;
    if (thread) {
        int64_t now = drt_read_ticks();
        drt_count_descriptor_alias(thread, drt_get_description(thread, fd), POSIX_FILENOS,
                                   (struct drt_span){now, now});
        drt_end_counting(thread);
    }
    return fd;
}

WRAPPER(int, fileno, (FILE * file))
{
    return count_fileno(REAL(fileno)(file));
}

WRAPPER(int, fileno_unlocked, (FILE * file))
{
    return count_fileno(REAL(fileno_unlocked)(file));
}
