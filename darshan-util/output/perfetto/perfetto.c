#include "darshan-util/output/perfetto/perfetto.h"

#include "darshan-log/base/macros.h"
#include "darshan-util/events/file-view.h"
#include "darshan-util/output/perfetto/flows.h"
#include "darshan-util/output/perfetto/protobuf.h"
#include "darshan-util/support/array.h"
#include "darshan-util/support/escape.h"

#include <inttypes.h>

/* Field numbers and enum values of perfetto_trace.proto, grouped by message. */
// clang-format off
enum {
    TRACE_PACKET = 1,
    PACKET_TIMESTAMP = 8, PACKET_SEQUENCE_ID = 10, PACKET_TRACK_EVENT = 11, PACKET_INTERNED_DATA = 12,
        PACKET_SEQUENCE_FLAGS = 13, PACKET_TRACK_DESCRIPTOR = 60,
    SEQ_INCREMENTAL_STATE_CLEARED = 1, SEQ_NEEDS_INCREMENTAL_STATE = 2,
    EVENT_CATEGORY_IIDS = 3, EVENT_DEBUG_ANNOTATIONS = 4, EVENT_TYPE = 9, EVENT_NAME_IID = 10, EVENT_TRACK_UUID = 11,
        EVENT_FLOW_IDS = 47, EVENT_TERMINATING_FLOW_IDS = 48,
    TYPE_SLICE_BEGIN = 1, TYPE_SLICE_END = 2,
    ANNOTATION_NAME_IID = 1, ANNOTATION_INT_VALUE = 4, ANNOTATION_STRING_VALUE_IID = 17,
    INTERNED_CATEGORIES = 1, INTERNED_EVENT_NAMES = 2, INTERNED_ANNOTATION_NAMES = 3, INTERNED_STRING_VALUES = 29,
    INTERNED_ENTRY_IID = 1, INTERNED_ENTRY_STRING = 2,
    TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4, TRACK_PARENT_UUID = 5,
    PROCESS_DESCRIPTOR_PID = 1, PROCESS_DESCRIPTOR_NAME = 6,
    THREAD_DESCRIPTOR_PID = 1, THREAD_DESCRIPTOR_TID = 2, THREAD_DESCRIPTOR_NAME = 5,
};
// clang-format on

/* The interning ids (iids) of the annotation names. */
enum annotation { FILE_ANNOTATION = 1, OFFSET_ANNOTATION, SIZE_ANNOTATION, ERROR_ANNOTATION };

enum {
    MAX_TRACKS_PER_THREAD = 1024,
    /* These two keep a packet within the space that the output buffer reserves. */
    MAX_FLOWS_PER_EVENT = 16384,
    MAX_STRING_LENGTH = OUTPUT_BUFFER_RESERVE_SIZE / 8,
    /* An operation has one event name for each combination of these flags. */
    NAME_FLAGS = DLOG_COLLECTIVE | DLOG_NONBLOCKING,
    NAME_VARIANT_COUNT = NAME_FLAGS + 1,
};

/* A call whose outermost ancestor has not been visited yet. Its descendants directly precede it in the array.
 */
struct pending_call {
    struct dlog_event event;
    size_t descendant_count;
};

struct track {
    uint64_t uuid, last_timestamp;
};

struct thread {
    uint64_t key;
    struct pending_call *calls;
    size_t call_count, max_call_count;
    struct track *tracks; /* the thread's own track, then those for overlapping calls */
    size_t track_count;
};

struct process_entry {
    uint64_t rank, track_uuid;
};

struct file_entry {
    uint64_t record_id;
    uint64_t name_iid; /* 0 if the selection excludes the file */
};

struct trace_writer {
    struct output_buffer *output;
    struct dlog_reader *log;
    const struct export_selection *selection;
    struct perfetto_flows flows;
    struct dlog_hash_map threads, processes, files;
    uint64_t last_track_uuid;
    bool is_name_interned[DLOG_LAYERS][DLOG_OPERATION_COUNT][NAME_VARIANT_COUNT];
};

