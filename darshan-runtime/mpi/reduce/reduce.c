#include "darshan-runtime/mpi/reduce/reduce.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/from-state-file.h"
#include "darshan-log/build/job-from-state-file.h"
#include "darshan-log/build/regions.h"
#include "darshan-runtime/mpi/reduce/gather.h"
#include "darshan-runtime/mpi/reduce/shared-records.h"

#include <errno.h>

/* Only the first JOB_MESSAGE_SIZE bytes are sent, which excludes the job's command line and mount table. */
struct job_message {
    int64_t init_ns;
    struct dlog_job job;
};

enum { JOB_MESSAGE_SIZE = offsetof(struct job_message, job) + DLOG_JOB_SUMMARY_SIZE };

static void merge_subtree_jobs(struct drt_tree *tree, struct job_message *message)
{
    for (int child = 0; (child = drt_tree_get_next_child(tree, child));) {
        struct job_message child_message = {0};
        drt_tree_receive_value(tree, child, &child_message, JOB_MESSAGE_SIZE);
        dlog_job_merge(&message->job, &child_message.job);
        message->init_ns = MAX(message->init_ns, child_message.init_ns);
    }
    drt_tree_send_to_parent(tree, message, JOB_MESSAGE_SIZE);
}

/* One pass up and down the tree gives every rank the merged job and the keys of the shared records. */
static void reduce_job_and_keys(struct drt_tree *tree, struct drt_reduction *reduction,
                                struct drt_shared_records *shared)
{
    const struct dlog_state_file *header = reduction->state_file.header;
    struct job_message message = {reduction->init_ns, {.partial = header->partial}};
    dlog_state_file_describe_job(reduction->state_file, &message.job);
    dlog_job_add_evicted_count(&message.job, header->evicted_count);
    if (!reduction->disable_shared_records)
        dlog_state_file_list_shareable_records(reduction->state_file, &shared->keys);
    message.job.nprocs = tree->size;
    merge_subtree_jobs(tree, &message);
    drt_intersect_shared_keys(tree, shared);
    drt_tree_broadcast_value(tree, &message, JOB_MESSAGE_SIZE);
    drt_tree_broadcast_buffer(tree, &shared->keys);
    dlog_job_merge(&reduction->builder.job, &message.job);
    reduction->init_ns = message.init_ns;
}

/* Returns the error of this rank's subtree, and sends it to the parent. ENOMEM takes precedence, because a
 * rank that is out of memory sends incomplete data, which other ranks report as EIO. */
static int reduce_errors(struct drt_tree *tree)
{
    int error = 0;
    for (int child = 0; (child = drt_tree_get_next_child(tree, child));) {
        int child_error = 0;
        drt_tree_receive_value(tree, child, &child_error, sizeof child_error);
        error = error == ENOMEM ? error : child_error ?: error;
    }
    error = tree->out_of_memory ? ENOMEM : error ?: tree->io_failed ? EIO : 0;
    drt_tree_send_to_parent(tree, &error, sizeof error);
    return error;
}

struct write_context {
    struct drt_tree *tree;
    struct drt_reduction *reduction;
    struct drt_gather *gather;
    int64_t step_start_ns;
};

/* Returns the duration of the current step, and starts timing the next one. */
static int64_t end_timed_step(struct write_context *context)
{
    int64_t start_ns = context->step_start_ns;
    context->step_start_ns = dlog_read_clock_ns(CLOCK_MONOTONIC);
    return context->step_start_ns - start_ns;
}

static void write_region(void *argument, enum dlog_region region, struct dlog_writer *writer)
{
    struct write_context *context = argument;
    struct drt_reduction *reduction = context->reduction;
    if (region == DLOG_NAMES) /* The job region has just been written. */
        reduction->job_write_ns = end_timed_step(context);
    if (!context->gather->totals.region_sizes[region])
        return;
    drt_gather_region(context->tree, context->gather, &reduction->builder, region, writer);
    reduction->region_write_ns[region] = end_timed_step(context);
}

static int write_log(struct drt_tree *tree, struct drt_reduction *reduction, struct drt_gather *gather)
{
    struct dlog_builder *builder = &reduction->builder;
    struct dlog_writer *writer = tree->rank ? NULL : &reduction->writer;
    struct write_context context = {tree, reduction, gather, dlog_read_clock_ns(CLOCK_MONOTONIC)};
    if (writer) {
        dlog_writer_open_private(writer, reduction->log_path);
        reduction->open_ns = end_timed_step(&context);
        builder->job.partial = gather->totals.partial_mask;
        /* The builder has already added rank 0's own dropped events to the job. */
        dlog_job_add_count(&builder->job, DLOG_DROPPED_EVENTS_KEY,
                           gather->totals.dropped_event_count - (int64_t)builder->traces.dropped_count);
    }
    dlog_write_regions(writer, &builder->job, write_region, &context);
    int subtree_error = reduce_errors(tree);
    if (!writer)
        return 0;
    writer->error = writer->error ?: subtree_error;
    int error = dlog_writer_publish(writer, DLOG_IF_EXISTS_ADD_NUMBER);
    reduction->publish_ns = end_timed_step(&context);
    return error;
}

int drt_reduce_to_log(struct drt_tree *tree, struct drt_reduction *reduction)
{
    struct dlog_builder *builder = &reduction->builder;
    struct drt_shared_records shared = {0};
    struct drt_gather gather = {0};
    reduce_job_and_keys(tree, reduction, &shared);
    drt_reserve_shared_records(tree->rank, &shared, builder);
    builder->packing_enabled = true;
    dlog_builder_add_state_file(builder, reduction->state_file, tree->rank);
    drt_merge_shared_records(tree, &shared, builder);
    drt_gather_prepare(tree, &gather, builder, reduction->spool_directory);
    int error = write_log(tree, reduction, &gather);
    drt_gather_free(&gather);
    dlog_builder_free(builder);
    drt_tree_broadcast_value(tree, &error, sizeof error);
    return error;
}
