/* Records the Lustre layout of a file. The layout comes from the extended attribute lustre.lov, so no Lustre
 * library is needed. */
#ifndef DARSHAN_RUNTIME_MODULES_LUSTRE_LUSTRE_H
#define DARSHAN_RUNTIME_MODULES_LUSTRE_LUSTRE_H

#include "darshan-log/state-file/disk-layout.h"
#include "darshan-runtime/process/thread.h"

/* Set once the LUSTRE module is known to be disabled, or no Lustre file system is mounted. */
extern _Atomic bool drt_lustre_is_inactive HIDDEN;

/* Reads the layout of `fd` and stores it in the LUSTRE record that has the name of `file_record`. */
void drt_lustre_query_layout(struct drt_thread *thread, int fd, const struct dlog_record *file_record);

/* Called before a regular file is closed, because by then its writes have instantiated the components of its
 * layout. `file_record` can be null. */
ALWAYS_INLINE void drt_lustre_record_layout(struct drt_thread *thread, int fd,
                                            const struct dlog_record *file_record)
{
    if (unlikely(file_record && !atomic_load_explicit(&drt_lustre_is_inactive, memory_order_relaxed)))
        drt_lustre_query_layout(thread, fd, file_record);
}

#endif
