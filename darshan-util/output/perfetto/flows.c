/* The nth collective read or write of a file on every rank belongs to the same collective operation. Within
 * one operation, a POSIX transfer is connected to each other rank's request whose bytes it overlaps. */
#include "darshan-util/output/perfetto/flows.h"

#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/events/file-view.h"
#include "darshan-util/support/array.h"

/* Limits for one rank's request, which bound the output size and the search time. */
enum { MAX_FLOWS_PER_REQUEST = 16, MAX_CANDIDATES_PER_REQUEST = 256 };

/* A rank's collective request, or a POSIX transfer inside one. */
struct transfer {
    uint64_t event_key, operation_key; /* hashes that identify the event and its collective operation */
    uint64_t file, parent;             /* POSIX transfers only */
    int64_t rank, offset, size;
    int64_t
        max_end; /* POSIX transfers only: the highest end offset in the operation up to this sorted element */
    double start;
    const struct file_view *view; /* requests only; NULL for the default view */
};

struct transfer_list {
    struct transfer *items;
    size_t count;
};

struct thread_state {
    uint64_t key;
    struct transfer_list pending_children; /* POSIX transfers whose MPI-IO parent has not been visited yet */
};

/* One file on one rank. */
struct open_file {
    uint64_t key;
    uint64_t collective_count[2]; /* by direction */
    struct file_view *view;
};

struct endpoint_list_head {
    uint64_t event_key;
    size_t first;
};

struct flow_finder {
    struct dlog_hash_map threads, open_files;
    struct transfer_list requests, posix_transfers;
    struct file_view *
        *views; /* owns every view, because requests outlive the one that a file currently has */
    size_t view_count;
};

#define HASH_WORDS(...) dlog_hash_bytes((uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__})

static uint64_t get_event_key(const struct dlog_event *event)
{
    return HASH_WORDS(perfetto_get_thread_key(event), event->layer, event->number);
}

static bool has_valid_range(const struct dlog_event *event)
{
    return !event->error && event->offset >= 0 && event->offset <= DLOG_MAX_TRACE_OFFSET && event->size > 0 &&
           event->size <= DLOG_MAX_TRACE_OFFSET;
}

static struct transfer make_transfer(const struct dlog_event *event)
{
    return (struct transfer){.event_key = get_event_key(event),
                             .file = event->file,
                             .parent = event->parent,
                             .rank = event->rank,
                             .offset = event->offset,
                             .size = event->size,
                             .start = event->start};
}

static bool append_transfer(struct transfer_list *list, struct transfer transfer)
{
    return DLOG_ARRAY_APPEND(list->items, list->count, transfer);
}

static bool record_collective(struct flow_finder *finder, const struct transfer_list *children,
                              const struct dlog_event *event, struct open_file *file)
{
    struct transfer request = make_transfer(event);
    request.operation_key =
        HASH_WORDS(event->file, event->operation, file->collective_count[event->operation]);
    request.view = file->view;
    file->collective_count[event->operation]++;
    bool ok = !has_valid_range(event) || append_transfer(&finder->requests, request);
    for (size_t i = 0; ok && i < children->count; i++) {
        struct transfer child = children->items[i];
        child.operation_key = request.operation_key;
        if (child.file == event->file && child.parent == event->number)
            ok = append_transfer(&finder->posix_transfers, child);
    }
    return ok;
}

static bool record_view(struct flow_finder *finder, const struct dlog_event *event, struct open_file *file)
{
    file->view = file_view_create(event);
    if (file->view && DLOG_ARRAY_APPEND(finder->views, finder->view_count, file->view))
        return true;
    file_view_free(file->view);
    return false;
}

static bool record_mpiio_event(struct flow_finder *finder, const struct transfer_list *children,
                               const struct dlog_event *event)
{
    struct open_file *file =
        dlog_hash_map_find_or_insert(&finder->open_files, HASH_WORDS(event->rank, event->file));
    if (!file)
        return false;
    if (event->operation == DLOG_OP_OPEN)
        file->view = NULL;
    if (event->operation == DLOG_OP_VIEW)
        return record_view(finder, event, file);
    if (event->operation == DLOG_OP_VIEW_BLOCK)
        return file_view_add_block(file->view, event);
    if (dlog_event_is_transfer(event) && event->flags & DLOG_COLLECTIVE)
        return record_collective(finder, children, event, file);
    return true;
}

/* A perfetto_event_visitor, which stops if out of memory. */
static bool record_event(void *context, const struct dlog_event *event)
{
    struct flow_finder *finder = context;
    bool has_mpiio_parent = event->parent && event->parent_layer == DLOG_AT_MPIIO;
    if (event->layer != DLOG_AT_MPIIO &&
        !(has_mpiio_parent && dlog_event_is_transfer(event) && has_valid_range(event)))
        return true;
    struct thread_state *thread =
        dlog_hash_map_find_or_insert(&finder->threads, perfetto_get_thread_key(event));
    if (!thread)
        return false;
    if (event->layer != DLOG_AT_MPIIO)
        return append_transfer(&thread->pending_children, make_transfer(event));
    bool ok = record_mpiio_event(finder, &thread->pending_children, event);
    thread->pending_children.count = 0;
    return ok;
}

