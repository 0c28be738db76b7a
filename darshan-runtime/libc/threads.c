#include "darshan-runtime/libc/threads.h"
#include "darshan-runtime/interpose/symbols.h"

/* A weak reference would not extract a member from a static libc. */
#ifndef DRT_STATIC
#pragma weak _pthread_cleanup_push
#pragma weak _pthread_cleanup_pop
#pragma weak pthread_key_create
#pragma weak pthread_setspecific
#endif
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *), void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);
extern char __libc_single_threaded __attribute__((weak));

static void (*thread_exit_handler)(void *);
static pthread_key_t exit_key;
static int (*_Atomic set_key_value)(pthread_key_t key, const void *value); /* null without `exit_key` */

static void enable_exit_handler(__typeof__(pthread_key_create) *create_key,
                                __typeof__(pthread_setspecific) *set_value)
{
    /* glibc's pthread_setspecific calls malloc for keys from 32 on, which is not safe in a wrapper. */
    enum { KEYS_WITHOUT_MALLOC = 32 };
    if (create_key && create_key(&exit_key, thread_exit_handler) == 0 && exit_key < KEYS_WITHOUT_MALLOC)
        set_key_value = set_value;
}

void drt_set_thread_exit_value(void *value)
{
    if (set_key_value)
        set_key_value(exit_key, value);
}

static const char never_single_threaded = false;

#ifdef DRT_STATIC

struct drt_thread_functions drt_pthread = {&never_single_threaded, _pthread_cleanup_push,
                                           _pthread_cleanup_pop};

#else

/* A wrapper can run before drt_init_thread_functions, so the substitutes forward if they can. Otherwise they
 * fill in the buffer as libpthread would, in case that is loaded before the pop. */
static void push_cleanup_substitute(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
                                    void *argument)
{
    if (_pthread_cleanup_push)
        _pthread_cleanup_push(buffer, routine, argument);
    else
        *buffer = (struct _pthread_cleanup_buffer){.__routine = routine, .__arg = argument};
}

static void pop_cleanup_substitute(struct _pthread_cleanup_buffer *buffer, int execute)
{
    if (_pthread_cleanup_pop)
        _pthread_cleanup_pop(buffer, execute);
    else if (execute)
        buffer->__routine(buffer->__arg);
}

struct drt_thread_functions drt_pthread = {&never_single_threaded, push_cleanup_substitute,
                                           pop_cleanup_substitute};

void drt_update_thread_functions(void)
{
    if (!thread_exit_handler || drt_pthread.push_cleanup != push_cleanup_substitute ||
        !drt_find_symbol("_pthread_cleanup_push"))
        return;
    drt_pthread.pop_cleanup = drt_find_symbol("_pthread_cleanup_pop");
    drt_pthread.push_cleanup = drt_find_symbol("_pthread_cleanup_push");
    enable_exit_handler(drt_find_symbol("pthread_key_create"), drt_find_symbol("pthread_setspecific"));
}

#endif

void drt_init_thread_functions(void (*exit_handler)(void *value))
{
    thread_exit_handler = exit_handler;
    drt_pthread.is_single_threaded = &__libc_single_threaded ?: &never_single_threaded;
#ifndef DRT_STATIC
    drt_pthread.push_cleanup = _pthread_cleanup_push ?: push_cleanup_substitute;
    drt_pthread.pop_cleanup = _pthread_cleanup_pop ?: pop_cleanup_substitute;
#endif
    enable_exit_handler(pthread_key_create, pthread_setspecific);
}
