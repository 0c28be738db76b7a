#include "darshan-runtime/mpi/reduce/serial.h"
#include "darshan-log/build/from-state-file.h"
#include "darshan-log/build/job-from-state-file.h"
#include "darshan-log/build/regions.h"
#include "darshan-log/build/trace-encode.h"

#include <errno.h>

void drt_serial_scan_rank(struct drt_serial_reduction *reduction, struct dlog_state_file_view view)
{
    struct drt_shared_records *shared = &reduction->shared;
    struct dlog_job *job = &reduction->merged_job;
    bool is_first = !reduction->scanned_count++;
    if (is_first)
        dlog_state_file_describe_job(view, job);
    dlog_job_merge_process(job, view.header, dlog_state_file_get_end_ns(view));
    dlog_job_merge_termination(job, view.header);
    dlog_job_add_evicted_count(job, view.header->evicted_count);

    if (reduction->disable_shared_records || (!is_first && !shared->keys.size))
        return;
    struct dlog_buffer *keys = is_first ? &shared->keys : &shared->receive_buffer;
    keys->size = 0;
    dlog_state_file_list_shareable_records(view, keys);
    reduction->out_of_memory |= keys->failed;
    drt_sort_record_keys(keys);
    if (!is_first)
        drt_intersect_record_keys(&shared->keys, keys);
}

static void add_first_rank(struct drt_serial_reduction *reduction, struct dlog_state_file_view view, int rank)
{
    struct dlog_builder *builder = &reduction->first_builder;
    dlog_state_file_describe_job(view, &builder->job);
    dlog_job_merge(&builder->job, &reduction->merged_job);
    if (reduction->scanned_count < builder->job.nprocs)
        reduction->shared.keys.size = 0;
    drt_reserve_shared_records(rank, &reduction->shared, builder);
    builder->packing_enabled = true;
    dlog_builder_add_state_file(builder, view, rank);
    drt_convert_shared_records(rank, &reduction->shared, builder);
    for (int region = DLOG_NAMES; region < DLOG_REGIONS; region++)
        reduction->spool_writers[region] =
            drt_spool_begin(&reduction->spools[region], region, reduction->spool_directory);
}

static void add_later_rank(struct drt_serial_reduction *reduction, struct dlog_state_file_view view, int rank)
{
    struct dlog_builder *builder = &reduction->rank_builder;
    struct dlog_job *job = &reduction->first_builder.job;
    builder->job.start_ns = job->start_ns;
    builder->job.end_ns = job->end_ns;
    builder->job.nprocs = job->nprocs;
    drt_reserve_shared_records(rank, &reduction->shared, builder);
    dlog_builder_add_state_file(builder, view, rank);
    drt_move_shared_records(rank, &reduction->shared, builder, &reduction->first_builder);
    for (int region = DLOG_NAMES; region < DLOG_REGIONS; region++) {
        dlog_builder_encode_records(builder, region, drt_spool_append, &reduction->spool_writers[region]);
        dlog_encode_traces(builder, region, drt_spool_append, &reduction->spool_writers[region]);
    }
    job->partial |= builder->job.partial;
    dlog_job_add_count(job, DLOG_DROPPED_EVENTS_KEY, (int64_t)builder->traces.dropped_count);
    reduction->out_of_memory |= dlog_builder_has_failed(builder);
    dlog_builder_free(builder);
    *builder = (struct dlog_builder){0};
}

void drt_serial_add_rank(struct drt_serial_reduction *reduction, struct dlog_state_file_view view)
{
    (reduction->added_count++ ? add_later_rank : add_first_rank)(reduction, view,
                                                                 (int)view.header->identity.rank);
}

static void write_region(void *context, enum dlog_region region, struct dlog_writer *writer)
{
    struct drt_serial_reduction *reduction = context;
    const struct drt_spool *spool = &reduction->spools[region];
    dlog_sink *sink = spool->is_deflated              ? dlog_writer_put_compressed_chunk
                      : dlog_is_trailer_trace(region) ? dlog_writer_put_incompressible_chunk
                                                      : dlog_writer_put_chunk;
    bool is_read;
    if (region == DLOG_PATTERN) {
        struct dlog_rank_merger merger = {sink, writer};
        dlog_encode_traces(&reduction->first_builder, region, dlog_rank_merger_write, &merger);
        /* The merger would parse the spool as the continuation of a truncated pattern. */
        is_read = dlog_builder_has_failed(&reduction->first_builder) ||
                  drt_spool_read(spool, reduction->read_buffer, dlog_rank_merger_write, &merger);
        reduction->out_of_memory |= !dlog_rank_merger_finish(&merger);
    } else {
        dlog_builder_write_region(&reduction->first_builder, region, writer);
        is_read = drt_spool_read(spool, reduction->read_buffer, sink, writer);
    }
    if (!is_read && !writer->error)
        writer->error = EIO;
}

void drt_serial_write_log(struct drt_serial_reduction *reduction, struct dlog_writer *writer)
{
    for (int region = DLOG_NAMES; reduction->added_count && region < DLOG_REGIONS; region++)
        reduction->out_of_memory |= !drt_spool_end(&reduction->spool_writers[region]);
    if (!reduction->out_of_memory)
        dlog_write_regions(writer, &reduction->first_builder.job, write_region, reduction);
    if ((reduction->out_of_memory || dlog_builder_has_failed(&reduction->first_builder)) && !writer->error)
        writer->error = ENOMEM;
}

void drt_serial_free(struct drt_serial_reduction *reduction)
{
    for (int region = DLOG_NAMES; region < DLOG_REGIONS; region++) {
        dlog_deflater_free(&reduction->spool_writers[region].deflater);
        drt_spool_free(&reduction->spools[region]);
    }
    dlog_buffer_free(&reduction->shared.keys);
    dlog_buffer_free(&reduction->shared.receive_buffer);
    dlog_builder_free(&reduction->first_builder);
}
