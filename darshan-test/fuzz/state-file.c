/* libFuzzer target for the readers of state files: validation, copying, merging into a summary, and
 * conversion to a log with its traces. It is linked with --wrap for the functions below, so that an
 * allocation or a write fails at a point that depends on the input. With FAIL_EVERY_CALL set, it tries every
 * point. */
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/build/from-state-file.h"
#include "darshan-log/build/job-from-state-file.h"
#include "darshan-log/state-file/copy.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-log/state-file/summary.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRAP(type, name, parameters) \
    type real_##name parameters __asm__("__real_" #name); \
    type wrap_##name parameters __asm__("__wrap_" #name); \
    type wrap_##name parameters

/* The calls from `first_failure` to `last_failure` fail. */
static uint64_t call_count, first_failure, last_failure;

static bool should_fail(int error)
{
    call_count++;
    if (call_count < first_failure || call_count > last_failure)
        return false;
    errno = error;
    return true;
}

WRAP(void *, dlog_allocate_pages, (size_t size))
{
    return should_fail(ENOMEM) ? NULL : real_dlog_allocate_pages(size);
}

WRAP(void *, dlog_resize_pages, (void *pages, size_t old_size, size_t new_size))
{
    return should_fail(ENOMEM) ? NULL : real_dlog_resize_pages(pages, old_size, new_size);
}

/* A buffer seldom grows for an input of this size, so each use of one can fail too. */
WRAP(void *, dlog_buffer_extend, (struct dlog_buffer * buffer, size_t size))
{
    buffer->failed |= should_fail(ENOMEM);
    return real_dlog_buffer_extend(buffer, size);
}

WRAP(bool, dlog_buffer_append, (struct dlog_buffer * buffer, const void *data, size_t size))
{
    buffer->failed |= should_fail(ENOMEM);
    return real_dlog_buffer_append(buffer, data, size);
}

WRAP(bool, dlog_io_write_at,
     (struct dlog_io_worker * worker, int fd, const void *data, size_t size, uint64_t offset))
{
    return !should_fail(ENOSPC) && real_dlog_io_write_at(worker, fd, data, size, offset);
}

/* Several ranks with the same state exercise the merging of records and patterns. */
static void convert_to_log(struct dlog_state_file_view view)
{
    enum { RANK_COUNT = 3 };
    static struct dlog_builder builder;
    static struct dlog_writer writer;
    memset(&builder, 0, sizeof builder);
    dlog_state_file_has_records(view);
    dlog_state_file_describe_job(view, &builder.job);
    dlog_job_set_termination(&builder.job, view.header);
    builder.job.nprocs = RANK_COUNT;
    for (int rank = RANK_COUNT - 1; rank >= 0; rank--)
        dlog_builder_add_state_file(&builder, view, rank);
    dlog_builder_reduce_shared_records(&builder);
    dlog_writer_open(&writer, "fuzzed.darshan", 0600);
    dlog_builder_write_log(&builder, &writer);
    dlog_builder_free(&builder);
    int error = dlog_writer_publish(&writer, DLOG_IF_EXISTS_FAIL);
    assert((unlink("fuzzed.darshan") == 0) == !error);
    assert(!error || call_count >= first_failure);
}

static void merge_into_summary(struct dlog_state_file_view view)
{
    struct dlog_state_summary summary = {.max_size = 4096};
    dlog_state_summary_add(&summary, view);
    dlog_state_summary_add(&summary, view);
    if (dlog_state_summary_finish(&summary)) {
        struct dlog_state_file_view merged = {(const void *)summary.file.data, summary.file.size};
        assert(dlog_state_file_is_valid(merged));
        assert(dlog_count_merged_processes(merged.header) >= 2);
        convert_to_log(merged);
    }
    dlog_state_summary_free(&summary);
}

static void read_state_file(struct dlog_state_file_view view, uint64_t first, bool is_persistent)
{
    char path[PATH_MAX];
    call_count = 0;
    first_failure = first;
    last_failure = is_persistent ? UINT64_MAX : first;
    convert_to_log(view);
    merge_into_summary(view);
    bool is_copied = dlog_state_file_copy(view, ".", &(struct dlog_state_file_overrides){.log_path = "log"});
    assert(dlog_state_file_format_path(path, ".", view.header) && (unlink(path) == 0) == is_copied);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { FAILURE_POINT_RANGE = 1024 };
    struct dlog_state_file_view view = {memcpy(malloc(size + 1), data, size), size};
    char error[256];
    uint64_t hash = dlog_hash_bytes(data, size);
    if (!dlog_state_file_validate(view, error, sizeof error)) {
        assert(*error);
    } else if (!getenv("FAIL_EVERY_CALL")) {
        read_state_file(view, 1 + hash / 2 % FAILURE_POINT_RANGE, hash % 2);
    } else {
        read_state_file(view, UINT64_MAX, false);
        uint64_t point_count = call_count;
        for (uint64_t run = 0; run < 2 * point_count; run++)
            read_state_file(view, 1 + run / 2, run % 2);
        printf("%d\n", (int)(2 * point_count));
    }
    free((void *)view.header);
    return 0;
}
