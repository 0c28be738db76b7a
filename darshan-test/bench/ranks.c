/* usage: ranks RANKS shared|each|uneven counters|dxt|exact|pattern LOG
 *
 * Runs the runtime's reduction and log writer with simulated ranks, and prints the costs as JSON.
 *
 * The ranks run one after another, children first, and their messages are stored in memory. A rank therefore
 * runs before its parent has broadcast anything. All ranks receive the same broadcasts, so a first pass
 * records those of rank 0, and the second pass replays them. Finally, the CPU time between each rank's
 * messages is scheduled on a model of a network, to estimate the duration of the shutdown. */
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/format/trace-regions.h"
#include "darshan-runtime/mpi/reduce/reduce.h"
#include "darshan-test/bench/ranks-job.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* The network model. A message larger than EAGER_LIMIT bytes blocks its sender until it has been received. */
enum { LATENCY_NS = 5000, BYTES_PER_NS = 1, EAGER_LIMIT = 4096 };

/* One send or receive of a rank. */
struct step {
    int peer;
    bool is_send;
    size_t size;
    void *data;
    int64_t cpu_ns;                  /* CPU time since the rank's previous step */
    int64_t posted_ns, completed_ns; /* times in the network model; 0 until scheduled */
};

struct rank {
    struct step *steps;
    size_t step_count;
    size_t parent_cursor; /* the index of the first step whose message the parent has not yet received */
    /* In the network model: the index of this rank's next step, and its read index in its parent's steps. */
    size_t next_step, broadcast_cursor;
    int64_t clock_ns, cpu_ns, page_count;
};

static struct rank *ranks, first_pass_root;
static size_t replay_cursor; /* the running rank's index in the steps of `first_pass_root` */
static struct resource_usage {
    int64_t cpu_ns, page_faults;
} usage_at_resume;

static struct resource_usage read_resource_usage(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (struct resource_usage){dlog_read_clock_ns(CLOCK_THREAD_CPUTIME_ID), usage.ru_minflt};
}

static void *check_allocation(void *memory)
{
    if (!memory)
        err(1, "cannot allocate the state of the simulated ranks");
    return memory;
}

/* Appends a step to `rank`, and adds the CPU time and page faults since `usage_at_resume` to its totals. */
static struct step *add_step(struct rank *rank, int peer, bool is_send, size_t size)
{
    struct resource_usage usage = read_resource_usage();
    if (!(rank->step_count & (rank->step_count - 1)))
        rank->steps =
            check_allocation(reallocarray(rank->steps, 2 * rank->step_count + 1, sizeof *rank->steps));
    rank->steps[rank->step_count] =
        (struct step){peer, is_send, size, .cpu_ns = usage.cpu_ns - usage_at_resume.cpu_ns};
    rank->cpu_ns += usage.cpu_ns - usage_at_resume.cpu_ns;
    rank->page_count += usage.page_faults - usage_at_resume.page_faults;
    return &rank->steps[rank->step_count++];
}

/* Advances `*cursor` to the sender's next message to `destination`. Returns that message, or null. */
static struct step *find_message(const struct rank *sender, int destination, size_t *cursor)
{
    while (*cursor < sender->step_count &&
           !(sender->steps[*cursor].is_send && sender->steps[*cursor].peer == destination))
        ++*cursor;
    return *cursor < sender->step_count ? &sender->steps[*cursor] : NULL;
}

static bool send_message(struct drt_tree *tree, int destination, const void *data, size_t size)
{
    struct step *step = add_step(&ranks[tree->rank], destination, true, size);
    if (destination < tree->rank || !tree->rank)
        step->data = memcpy(check_allocation(malloc(size + 1)), data, size);
    usage_at_resume = read_resource_usage();
    return true;
}

