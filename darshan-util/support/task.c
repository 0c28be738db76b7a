#include "darshan-util/support/task.h"

#include <errno.h>
#include <unistd.h>

/* The default stack size is `ulimit -s`, which would consume much of an address space limit (`ulimit -v`). */
enum { STACK_SIZE = 1 << 19 };

static void *run_worker(void *context)
{
    struct dlog_task *task = context;
    for (;;) {
        TEMP_FAILURE_RETRY(sem_wait(&task->start_semaphore));
        if (!task->function)
            return NULL;
        task->function(task->context);
        sem_post(&task->done_semaphore);
    }
}

static bool create_thread(struct dlog_task *task)
{
    pthread_attr_t attributes;
    sem_init(&task->start_semaphore, 0, 0);
    sem_init(&task->done_semaphore, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(&task->thread, &attributes, run_worker, task);
    pthread_attr_destroy(&attributes);
    return !error;
}

void dlog_task_start(struct dlog_task *task, void (*function)(void *context), void *context)
{
    task->function = function;
    task->context = context;
    task->running = task->has_thread = task->has_thread || create_thread(task);
    if (task->running)
        sem_post(&task->start_semaphore);
    else
        function(context);
}

void dlog_task_wait(struct dlog_task *task)
{
    if (task->running)
        TEMP_FAILURE_RETRY(sem_wait(&task->done_semaphore));
    task->running = false;
}

void dlog_task_free(struct dlog_task *task)
{
    if (!task->has_thread)
        return;
    dlog_task_wait(task);
    task->function = NULL;
    sem_post(&task->start_semaphore);
    pthread_join(task->thread, NULL);
    task->has_thread = false;
}