static char *encode_string_field(char *out, int field, const char *text)
{
    char *content = begin_message(out, field);
    return end_message(content, dlog_escape_text(content, text, strnlen(text, MAX_STRING_LENGTH)));
}

static inline char *begin_packet(struct trace_writer *writer)
{
    return begin_message(output_buffer_reserve(writer->output), TRACE_PACKET);
}

static inline void end_packet(struct trace_writer *writer, char *packet, char *out, int sequence_flags)
{
    out = encode_varint_field(out, PACKET_SEQUENCE_ID, 1);
    if (sequence_flags)
        out = encode_varint_field(out, PACKET_SEQUENCE_FLAGS, sequence_flags);
    output_buffer_commit(writer->output, end_message(packet, out));
}

static void intern_string(struct trace_writer *writer, int table_field, uint64_t iid, const char *text)
{
    char *packet = begin_packet(writer);
    char *data = begin_message(packet, PACKET_INTERNED_DATA), *entry = begin_message(data, table_field);
    char *out =
        encode_string_field(encode_varint_field(entry, INTERNED_ENTRY_IID, iid), INTERNED_ENTRY_STRING, text);
    end_packet(writer, packet, end_message(data, end_message(entry, out)), SEQ_NEEDS_INCREMENTAL_STATE);
}

static void write_initial_packets(struct trace_writer *writer)
{
    static const char *const annotation_names[] = {[FILE_ANNOTATION] = "file", "offset", "size", "error"};
    char *packet = begin_packet(writer);
    end_packet(writer, packet, packet, SEQ_INCREMENTAL_STATE_CLEARED);
    for (int annotation = FILE_ANNOTATION; annotation <= ERROR_ANNOTATION; annotation++)
        intern_string(writer, INTERNED_ANNOTATION_NAMES, annotation, annotation_names[annotation]);
    for (int layer = 0; layer < DLOG_LAYERS; layer++)
        intern_string(writer, INTERNED_CATEGORIES, layer + 1, dlog_layer_name(layer));
}

/* `kind` is TRACK_PROCESS, TRACK_THREAD or TRACK_PARENT_UUID. Returns the new track's uuid. Perfetto reserves
 * pid 0 for the idle task, so a pid is rank + 1. It treats a tid equal to the pid as the main thread, so tids
 * are above nprocs. */
static uint64_t write_track_descriptor(struct trace_writer *writer, int kind, int64_t rank,
                                       uint64_t parent_uuid, const char *name)
{
    uint64_t uuid = ++writer->last_track_uuid;
    char *packet = begin_packet(writer), *track = begin_message(packet, PACKET_TRACK_DESCRIPTOR);
    char *out = encode_varint_field(track, TRACK_UUID, uuid);
    if (kind == TRACK_PARENT_UUID) {
        out = encode_string_field(encode_varint_field(out, TRACK_PARENT_UUID, parent_uuid), TRACK_NAME, name);
    } else if (kind == TRACK_PROCESS) {
        char *process = begin_message(out, kind);
        out = encode_varint_field(process, PROCESS_DESCRIPTOR_PID, rank + 1);
        out = end_message(process, encode_string_field(out, PROCESS_DESCRIPTOR_NAME, name));
    } else {
        char *thread = begin_message(out, kind);
        out = encode_varint_field(thread, THREAD_DESCRIPTOR_PID, rank + 1);
        out = encode_varint_field(out, THREAD_DESCRIPTOR_TID, dlog_reader_job(writer->log)->nprocs + uuid);
        out = end_message(thread, encode_string_field(out, THREAD_DESCRIPTOR_NAME, name));
    }
    end_packet(writer, packet, end_message(track, out), 0);
    return uuid;
}