static ssize_t receive_message(struct drt_tree *tree, int source, void *data)
{
    bool is_from_parent = source < tree->rank;
    size_t *cursor = is_from_parent ? &replay_cursor : &ranks[source].parent_cursor;
    struct step *message = find_message(is_from_parent ? &first_pass_root : &ranks[source],
                                        is_from_parent ? 1 : tree->rank, cursor);
    if (!message && first_pass_root.step_count && !is_from_parent)
        errx(3, "deadlock: rank %d waits for a message that rank %d never sends", tree->rank, source);
    if (!message)
        return -1;
    ++*cursor;
    add_step(&ranks[tree->rank], source, false, message->size);
    usage_at_resume = read_resource_usage();
    memcpy(data, message->data, message->size);
    if (!is_from_parent) {
        free(message->data);
        message->data = NULL;
    }
    return (ssize_t)message->size;
}

static int run_rank(const struct job *job, int rank, const char *log_path)
{
    struct {
        struct drt_tree tree;
        struct drt_reduction reduction;
    } *state = check_allocation(dlog_allocate_pages(sizeof *state));
    struct dlog_state_file_view state_file = generate_state_file(job, rank);
    replay_cursor = 0;
    usage_at_resume = read_resource_usage();
    state->tree.rank = rank;
    state->tree.size = job->rank_count;
    state->tree.send = send_message;
    state->tree.receive = receive_message;
    state->reduction.state_file = state_file;
    state->reduction.log_path = log_path;
    state->reduction.spool_directory = P_tmpdir;
    if (!rank)
        dlog_job_append_mount(&state->reduction.builder.job, "lustre", "/scratch");
    int error = drt_reduce_to_log(&state->tree, &state->reduction);
    add_step(&ranks[rank], rank, true, 0); /* This step only records the CPU time after the last message. */
    munmap(state, sizeof *state);
    return error;
}

/* Runs the ranks in descending order. Returns rank 0's errno value, or 0 on success. */
static int run_all_ranks(const struct job *job, const char *log_path)
{
    int error = 0;
    for (int rank = job->rank_count - 1; rank >= 0; rank--)
        error = run_rank(job, rank, log_path);
    return error;
}

/* Schedules a rank's steps in the network model until the rank blocks. Returns whether it made progress. */
static bool advance_rank(int rank_number)
{
    struct rank *rank = &ranks[rank_number];
    bool made_progress = false;
    for (; rank->next_step < rank->step_count; rank->next_step++, made_progress = true) {
        struct step *step = &rank->steps[rank->next_step];
        made_progress |= !step->posted_ns;
        step->posted_ns = rank->clock_ns + step->cpu_ns;
        if (step->is_send && step->size > EAGER_LIMIT && !step->completed_ns)
            break;
        if (step->is_send) {
            rank->clock_ns = step->size > EAGER_LIMIT ? step->completed_ns : step->posted_ns;
            continue;
        }
        size_t *cursor =
            step->peer < rank_number ? &rank->broadcast_cursor : &ranks[step->peer].parent_cursor;
        struct step *message = find_message(&ranks[step->peer], rank_number, cursor);
        if (!message->posted_ns)
            break;
        ++*cursor;
        int64_t start_ns = MAX(message->posted_ns, step->posted_ns);
        rank->clock_ns = message->completed_ns = start_ns + LATENCY_NS + (int64_t)step->size / BYTES_PER_NS;
    }
    return made_progress;
}

static int64_t estimate_shutdown_ns(int rank_count)
{
    int64_t end_ns = 0;
    for (int i = 0; i < rank_count; i++)
        ranks[i].parent_cursor = 0;
    int *worklist = check_allocation(malloc(rank_count * sizeof *worklist)), worklist_length = 0;
    bool *is_in_worklist = check_allocation(malloc(rank_count));
    for (; worklist_length < rank_count; worklist_length++)
        is_in_worklist[worklist[worklist_length] = worklist_length] = true;
    while (worklist_length) {
        int rank_number = worklist[--worklist_length];
        struct rank *rank = &ranks[rank_number];
        size_t first_step = rank->next_step;
        is_in_worklist[rank_number] = false;
        if (!advance_rank(rank_number))
            continue;
        for (size_t i = first_step; i <= rank->next_step && i < rank->step_count; i++)
            if (!is_in_worklist[rank->steps[i].peer])
                is_in_worklist[worklist[worklist_length++] = rank->steps[i].peer] = true;
        end_ns = MAX(rank->clock_ns, end_ns);
    }
    for (int i = 0; i < rank_count; i++)
        if (ranks[i].next_step < ranks[i].step_count)
            errx(1, "deadlock in the network model: rank %d is blocked at step %zu of %zu", i,
                 ranks[i].next_step, ranks[i].step_count);
    free(worklist);
    free(is_in_worklist);
    return end_ns;
}

