/* A job with a fixed need for memory, stack, descriptors and file size. It allocates its memory after its
 * first I/O, when the runtime has taken its share.
 *
 * usage: limited-job serial|threaded */
#include "common.h"

#include <pthread.h>
#include <sys/mman.h>

enum { THREAD_COUNT = 3, FILE_COUNT = 40, HEAP_SIZE = 16 * MIB };

static pthread_barrier_t barrier;

/* All threads hold a descriptor at the same time, so the peak does not depend on the scheduling. */
static void *write_files(void *number)
{
    char name[32];
    for (int i = 0; i < FILE_COUNT; i++) {
        snprintf(name, sizeof name, "file-%ld-%d", (long)number, i);
        int fd = create_file(name);
        write_zeros(fd, 1000 + i);
        pthread_barrier_wait(&barrier);
        CHECK(!close(fd));
    }
    return NULL;
}

static void run_threads(int thread_count)
{
    pthread_t threads[THREAD_COUNT];
    pthread_attr_t attributes;
    CHECK(!pthread_barrier_init(&barrier, NULL, thread_count) && !pthread_attr_init(&attributes) &&
          !pthread_attr_setstacksize(&attributes, 128 * KIB));
    for (long i = 1; i < thread_count; i++)
        CHECK(!pthread_create(&threads[i], &attributes, write_files, (void *)i));
    write_files(NULL);
    for (int i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    run_threads(strcmp(argv[argc - 1], "threaded") ? 1 : THREAD_COUNT);
    CHECK(mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    FILE *summary = fopen("summary", "w");
    CHECK(summary && fprintf(summary, "%d files\n", FILE_COUNT) > 0);
    puts("done");
    return 0;
}
