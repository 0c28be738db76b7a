/* A two-phase commit over the tree. A rank sends ARRIVED to its children. When its parent has arrived and its
 * children are ready, it sends READY to the parent. Until then it may time out, and send CANCEL to all its
 * neighbors, which forward it. After READY it leaves the decision to the parent, which is known to be running
 * this code, and so has a timeout of its own. Rank 0 decides COMMIT.
 *
 * Some transports print a warning for a message that is never received. A rank therefore sends nothing to a
 * neighbor that has canceled, and a canceling rank receives the messages that cross its own. */
#include "darshan-runtime/mpi/rendezvous.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/mpi/communicator.h"

enum message { NO_MESSAGE, ARRIVED, READY, COMMIT, CANCEL };

enum {
    NS_PER_MS = 1000000,
    /* The timeout grows with the job, as does the time to build the log without a reduction. */
    BASE_TIMEOUT_MS = 5000,
    TIMEOUT_MS_PER_RANK = 10,
    DRAIN_MS = 50,
    INITIAL_POLL_COUNT = 8, /* a probe may have to be repeated before it shows a message that has arrived */
};

struct neighbor {
    int rank;
    enum message last_message;
};

struct rendezvous {
    struct neighbor parent, children[DRT_TREE_MAX_CHILDREN];
    int child_count;
    bool has_parent, is_canceled;
};

static void receive_from_neighbor(struct rendezvous *rendezvous, struct neighbor *neighbor)
{
    for (uint8_t signal; drt_poll_signal(neighbor->rank, &signal);)
        neighbor->last_message = signal;
    rendezvous->is_canceled |= neighbor->last_message == CANCEL;
}

static void receive_messages(struct rendezvous *rendezvous)
{
    if (rendezvous->has_parent)
        receive_from_neighbor(rendezvous, &rendezvous->parent);
    for (int i = 0; i < rendezvous->child_count; i++)
        receive_from_neighbor(rendezvous, &rendezvous->children[i]);
}

static void send_to_neighbor(const struct neighbor *neighbor, enum message message)
{
    static const uint8_t signals[] = {NO_MESSAGE, ARRIVED, READY, COMMIT, CANCEL};
    if (neighbor->last_message != CANCEL)
        drt_send_signal(neighbor->rank, &signals[message]);
}

static void send_to_children(const struct rendezvous *rendezvous, enum message message)
{
    for (int i = 0; i < rendezvous->child_count; i++)
        send_to_neighbor(&rendezvous->children[i], message);
}

/* Tests whether the parent has sent `parent_message` or a later one, and all children are ready. */
static bool have_neighbors_reached(const struct rendezvous *rendezvous, enum message parent_message)
{
    for (int i = 0; i < rendezvous->child_count; i++)
        if (rendezvous->children[i].last_message != READY)
            return false;
    return !rendezvous->has_parent || rendezvous->parent.last_message >= parent_message;
}

/* Sleeps for a fraction of the time since `start_ns`, which keeps short waits short and long ones cheap.
 * Returns false instead if `timeout_ms` have passed. */
static bool sleep_before_next_poll(int64_t start_ns, int64_t timeout_ms)
{
    enum { MIN_SLEEP_NS = 20000, SLEEP_DIVISOR = 16 };
    int64_t elapsed_ns = dlog_read_clock_ns(CLOCK_MONOTONIC) - start_ns;
    int64_t sleep_ns = MIN(elapsed_ns / SLEEP_DIVISOR, NS_PER_MS);
    if (elapsed_ns > timeout_ms * NS_PER_MS)
        return false;
    if (sleep_ns >= MIN_SLEEP_NS)
        dlog_syscall(SYS_nanosleep, &(struct timespec){0, sleep_ns}, NULL);
    return true;
}

static bool wait_for_neighbors(struct rendezvous *rendezvous, enum message parent_message, int64_t timeout_ms)
{
    int64_t start_ns = dlog_read_clock_ns(CLOCK_MONOTONIC);
    bool has_timed_out = false;
    while (!rendezvous->is_canceled && !have_neighbors_reached(rendezvous, parent_message)) {
        if (has_timed_out)
            return false;
        has_timed_out = !sleep_before_next_poll(start_ns, timeout_ms);
        receive_messages(rendezvous);
    }
    return !rendezvous->is_canceled;
}

static void cancel_reduction(struct rendezvous *rendezvous)
{
    int64_t start_ns = dlog_read_clock_ns(CLOCK_MONOTONIC);
    send_to_children(rendezvous, CANCEL);
    if (rendezvous->has_parent)
        send_to_neighbor(&rendezvous->parent, CANCEL);
    while (sleep_before_next_poll(start_ns, DRAIN_MS))
        receive_messages(rendezvous);
}

static bool wait_for_commit(struct rendezvous *rendezvous, bool can_reduce, int64_t timeout_ms)
{
    if (rendezvous->is_canceled)
        return false;
    send_to_children(rendezvous, ARRIVED);
    if (!wait_for_neighbors(rendezvous, ARRIVED, timeout_ms) || !can_reduce)
        return false;
    if (rendezvous->has_parent)
        send_to_neighbor(&rendezvous->parent, READY);
    /* Each ancestor may use up its own timeout. This one expires only if an ancestor has been killed. */
    return wait_for_neighbors(rendezvous, COMMIT, timeout_ms * (DRT_TREE_MAX_CHILDREN + 1));
}

bool drt_agree_to_reduce(const struct drt_tree *tree, bool can_reduce)
{
    struct rendezvous rendezvous = {.parent.rank = drt_tree_get_parent(tree->rank),
                                    .has_parent = tree->rank != 0};
    for (int child = 0; (child = drt_tree_get_next_child(tree, child));)
        rendezvous.children[rendezvous.child_count++].rank = child;
    for (int i = 0; i < INITIAL_POLL_COUNT; i++)
        receive_messages(&rendezvous);
    bool is_committed =
        wait_for_commit(&rendezvous, can_reduce, BASE_TIMEOUT_MS + (int64_t)TIMEOUT_MS_PER_RANK * tree->size);
    if (is_committed)
        send_to_children(&rendezvous, COMMIT);
    else
        cancel_reduction(&rendezvous);
    return is_committed;
}
