/* Asynchronous execution of a function on a worker thread, which is reused for each run of the task. */
#ifndef DARSHAN_UTIL_SUPPORT_TASK_H
#define DARSHAN_UTIL_SUPPORT_TASK_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

/* A task must be zero-initialized, and must not be moved in memory. It can be started again after
 * dlog_task_wait. */
struct dlog_task {
    void (*function)(void *context);
    void *context;
    bool has_thread, running;
    pthread_t thread;
    sem_t start_semaphore, done_semaphore;
};

/* Calls `function` synchronously if the thread cannot be created. */
void dlog_task_start(struct dlog_task *task, void (*function)(void *context), void *context);
/* Does nothing if the task is not running. */
void dlog_task_wait(struct dlog_task *task);
/* Waits for the task, and joins its thread. */
void dlog_task_free(struct dlog_task *task);

#endif
