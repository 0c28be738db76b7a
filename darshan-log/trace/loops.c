/* Loops are detected online. The events so far form a list of nodes, each an event or a loop. If the last
 * nodes are the next iteration of the loop before them, they are merged into it. If they are three iterations
 * of one sequence, they become a new loop. Iterations must be equal except for file, offset and size, each of
 * which must grow by a constant stride. */
#include "darshan-log/trace/loops.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/base/wrapping-add.h"

enum {
    FIELD_COUNT = 3,
    MAX_BODY_NODES = 128,
    MAX_NODES = 8 * MAX_BODY_NODES,
    MAX_TERMS = 8 * DLOG_MAX_LOOP_TERMS,
    NO_NODE = -1
};

/* An event, or the header of a loop. The terms of a node are stored in prefix order. */
struct term {
    uint32_t kind;
    int32_t error;
    uint16_t term_count; /* this term and all terms nested in it */
    uint16_t depth;      /* event: the number of enclosing loops; loop: its nesting depth */
    uint16_t body_nodes; /* loop only: the number of nodes in its body */
    uint64_t count;      /* loop: the iteration count; event: the number of calls that it represents */
    uint64_t values[FIELD_COUNT]; /* file, offset and size in the first iteration */
    int64_t total_idle_time, total_duration, min_duration, max_duration;
    uint64_t strides[DLOG_MAX_LOOP_DEPTH][FIELD_COUNT];
};

struct dlog_loop_compressor {
    struct dlog_row_writer *writer;
    uint32_t thread;
    int node_count, last_loop;
    /* Set while the last loop contains only events and can still continue. New events are then only compared
     * with its body, which is much faster than the general search. */
    bool last_loop_is_open;
    int64_t last_end;
    int first_terms[MAX_NODES + 1]; /* the index of each node's first term */
    int previous_loops[MAX_NODES];
    /* The hash is linear in `values`, so the hashes of successive iterations are evenly spaced. */
    uint64_t hashes[MAX_NODES];
    struct term terms[MAX_TERMS], partial_iteration[MAX_BODY_NODES];
};

struct dlog_loop_compressor *dlog_loop_compressor_create(struct dlog_row_writer *writer)
{
    struct dlog_loop_compressor *loops = dlog_allocate_pages(sizeof *loops);
    if (loops) {
        loops->writer = writer;
        loops->last_loop = NO_NODE;
    }
    return loops;
}

void dlog_loop_compressor_free(struct dlog_loop_compressor *loops)
{
    munmap(loops, sizeof *loops);
}

static struct term *get_node(struct dlog_loop_compressor *loops, int node)
{
    return &loops->terms[loops->first_terms[node]];
}

