/* The thread functions that the runtime uses. Before glibc 2.34 they are in libpthread, which a program may
 * load late or never. Until it does, the program has one thread, and substitutes are used. */
#ifndef DARSHAN_RUNTIME_LIBC_THREADS_H
#define DARSHAN_RUNTIME_LIBC_THREADS_H

#include "darshan-runtime/interpose/attributes.h"

#include <pthread.h>
#include <stdbool.h>

struct drt_thread_functions {
    /* libc's __libc_single_threaded. Before glibc 2.32 it points to a constant false. */
    const char *is_single_threaded;
    /* _pthread_cleanup_push and _pthread_cleanup_pop, which need neither setjmp nor the unwinder. */
    void (*push_cleanup)(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *), void *argument);
    void (*pop_cleanup)(struct _pthread_cleanup_buffer *buffer, int execute);
};
extern struct drt_thread_functions drt_pthread HIDDEN;

ALWAYS_INLINE bool drt_is_single_threaded(void)
{
    return *drt_pthread.is_single_threaded;
}

/* `exit_handler` is called at the exit of each thread that has called drt_set_thread_exit_value. */
void drt_init_thread_functions(void (*exit_handler)(void *value));
void drt_set_thread_exit_value(void *value);

#ifndef DRT_STATIC
/* Replaces the substitutes if libpthread has been loaded. Must be called for each newly loaded object. */
void drt_update_thread_functions(void);
#endif

#endif
