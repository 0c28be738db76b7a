/* The part of open counting that the stdio module shares. */
#ifndef DARSHAN_RUNTIME_MODULES_POSIX_OPEN_H
#define DARSHAN_RUNTIME_MODULES_POSIX_OPEN_H

#include "darshan-runtime/store/descriptors.h"

/* Counts a call that returns another descriptor for an open file. It counts as an open too, as in upstream
 * Darshan. `counter` is POSIX_DUPS or POSIX_FILENOS, and `description` may be null. */
void drt_count_descriptor_alias(struct drt_thread *thread, struct drt_description *description, int counter,
                                struct drt_span span);

#endif
