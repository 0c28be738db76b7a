/* Finds the flows (arrows in the Perfetto UI) that connect a rank's collective MPI-IO transfer to the POSIX
 * calls with which aggregator ranks transferred its bytes. */
#ifndef DARSHAN_UTIL_OUTPUT_PERFETTO_FLOWS_H
#define DARSHAN_UTIL_OUTPUT_PERFETTO_FLOWS_H

#include "darshan-log/base/hash-map.h"
#include "darshan-util/output/perfetto/event-source.h"

/* Each flow has two endpoints. Those of one event form a linked list. */
struct perfetto_flow_endpoint {
    uint64_t flow_id;
    size_t next; /* 1-based index into `endpoints`, or 0 */
    bool terminates_flow;
};

struct perfetto_flows {
    struct dlog_hash_map list_heads; /* by event key */
    struct perfetto_flow_endpoint *endpoints;
    size_t endpoint_count;
};

/* Initializes `flows`, which must be freed even on failure. Returns false if out of memory. */
bool perfetto_find_flows(struct perfetto_flows *flows, struct perfetto_event_source *source);
void perfetto_free_flows(struct perfetto_flows *flows);

/* Returns the 1-based index of the event's first endpoint, or 0 if it has none. */
size_t perfetto_find_first_endpoint(const struct perfetto_flows *flows, const struct dlog_event *event);

#endif