static bool add_track(struct trace_writer *writer, struct thread *thread, const struct dlog_event *event)
{
    char name[64];
    struct process_entry *process = dlog_hash_map_find_or_insert(&writer->processes, event->rank);
    if (!process)
        return false;
    if (!process->track_uuid) {
        sprintf(name, "rank %" PRId64, event->rank);
        process->track_uuid = write_track_descriptor(writer, TRACK_PROCESS, event->rank, 0, name);
    }
    sprintf(name, thread->track_count ? "thread %u, overlapping" : "thread %u", event->thread);
    int kind = thread->track_count ? TRACK_PARENT_UUID : TRACK_THREAD;
    struct track track = {.uuid =
                              write_track_descriptor(writer, kind, event->rank, process->track_uuid, name)};
    return DLOG_ARRAY_APPEND(thread->tracks, thread->track_count, track);
}

static bool is_asynchronous_posix(const struct dlog_event *event)
{
    return event->layer == DLOG_AT_POSIX && event->flags & DLOG_NONBLOCKING;
}

/* Returns the thread's first track that has no slice after `start`, or NULL if out of memory. */
static struct track *find_idle_track(struct trace_writer *writer, struct thread *thread,
                                     const struct dlog_event *event, uint64_t start)
{
    /* An asynchronous transfer does not occupy the thread, so it never goes on the thread's own track. */
    size_t index = is_asynchronous_posix(event);
    while (index < thread->track_count && index < MAX_TRACKS_PER_THREAD - 1 &&
           thread->tracks[index].last_timestamp > start)
        index++;
    while (thread->track_count <= index)
        if (!add_track(writer, thread, event))
            return NULL;
    return &thread->tracks[index];
}

/* Interns the file's name on first use. Returns NULL if out of memory. */
static const struct file_entry *intern_file_name(struct trace_writer *writer, uint64_t record_id)
{
    size_t old_count = writer->files.count;
    struct file_entry *file = dlog_hash_map_find_or_insert(&writer->files, record_id);
    if (writer->files.count > old_count) {
        const char *name = dlog_reader_name(writer->log, record_id) ?: "";
        if (export_includes_name(writer->selection, name)) {
            file->name_iid = writer->files.count;
            intern_string(writer, INTERNED_STRING_VALUES, file->name_iid, name);
        }
    }
    return file;
}

/* Interns a name such as "MPI-IO collective write" on first use. Returns its iid. */
static uint64_t intern_event_name(struct trace_writer *writer, const struct dlog_event *event)
{
    int flags = dlog_event_is_transfer(event) ? event->flags & NAME_FLAGS : 0;
    bool *is_interned = &writer->is_name_interned[event->layer][event->operation][flags];
    uint64_t iid = (event->operation * NAME_VARIANT_COUNT + flags) * DLOG_LAYERS + event->layer + 1;
    if (!*is_interned) {
        char name[64];
        sprintf(name, "%s %s%s%s", dlog_layer_name(event->layer),
                flags & DLOG_NONBLOCKING ? "nonblocking " : "", flags & DLOG_COLLECTIVE ? "collective " : "",
                dlog_operation_name(event->operation));
        intern_string(writer, INTERNED_EVENT_NAMES, iid, name);
        *is_interned = true;
    }
    return iid;
}

static inline char *encode_annotation(char *out, enum annotation name, int value_field, int64_t value)
{
    char *content = begin_message(out, EVENT_DEBUG_ANNOTATIONS);
    out = encode_varint_field(content, ANNOTATION_NAME_IID, name);
    return end_message(content, encode_varint_field(out, value_field, value));
}

static char *encode_annotations(char *out, const struct dlog_event *event, uint64_t file_name_iid)
{
    if (event->file)
        out = encode_annotation(out, FILE_ANNOTATION, ANNOTATION_STRING_VALUE_IID, file_name_iid);
    if (event->offset >= 0)
        out = encode_annotation(out, OFFSET_ANNOTATION, ANNOTATION_INT_VALUE, event->offset);
    if (event->size || dlog_event_is_transfer(event))
        out = encode_annotation(out, SIZE_ANNOTATION, ANNOTATION_INT_VALUE, event->size);
    if (event->error)
        out = encode_annotation(out, ERROR_ANNOTATION, ANNOTATION_INT_VALUE, event->error);
    return out;
}