static uint64_t mix_hash(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

static uint64_t hash_node(const struct term *node)
{
    uint64_t structure_hash = 0, value_hash = 0;
    for (const struct term *term = node; term < node + node->term_count; term++) {
        structure_hash = mix_hash(structure_hash, term->kind == DLOG_LOOP ? term->count : term->kind);
        for (int field = 0; term->kind != DLOG_LOOP && field < FIELD_COUNT; field++)
            value_hash = (value_hash + term->values[field]) * 0xD6E8FEB86659FD93U;
    }
    return structure_hash + value_hash;
}

static void truncate_nodes(struct dlog_loop_compressor *loops, int new_count)
{
    loops->node_count = new_count;
    while (loops->last_loop >= new_count)
        loops->last_loop = loops->previous_loops[loops->last_loop];
}

/* Appends the node whose terms the caller has already stored after the last node. */
static void add_node(struct dlog_loop_compressor *loops)
{
    int node = loops->node_count++;
    const struct term *term = get_node(loops, node);
    loops->first_terms[node + 1] = loops->first_terms[node] + term->term_count;
    loops->hashes[node] = hash_node(term);
    if (term->kind == DLOG_LOOP) {
        loops->previous_loops[node] = loops->last_loop;
        loops->last_loop = node;
    }
}

/* Returns whether `later` equals `first`, ignoring `values` and the strides of loops that so far enclose only
 * `first`. */
static inline bool has_same_structure(const struct term *first, const struct term *later)
{
    if (first->kind != later->kind || first->error != later->error)
        return false;
    if (first->kind == DLOG_LOOP)
        return first->count == later->count && first->term_count == later->term_count;
    return !later->depth || !memcmp(first->strides, later->strides, later->depth * sizeof *first->strides);
}

static inline bool matches_iteration(const struct term *body, uint64_t iteration, const struct term *later)
{
    bool matches = has_same_structure(body, later);
    for (int field = 0; matches && body->kind != DLOG_LOOP && field < FIELD_COUNT; field++)
        matches =
            body->values[field] + iteration * body->strides[body->depth - 1][field] == later->values[field];
    return matches;
}

static inline void accumulate_times(struct term *body, const struct term *iteration, int term_count)
{
    for (int i = 0; i < term_count; i++, body++, iteration++) {
        if (body->kind == DLOG_LOOP)
            continue;
        body->count += iteration->count;
        body->total_idle_time = dlog_add_with_wraparound(body->total_idle_time, iteration->total_idle_time);
        body->total_duration = dlog_add_with_wraparound(body->total_duration, iteration->total_duration);
        body->min_duration = MIN(iteration->min_duration, body->min_duration);
        body->max_duration = MAX(iteration->max_duration, body->max_duration);
    }
}

static bool extend_loop(struct dlog_loop_compressor *loops)
{
    for (int node = loops->last_loop; node != NO_NODE && loops->node_count - node <= MAX_BODY_NODES + 1;
         node = loops->previous_loops[node]) {
        struct term *loop = get_node(loops, node), *iteration = loop + loop->term_count;
        int term_count = loop->term_count - 1, matched_count = 0;
        if (loops->node_count - 1 - node != loop->body_nodes ||
            get_node(loops, loops->node_count) - iteration != term_count)
            continue;
        while (matched_count < term_count &&
               matches_iteration(loop + 1 + matched_count, loop->count, iteration + matched_count))
            matched_count++;
        if (matched_count < term_count)
            continue;
        accumulate_times(loop + 1, iteration, term_count);
        loop->count++;
        truncate_nodes(loops, node);
        add_node(loops);
        return true;
    }
    return false;
}

static bool try_make_loop(struct dlog_loop_compressor *loops, int body_nodes)
{
    int node = loops->node_count - 3 * body_nodes, depth = 0;
    struct term *first = get_node(loops, node), *second = get_node(loops, node + body_nodes),
                *third = get_node(loops, node + 2 * body_nodes);
    int term_count = (int)(second - first);
    if (term_count >= DLOG_MAX_LOOP_TERMS || third - second != term_count ||
        get_node(loops, loops->node_count) - third != term_count)
        return false;
    for (int i = 0; i < term_count; i++) {
        if (!has_same_structure(first + i, second + i) || !has_same_structure(first + i, third + i) ||
            first[i].depth == DLOG_MAX_LOOP_DEPTH)
            return false;
        for (int field = 0; field < FIELD_COUNT; field++)
            if (first[i].values[field] + third[i].values[field] != 2 * second[i].values[field])
                return false;
        depth = MAX(first[i].depth, depth);
    }
    for (int i = 0; i < term_count; i++) {
        if (first[i].kind == DLOG_LOOP)
            continue;
        for (int field = 0; field < FIELD_COUNT; field++)
            first[i].strides[first[i].depth][field] = second[i].values[field] - first[i].values[field];
        first[i].depth++;
    }
    accumulate_times(first, second, term_count);
    accumulate_times(first, third, term_count);
    memmove(first + 1, first, term_count * sizeof *first);
    *first = (struct term){DLOG_LOOP, .term_count = term_count + 1, .depth = depth + 1,
                           .body_nodes = body_nodes, .count = 3};
    truncate_nodes(loops, node);
    add_node(loops);
    return true;
}

static bool detect_loop(struct dlog_loop_compressor *loops)
{
    const uint64_t *last = &loops->hashes[loops->node_count - 1];
    int max_body_nodes = MIN(loops->node_count / 3, MAX_BODY_NODES);
    for (ptrdiff_t body_nodes = 1; body_nodes <= max_body_nodes; body_nodes++)
        if (*last + last[-2 * body_nodes] == 2 * last[-body_nodes] &&
            last[1 - body_nodes] + last[1 - 3 * body_nodes] == 2 * last[1 - 2 * body_nodes] &&
            try_make_loop(loops, (int)body_nodes))
            return true;
    return false;
}

static void compress_loops(struct dlog_loop_compressor *loops)
{
    while (extend_loop(loops) || detect_loop(loops))
        ;
}

static void write_opcode(const struct dlog_loop_compressor *loops, enum dlog_pattern_opcode opcode,
                         int64_t offset, int64_t size)
{
    dlog_write_row(loops->writer, loops->thread, &(struct dlog_row){0, offset, size, .kind = opcode});
}

/* Returns the mean in nanoseconds for an event in a loop. The time of an event outside any loop stays in
 * microseconds. */
static int64_t compute_mean_time(const struct term *event, int64_t sum)
{
    double ns = (double)sum * 1000 / (double)event->count;
    return !event->depth ? sum : ns > -9e18 && ns < 9e18 ? (int64_t)ns : 0;
}

static void write_event(const struct dlog_loop_compressor *loops, const struct term *event)
{
    for (int level = 0; level < event->depth; level++) {
        const uint64_t *stride = event->strides[level];
        if (stride[0] | stride[1] | stride[2])
            dlog_write_row(loops->writer, loops->thread,
                           &(struct dlog_row){stride[0], (int64_t)stride[1], (int64_t)stride[2],
                                              .kind = DLOG_STRIDE, .error = level});
    }
    if (event->depth)
        write_opcode(loops, DLOG_DURATION_RANGE, event->min_duration, event->max_duration);
    dlog_write_row(loops->writer, loops->thread,
                   &(struct dlog_row){event->values[0], (int64_t)event->values[1], (int64_t)event->values[2],
                                      .idle_time = compute_mean_time(event, event->total_idle_time),
                                      .duration = compute_mean_time(event, event->total_duration),
                                      event->kind, event->error});
}

/* Writes the first `count` nodes, and moves the remaining ones to the front. */
static void write_nodes(struct dlog_loop_compressor *loops, int count)
{
    const struct term *end = get_node(loops, count), *loop_ends[DLOG_MAX_LOOP_DEPTH];
    int depth = 0, remaining_count = loops->node_count - count;
    for (const struct term *term = loops->terms; term < end; term++) {
        if (term->kind == DLOG_LOOP) {
            write_opcode(loops, DLOG_LOOP, 0, (int64_t)term->count);
            loop_ends[depth++] = term + term->term_count;
        } else {
            write_event(loops, term);
        }
        for (; depth && loop_ends[depth - 1] == term + 1; depth--)
            write_opcode(loops, DLOG_LOOP_END, 0, 0);
    }
    memmove(loops->terms, end, (get_node(loops, loops->node_count) - end) * sizeof *end);
    truncate_nodes(loops, 0);
    while (remaining_count--)
        add_node(loops);
}

static void add_event(struct dlog_loop_compressor *loops, const struct term *event)
{
    memcpy(get_node(loops, loops->node_count), event, offsetof(struct term, strides));
    add_node(loops);
    compress_loops(loops);
}

/* Ends the open loop. The events of its incomplete last iteration are added again as ordinary nodes. */
static void close_loop(struct dlog_loop_compressor *loops)
{
    if (!loops->last_loop_is_open)
        return;
    int count = loops->node_count - 1 - loops->last_loop;
    memcpy(loops->partial_iteration, get_node(loops, loops->last_loop + 1),
           count * sizeof *loops->partial_iteration);
    loops->last_loop_is_open = false;
    truncate_nodes(loops, loops->last_loop);
    add_node(loops);
    compress_loops(loops);
    for (int i = 0; i < count; i++)
        add_event(loops, &loops->partial_iteration[i]);
}

static bool continue_loop(struct dlog_loop_compressor *loops, const struct term *event)
{
    struct term *loop = get_node(loops, loops->last_loop), *iteration = loop + loop->term_count;
    int matched_count = loops->node_count - 1 - loops->last_loop;
    if (!matches_iteration(loop + 1 + matched_count, loop->count, event))
        return false;
    if (matched_count + 1 < loop->body_nodes) {
        memcpy(iteration + matched_count, event, offsetof(struct term, strides));
        loops->first_terms[loops->node_count + 1] = loops->first_terms[loops->node_count] + 1;
        loops->node_count++;
        return true;
    }
    accumulate_times(loop + 1, iteration, matched_count);
    accumulate_times(loop + 1 + matched_count, event, 1);
    loop->count++;
    loops->node_count -= matched_count;
    return true;
}

void dlog_loop_compressor_add(struct dlog_loop_compressor *loops, const struct dlog_row *rows,
                              size_t row_count)
{
    for (const struct dlog_row *row = rows; row < rows + row_count; row++) {
        struct term event;
        event.kind = row->kind;
        event.error = row->error;
        event.count = event.term_count = 1;
        event.depth = event.body_nodes = 0;
        event.values[0] = row->file;
        event.values[1] = row->offset;
        event.values[2] = row->size;
        event.total_idle_time = dlog_add_with_wraparound(row->start, -(uint64_t)loops->last_end);
        event.total_duration = event.min_duration = event.max_duration =
            dlog_add_with_wraparound(row->end, -(uint64_t)row->start);
        loops->last_end = row->end;
        if (dlog_get_event_operation(row->kind) >= DLOG_LOOP ||
            (loops->last_loop_is_open && continue_loop(loops, &event)))
            continue;
        close_loop(loops);
        while (loops->node_count > MAX_NODES - MAX_BODY_NODES - 2 ||
               loops->first_terms[loops->node_count] > MAX_TERMS - MAX_BODY_NODES - 2)
            write_nodes(loops, loops->node_count / 2);
        add_event(loops, &event);
        const struct term *node = get_node(loops, loops->node_count - 1);
        loops->last_loop_is_open = node->kind == DLOG_LOOP && node->depth == 1;
    }
}

void dlog_loop_compressor_finish_thread(struct dlog_loop_compressor *loops)
{
    close_loop(loops);
    write_nodes(loops, loops->node_count);
    loops->last_end = 0;
    loops->thread++;
}