static int compare_operation_and_offset(const void *left, const void *right)
{
    const struct transfer *a = left, *b = right;
    return DLOG_COMPARE(a->operation_key, b->operation_key)
               ?: DLOG_COMPARE(a->offset, b->offset) ?: DLOG_COMPARE(a->start, b->start);
}

static void sort_posix_transfers(struct transfer_list *transfers)
{
    if (transfers->count)
        qsort(transfers->items, transfers->count, sizeof *transfers->items, compare_operation_and_offset);
    for (size_t i = 0; i < transfers->count; i++) {
        struct transfer *transfer = &transfers->items[i];
        transfer->max_end = transfer->offset + transfer->size;
        if (i && transfer[-1].operation_key == transfer->operation_key)
            transfer->max_end = MAX(transfer->max_end, transfer[-1].max_end);
    }
}

/* Returns the index of the first POSIX transfer of the request's operation that ends after the request's
 * offset. */
static size_t find_first_candidate(const struct transfer_list *transfers, const struct transfer *request)
{
    size_t low = 0, high = transfers->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct transfer *transfer = &transfers->items[middle];
        if (transfer->operation_key < request->operation_key ||
            (transfer->operation_key == request->operation_key && transfer->max_end <= request->offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Tests whether the overlap of the two ranges contains any byte of the request's file view. */
static bool overlaps_request(const struct transfer *transfer, const struct transfer *request,
                             int64_t request_end)
{
    return file_view_get_position(request->view, MAX(transfer->offset, request->offset)) <
           file_view_get_position(request->view, MIN(transfer->offset + transfer->size, request_end));
}

/* The two endpoints of a flow are added consecutively, which determines their flow id. */
static bool add_endpoint(struct perfetto_flows *flows, const struct transfer *transfer, bool terminates_flow)
{
    struct endpoint_list_head *head = dlog_hash_map_find_or_insert(&flows->list_heads, transfer->event_key);
    if (!head)
        return false;
    struct perfetto_flow_endpoint endpoint = {flows->endpoint_count / 2 + 1, head->first, terminates_flow};
    head->first = flows->endpoint_count + 1;
    return DLOG_ARRAY_APPEND(flows->endpoints, flows->endpoint_count, endpoint);
}

static bool add_request_flows(struct perfetto_flows *flows, const struct transfer_list *transfers,
                              const struct transfer *request)
{
    int64_t request_end = file_view_get_end_offset(request->view, request->offset, request->size);
    size_t first = find_first_candidate(transfers, request);
    size_t end = MIN(transfers->count, first + MAX_CANDIDATES_PER_REQUEST);
    for (size_t i = first, flow_count = 0; i < end && flow_count < MAX_FLOWS_PER_REQUEST; i++) {
        const struct transfer *transfer = &transfers->items[i];
        if (transfer->operation_key != request->operation_key || transfer->offset >= request_end)
            break;
        if (transfer->rank == request->rank || !overlaps_request(transfer, request, request_end))
            continue;
        /* Perfetto requires a flow to terminate at its later event. That can be the request, because of clock
         * skew between hosts or the averaged times of a pattern trace. */
        if (!add_endpoint(flows, request, transfer->start < request->start) ||
            !add_endpoint(flows, transfer, transfer->start > request->start))
            return false;
        flow_count++;
    }
    return true;
}

static void free_flow_finder(struct flow_finder *finder)
{
    for (size_t i = 0; i < finder->view_count; i++)
        file_view_free(finder->views[i]);
    for (size_t i = 0; i < finder->threads.count; i++)
        free(((struct thread_state *)dlog_hash_map_get_row(&finder->threads, i))->pending_children.items);
    dlog_hash_map_free(&finder->threads);
    dlog_hash_map_free(&finder->open_files);
    free(finder->views);
    free(finder->requests.items);
    free(finder->posix_transfers.items);
}

bool perfetto_find_flows(struct perfetto_flows *flows, struct perfetto_event_source *source)
{
    *flows = (struct perfetto_flows){.list_heads = DLOG_HEAP_HASH_MAP(sizeof(struct endpoint_list_head))};
    if (!dlog_reader_region(source->log, DLOG_MPIIO)->stored_size)
        return true;
    struct flow_finder finder = {.threads = DLOG_HEAP_HASH_MAP(sizeof(struct thread_state)),
                                 .open_files = DLOG_HEAP_HASH_MAP(sizeof(struct open_file))};
    bool ok = perfetto_visit_events(source, record_event, &finder);
    sort_posix_transfers(&finder.posix_transfers);
    for (size_t i = 0; ok && i < finder.requests.count; i++)
        ok = add_request_flows(flows, &finder.posix_transfers, &finder.requests.items[i]);
    free_flow_finder(&finder);
    return ok;
}

void perfetto_free_flows(struct perfetto_flows *flows)
{
    dlog_hash_map_free(&flows->list_heads);
    free(flows->endpoints);
}

size_t perfetto_find_first_endpoint(const struct perfetto_flows *flows, const struct dlog_event *event)
{
    if (!flows->endpoint_count || !dlog_event_is_transfer(event))
        return 0;
    const struct endpoint_list_head *head = dlog_hash_map_find(&flows->list_heads, get_event_key(event));
    return head ? head->first : 0;
}