static char *encode_flow_ids(char *out, const struct perfetto_flows *flows, const struct dlog_event *event)
{
    size_t next = perfetto_find_first_endpoint(flows, event);
    for (int count = 0; next && count < MAX_FLOWS_PER_EVENT; count++) {
        const struct perfetto_flow_endpoint *endpoint = &flows->endpoints[next - 1];
        out = encode_fixed64_field(
            out, endpoint->terminates_flow ? EVENT_TERMINATING_FLOW_IDS : EVENT_FLOW_IDS, endpoint->flow_id);
        next = endpoint->next;
    }
    return out;
}

static void write_slice_begin(struct trace_writer *writer, struct track *track, uint64_t timestamp,
                              const struct dlog_event *event, uint64_t file_name_iid)
{
    uint64_t name_iid = intern_event_name(writer, event);
    char *packet = begin_packet(writer);
    char *content =
        begin_message(encode_varint_field(packet, PACKET_TIMESTAMP, timestamp), PACKET_TRACK_EVENT);
    char *out = encode_varint_field(content, EVENT_TYPE, TYPE_SLICE_BEGIN);
    out = encode_varint_field(out, EVENT_TRACK_UUID, track->uuid);
    out = encode_varint_field(out, EVENT_CATEGORY_IIDS, event->layer + 1);
    out = encode_varint_field(out, EVENT_NAME_IID, name_iid);
    out = encode_flow_ids(encode_annotations(out, event, file_name_iid), &writer->flows, event);
    end_packet(writer, packet, end_message(content, out), SEQ_NEEDS_INCREMENTAL_STATE);
    track->last_timestamp = timestamp;
}

static void write_slice_end(struct trace_writer *writer, struct track *track, uint64_t timestamp)
{
    char *packet = begin_packet(writer);
    char *content =
        begin_message(encode_varint_field(packet, PACKET_TIMESTAMP, timestamp), PACKET_TRACK_EVENT);
    char *out = encode_varint_field(content, EVENT_TYPE, TYPE_SLICE_END);
    out = encode_varint_field(out, EVENT_TRACK_UUID, track->uuid);
    end_packet(writer, packet, end_message(content, out), 0);
    track->last_timestamp = timestamp;
}

/* Converts seconds to nanoseconds from `min` to `max`. A value that does not fit in 63 bits counts as 0. */
static uint64_t clamp_timestamp(double seconds, uint64_t min, uint64_t max)
{
    uint64_t timestamp = seconds > 0 && seconds < 9e9 ? seconds * 1e9 + 0.5 : 0;
    return timestamp < min ? min : MIN(timestamp, max);
}

static bool write_sibling_calls(struct trace_writer *writer, struct thread *thread, struct track *track,
                                size_t begin, size_t end, uint64_t max_timestamp);

/* Writes the call at `index` and its descendants, clipped to `max_timestamp`. If `track` is NULL, an idle one
 * is selected. A call on an excluded file is omitted, but its children are not. Returns false if out of
 * memory. */
static bool write_call(struct trace_writer *writer, struct thread *thread, struct track *track, size_t index,
                       uint64_t max_timestamp)
{
    const struct pending_call *call = &thread->calls[index];
    const struct dlog_event *event = &call->event;
    const struct file_entry *file = intern_file_name(writer, event->file);
    if (!file)
        return false;
    uint64_t file_name_iid = file->name_iid;
    if (file_name_iid) {
        track =
            track ?: find_idle_track(writer, thread, event, clamp_timestamp(event->start, 0, max_timestamp));
        if (!track)
            return false;
        write_slice_begin(writer, track, clamp_timestamp(event->start, track->last_timestamp, max_timestamp),
                          event, file_name_iid);
        max_timestamp = clamp_timestamp(event->end, track->last_timestamp, max_timestamp);
    }
    if (call->descendant_count &&
        !write_sibling_calls(writer, thread, track, index - call->descendant_count, index, max_timestamp))
        return false;
    if (file_name_iid)
        write_slice_end(writer, track, max_timestamp);
    return true;
}

