#include "darshan-runtime/mpi/clock-sync.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"

enum { ROUND_TRIP_COUNT = 6 };

struct clock_sample {
    int64_t monotonic_ns, offset_ns;
};

/* Uses the shortest round trip, which has the smallest error bound. If the parent's timestamp falls within
 * that round trip, the two ranks are assumed to share one clock. */
static int64_t measure_offset_from_parent(struct drt_tree *tree)
{
    int parent = drt_tree_get_parent(tree->rank);
    int64_t min_round_trip_ns = INT64_MAX, offset_ns = 0;
    for (int i = 0; i < ROUND_TRIP_COUNT; i++) {
        struct clock_sample sample = {0};
        int64_t send_ns = dlog_read_clock_ns(CLOCK_MONOTONIC);
        drt_tree_send_to_parent(tree, "", 1);
        drt_tree_receive_value(tree, parent, &sample, sizeof sample);
        int64_t round_trip_ns = dlog_read_clock_ns(CLOCK_MONOTONIC) - send_ns,
                difference_ns = sample.monotonic_ns - send_ns;
        if (round_trip_ns < min_round_trip_ns)
            offset_ns = sample.offset_ns + (difference_ns >= 0 && difference_ns <= round_trip_ns
                                                ? 0
                                                : difference_ns - round_trip_ns / 2);
        min_round_trip_ns = MIN(round_trip_ns, min_round_trip_ns);
    }
    return offset_ns;
}

struct dlog_clock_offset drt_measure_clock_offset(struct drt_tree *tree, struct dlog_clock_offset initial)
{
    int64_t offset_ns = tree->rank ? measure_offset_from_parent(tree)
                        : initial.at_ns
                            ? initial.offset_ns
                            : dlog_read_clock_ns(CLOCK_REALTIME) - dlog_read_clock_ns(CLOCK_MONOTONIC);
    struct dlog_clock_offset result = {dlog_read_clock_ns(CLOCK_MONOTONIC), offset_ns};
    for (int child = 0; (child = drt_tree_get_next_child(tree, child));) {
        for (int i = 0; i < ROUND_TRIP_COUNT; i++) {
            char request;
            drt_tree_receive_value(tree, child, &request, 1);
            tree->io_failed |= !tree->send(
                tree, child, &(struct clock_sample){dlog_read_clock_ns(CLOCK_MONOTONIC), offset_ns},
                sizeof(struct clock_sample));
        }
    }
    return result;
}