static int compare_int64(const void *a, const void *b)
{
    return DLOG_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

enum metric { MEMORY_BYTES, CPU_NS, SHORT_MESSAGES, FULL_MESSAGES, METRIC_COUNT };

static int64_t get_metric(const struct rank *rank, enum metric metric)
{
    int64_t full_message_count = 0;
    for (size_t i = 0; i < rank->step_count; i++)
        full_message_count += rank->steps[i].size == DRT_TREE_CHUNK_SIZE;
    const int64_t values[METRIC_COUNT] = {rank->page_count * getpagesize(), rank->cpu_ns,
                                          (int64_t)rank->step_count - 1 - full_message_count,
                                          full_message_count};
    return values[metric];
}

static void print_metrics(int rank_count, const char *log_path)
{
    static const char *const names[METRIC_COUNT] = {"memory_bytes", "work_ns", "messages", "full_messages"};
    int64_t *values = check_allocation(malloc(rank_count * sizeof *values));
    struct stat status;
    if (stat(log_path, &status) != 0)
        err(1, "cannot stat %s", log_path);
    printf("{\"log_bytes\": %ld, \"shutdown_ns\": %ld", status.st_size, estimate_shutdown_ns(rank_count));
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        int64_t sum = 0;
        for (int i = 0; i < rank_count; i++)
            sum += values[i] = get_metric(&ranks[i], metric);
        qsort(values, rank_count, sizeof *values, compare_int64);
        printf(", \"%s\": {\"rank_0\": %ld, \"median\": %ld, \"max\": %ld, \"sum\": %ld}", names[metric],
               get_metric(ranks, metric), values[rank_count / 2], values[rank_count - 1], sum);
    }
    printf("}\n");
    free(values);
}

#define USAGE "usage: ranks RANKS shared|each|uneven counters|dxt|exact|pattern LOG (RANKS is at least 2)"

static int parse_choice(const char *argument, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (!strcmp(argument, choices[i]))
            return i;
    errx(2, "invalid argument '%s'; " USAGE, argument);
}

int main(int argc, char **argv)
{
    const uint64_t trace_masks[] = {0, dlog_get_trace_bit(DLOG_DXT_POSIX), dlog_get_trace_bit(DLOG_EXACT),
                                    dlog_get_trace_bit(DLOG_PATTERN)};
    if (argc != 5 || atoi(argv[1]) < 2)
        errx(2, USAGE);
    struct job job = {
        atoi(argv[1]), parse_choice(argv[2], (const char *[]){"shared", "each", "uneven", NULL}),
        trace_masks[parse_choice(argv[3], (const char *[]){"counters", "dxt", "exact", "pattern", NULL})]};
    const char *log_path = argv[4];
    ranks = check_allocation(calloc(job.rank_count, sizeof *ranks));
    run_all_ranks(&job, log_path); /* This pass writes no log, because no rank receives a broadcast. */
    first_pass_root = *ranks;
    for (int i = 0; i < job.rank_count; i++)
        ranks[i] = (struct rank){i ? ranks[i].steps : NULL};
    int error = run_all_ranks(&job, log_path);
    if (error)
        errx(1, "cannot write %s: %s", log_path, strerror(error));
    print_metrics(job.rank_count, log_path);
    return 0;
}
