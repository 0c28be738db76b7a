#include "darshan-runtime/modules/posix/async.h"
#include "darshan-runtime/store/descriptors.h"
#include "darshan-runtime/store/handle-map.h"

struct async_request {
    struct dlog_record *record; /* the pinned POSIX record of the request's file */
    struct drt_transfer transfer;
};

static struct drt_handle_map requests;

static void remove_request(struct drt_thread *thread, struct async_request *request, bool should_count)
{
    struct async_request copy = *request;
    drt_handle_map_remove(request);
    copy.transfer.span = drt_end_span(copy.transfer.span.start);
    if (should_count)
        drt_count_async_transfer(thread, copy.record, copy.transfer);
    drt_unpin_record(copy.record);
}

void drt_register_async_request(const void *key, int fd, struct drt_transfer transfer)
{
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return;
    /* If the control block is still registered, no wrapper observed the completion of its previous request.
     */
    struct async_request *request = drt_handle_map_find(&requests, (uintptr_t)key);
    if (request)
        remove_request(thread, request, true);
    struct drt_description *description = drt_get_description(thread, fd);
    if (description &&
        (request = drt_handle_map_add(&requests, thread->process, (uintptr_t)key, sizeof *request))) {
        transfer.span.start = drt_read_ticks();
        *request = (struct async_request){drt_add_pin(description->record), transfer};
    }
    drt_end_counting(thread);
}

static void end_request(const void *key, int64_t bytes, bool should_count)
{
    struct async_request *request = drt_handle_map_find(&requests, (uintptr_t)key);
    struct drt_thread *thread = request ? drt_begin_counting() : NULL;
    if (thread) {
        request->transfer.bytes = bytes;
        remove_request(thread, request, should_count);
        drt_end_counting(thread);
    }
}

void drt_cancel_async_request(const void *key)
{
    end_request(key, 0, false);
}

void drt_complete_async_request(const void *key, int64_t bytes)
{
    end_request(key, bytes, true);
}
