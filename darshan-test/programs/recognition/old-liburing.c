/* A library with liburing's function names, whose ring is an opaque token. With CALLER defined, this file is
 * instead a plug-in that uses it. */
#include <stdio.h>

int io_uring_submit(void *ring);

#ifdef CALLER
void run_plugin(void)
{
    printf("%d\n", io_uring_submit((void *)8));
}
#else
int io_uring_submit(void *ring)
{
    return (int)(long)ring;
}

/* The static runtime requires the functions that every release has. */
#define DEFINE_ALIAS(name) int name(void *ring) __attribute__((alias("io_uring_submit")))
DEFINE_ALIAS(io_uring_submit_and_wait);
DEFINE_ALIAS(__io_uring_get_cqe);
DEFINE_ALIAS(io_uring_register_files);
DEFINE_ALIAS(io_uring_register_files_update);
#endif