/* Writes the subtrees in the index range from `begin` up to `end`. In post-order, their roots can be found
 * only from last to first, so they are collected on a stack. */
static bool write_sibling_calls(struct trace_writer *writer, struct thread *thread, struct track *track,
                                size_t begin, size_t end, uint64_t max_timestamp)
{
    size_t *roots = NULL, root_count = 0;
    bool ok = true;
    for (; ok && end > begin; end -= thread->calls[end - 1].descendant_count + 1)
        ok = DLOG_ARRAY_APPEND(roots, root_count, end - 1);
    while (ok && root_count)
        ok = write_call(writer, thread, track, roots[--root_count], max_timestamp);
    free(roots);
    return ok;
}

static bool is_child_of(const struct dlog_event *child, const struct dlog_event *parent)
{
    return child->parent == parent->number && child->parent_layer == parent->layer &&
           child->layer < parent->layer;
}

/* A perfetto_event_visitor, which stops if out of memory or after a write error. It buffers nested calls
 * until their outermost ancestor arrives, because a slice must begin before its children do. */
static bool add_event(void *context, const struct dlog_event *event)
{
    struct trace_writer *writer = context;
    if (event->operation == DLOG_OP_VIEW_BLOCK)
        return true;
    struct thread *thread = dlog_hash_map_find_or_insert(&writer->threads, perfetto_get_thread_key(event));
    if (!thread)
        return false;
    size_t index = thread->call_count, first_descendant = index;
    while (first_descendant && is_child_of(&thread->calls[first_descendant - 1].event, event))
        first_descendant -= thread->calls[first_descendant - 1].descendant_count + 1;
    if (index == thread->max_call_count) {
        if (!dlog_array_grow(&thread->calls, index, sizeof *thread->calls))
            return false;
        thread->max_call_count++;
    }
    thread->calls[index] = (struct pending_call){*event, index - first_descendant};
    if (event->parent && !is_asynchronous_posix(event)) {
        thread->call_count++;
        return true;
    }
    thread->call_count = first_descendant;
    return write_call(writer, thread, NULL, index, INT64_MAX) && !writer->output->error;
}

static bool write_events(struct trace_writer *writer, struct perfetto_event_source *source)
{
    write_initial_packets(writer);
    bool ok = perfetto_visit_events(source, add_event, writer);
    for (size_t i = 0; i < writer->threads.count; i++) {
        struct thread *thread = dlog_hash_map_get_row(&writer->threads, i);
        /* Calls are still pending if the process was killed inside their parent. */
        ok = ok && write_sibling_calls(writer, thread, NULL, 0, thread->call_count, INT64_MAX);
        free(thread->calls);
        free(thread->tracks);
    }
    return ok || writer->output->error;
}

bool perfetto_write_trace(struct output_buffer *output, struct dlog_reader *log,
                          const struct export_selection *selection, struct dlog_error *error)
{
    if (!dlog_reader_trace_kind(log))
        return dlog_set_error(error, "%s",
                              dlog_reader_error(log)
                                  ?: "the log has no trace; record one with darshan run --trace");
    struct perfetto_event_source source = {.log = log, .selection = selection};
    struct trace_writer writer = {.output = output,
                                  .log = log,
                                  .selection = selection,
                                  .threads = DLOG_HEAP_HASH_MAP(sizeof(struct thread)),
                                  .processes = DLOG_HEAP_HASH_MAP(sizeof(struct process_entry)),
                                  .files = DLOG_HEAP_HASH_MAP(sizeof(struct file_entry))};
    bool ok = perfetto_find_flows(&writer.flows, &source) && write_events(&writer, &source);
    dlog_hash_map_free(&writer.threads);
    dlog_hash_map_free(&writer.processes);
    dlog_hash_map_free(&writer.files);
    perfetto_free_flows(&writer.flows);
    perfetto_free_event_source(&source);
    return ok || dlog_set_out_of_memory(error, "the trace events");
}
