/* Threads that do I/O at the same time, for race detectors.
 *
 * usage: shared-streams run_without_race|run_with_race
 * The second case increments a variable in two threads, with file creations before and after, but no lock.
 */
#include "common.h"

#include <pthread.h>
#include <sys/stat.h>
#include <ucontext.h>

enum { THREAD_COUNT = 3 };

static FILE *input, *output, *memory_stream;
static int shared_fd, racy_count;

static void create_named_file(char prefix, long number)
{
    char name[32];
    snprintf(name, sizeof name, "%c%ld", prefix, number);
    int fd = create_file(name);
    write_zeros(fd, 10);
    CHECK(!close(fd));
}

static void *do_io(void *number)
{
    char line[16];
    struct stat status;
    for (int i = 0; i < 20; i++) {
        FILE *file = fopen("in", "r");
        CHECK(file && fgets(line, sizeof line, file) && !fclose(file));
        CHECK(fgets(line, sizeof line, input) && fputs(line, output) >= 0 &&
              fprintf(output, "%d", i % 10) == 1);
        CHECK(fputc('a', memory_stream) == 'a' && putchar('a') == 'a' && !fflush(NULL));
        CHECK(pwrite(shared_fd, line, i % 10 + 1, 0) > 0 && !stat("in", &status));
        create_named_file('f', (long)number * 100 + i);
        sched_yield();
    }
    return NULL;
}

static void create_file_on_fiber(void)
{
    create_named_file('g', 0);
}

/* The fiber's stack is on the heap, where Valgrind does not know it. */
static void run_fiber(void)
{
    static ucontext_t caller, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = malloc(64 * KIB), .ss_size = 64 * KIB};
    fiber.uc_link = &caller;
    makecontext(&fiber, create_file_on_fiber, 0);
    swapcontext(&caller, &fiber);
    free(fiber.uc_stack.ss_sp);
}

static void run_without_race(void)
{
    pthread_t threads[THREAD_COUNT];
    char *text;
    size_t size;
    input = fopen(create_input_file("in", 100), "r");
    output = fopen("out", "w");
    memory_stream = open_memstream(&text, &size);
    shared_fd = create_file("shared");
    for (long i = 0; i < THREAD_COUNT; i++)
        CHECK(!pthread_create(&threads[i], NULL, do_io, (void *)i));
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    CHECK(!fclose(input) && !fclose(output) && !fclose(memory_stream));
    free(text);
    run_fiber();
}

/* Raw system calls on a pipe order the two increments in time without synchronizing them for a detector. The
 * runtime's lock is released after the first and taken before the second. */
static int turn_fds[2];

static void *increment_first(void *unused)
{
    racy_count++;
    CHECK(!mkdir("first", 0755));
    syscall(SYS_write, turn_fds[1], "", 1);
    return unused;
}

static void run_with_race(void)
{
    pthread_t thread;
    char byte;
    CHECK(!pipe(turn_fds) && !pthread_create(&thread, NULL, increment_first, NULL));
    syscall(SYS_read, turn_fds[0], &byte, 1);
    CHECK(!mkdir("second", 0755));
    racy_count++;
    CHECK(!pthread_join(thread, NULL) && racy_count == 2);
}

int main(int argc, char **argv)
{
    run_case((const struct test_case[]){CASE(run_without_race), CASE(run_with_race), {0}}, argv[argc - 1]);
    return 0;
}
