/* usage: random-calls SEED
 * Makes random POSIX calls from threads and forked children. Each worker uses its own files and prints each
 * call, from which the test computes the expected counters. All workers also append to one shared file. */
#include "common.h"

#include <pthread.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum { STEP_COUNT = 400, FILES_PER_WORKER = 3, SLOT_COUNT = 5, WORKER_COUNT = 3 };
static int shared_fd;
static unsigned seed;

static void *run_worker(void *argument);

static void run_child_worker(long worker_id, int use_fork)
{
    pthread_t thread;
    pid_t child = use_fork ? fork() : -1;
    if (child == 0) {
        run_worker((void *)worker_id);
        _exit(0);
    }
    int status = 0;
    CHECK(use_fork
              ? waitpid(child, &status, 0) == child && !status
              : !pthread_create(&thread, NULL, run_worker, (void *)worker_id) && !pthread_join(thread, NULL));
}

static void make_random_transfer(const char *name, int fd, unsigned *random_state)
{
    _Alignas(8) char data[3000] = {0};
    int is_write = rand_r(random_state) % 2, call_variant = rand_r(random_state) % 3,
        buffer_offset = rand_r(random_state) % 2;
    size_t size = rand_r(random_state) % 4 ? (size_t)(rand_r(random_state) % 12 * 200)
                                           : (size_t)(rand_r(random_state) % 8);
    long offset = rand_r(random_state) % 16 * 512L;
    struct iovec vector = {data + buffer_offset, size};
    ssize_t bytes = call_variant == 0
                        ? (is_write ? write(fd, vector.iov_base, size) : read(fd, vector.iov_base, size))
                    : call_variant == 1 ? (is_write ? writev(fd, &vector, 1) : readv(fd, &vector, 1))
                                        : (is_write ? pwrite(fd, vector.iov_base, size, offset)
                                                    : pread(fd, vector.iov_base, size, offset));
    char description[64];
    CHECK(bytes >= 0);
    snprintf(description, sizeof description, "%s %ld %d", is_write ? "write" : "read",
             call_variant == 2 ? offset : syscall(SYS_lseek, fd, 0, SEEK_CUR) - bytes, buffer_offset);
    print_expected_counter(name, description, bytes);
}

static void *run_worker(void *argument)
{
    long worker_id = (long)argument;
    unsigned random_state = seed * 1000 + worker_id;
    struct {
        int fd;
        char name[32];
    } slots[SLOT_COUNT] = {0};
    struct stat status;
    for (int step = 0, child_count = 0; step < STEP_COUNT; step++) {
        __typeof__(*slots) *slot = &slots[rand_r(&random_state) % SLOT_COUNT],
                           *other_slot = &slots[rand_r(&random_state) % SLOT_COUNT];
        int choice = rand_r(&random_state) % 100;
        if (!slot->fd && other_slot->fd && choice < 40) {
            *slot = *other_slot;
            slot->fd = dup(other_slot->fd);
            print_expected_counter(slot->name, "dup", 0);
        } else if (!slot->fd) {
            snprintf(slot->name, sizeof slot->name, "w%ld-%d", worker_id,
                     rand_r(&random_state) % FILES_PER_WORKER);
            slot->fd = create_file(slot->name);
            print_expected_counter(slot->name, "open", 0);
        } else if (choice < 8) {
            CHECK(!close(slot->fd));
            slot->fd = 0;
        } else if (choice < 18) {
            print_expected_counter(slot->name, "seek",
                                   lseek(slot->fd, rand_r(&random_state) % 8 * 700L, SEEK_SET));
        } else if (choice < 22) {
            print_expected_counter(slot->name, "stat",
                                   choice % 2 ? stat(slot->name, &status) : fstat(slot->fd, &status));
        } else if (choice < 30) {
            write_zeros(shared_fd, choice);
        } else if (choice == 30 && worker_id < 100 && child_count < 2) {
            run_child_worker(worker_id * 10 + ++child_count, rand_r(&random_state) % 2);
        } else {
            make_random_transfer(slot->name, slot->fd, &random_state);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[WORKER_COUNT];
    CHECK(argc == 2);
    seed = atoi(argv[1]);
    shared_fd = open("shared", O_CREAT | O_WRONLY | O_APPEND, 0644);
    for (long i = 0; i < WORKER_COUNT; i++)
        CHECK(!pthread_create(&threads[i], NULL, run_worker, (void *)(i + 1)));
    for (int i = 0; i < WORKER_COUNT; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
