#include "darshan-util/output/listing/log-diff.h"

#include "darshan-log/base/buffer.h"
#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/output/listing/record-diff.h"
#include "darshan-util/reader/layouts.h"
#include "darshan-util/reader/name-table.h"
#include "darshan-util/reader/region-access.h"

#include <inttypes.h>
#include <stdlib.h>

/* A record that may differ from its counterpart in the other log. */
struct candidate {
    size_t file_index;   /* the position of its id in the name tables, which is the output order */
    size_t offset, size; /* the location of the record's words in `record_data` */
    int64_t rank;
    enum dlog_region region;
};

struct diff_input {
    struct dlog_reader *log;
    struct dlog_buffer candidates, record_data;
    const struct candidate *next, *end; /* the sorted candidates that are not yet compared */
};

/* This function and the next return whether they found a difference. */
static bool print_number_diff(struct output_buffer *output, const char *label, int64_t old, int64_t new)
{
    if (old != new)
        output_buffer_printf(output, "- # %s: %" PRId64 "\n+ # %s: %" PRId64 "\n", label, old, label, new);
    return old != new;
}

static bool print_job_diff(struct output_buffer *output, const struct dlog_job_info *old,
                           const struct dlog_job_info *new)
{
    bool differs = strcmp(old->command, new->command) != 0;
    if (differs) {
        output_buffer_print_escaped(output, "- # exe:  ", old->command);
        output_buffer_print_escaped(output, "\n+ # exe:  ", new->command);
        output_buffer_printf(output, "\n");
    }
    int64_t old_start = old->start_ns / DLOG_NS_PER_SECOND, new_start = new->start_ns / DLOG_NS_PER_SECOND;
    int64_t old_end = old->end_ns / DLOG_NS_PER_SECOND, new_end = new->end_ns / DLOG_NS_PER_SECOND;
    differs |= print_number_diff(output, "uid", old->uid, new->uid);
    differs |= print_number_diff(output, "start_time", old_start, new_start);
    differs |= print_number_diff(output, "end_time", old_end, new_end);
    differs |= print_number_diff(output, "nprocs", old->nprocs, new->nprocs);
    differs |= print_number_diff(output, "run time", old_end - old_start + 1, new_end - new_start + 1);
    return differs;
}

static int compare_keys(const struct candidate *a, const struct candidate *b)
{
    return DLOG_COMPARE(a->file_index, b->file_index)
               ?: DLOG_COMPARE(a->region, b->region) ?: DLOG_COMPARE(a->rank, b->rank);
}

/* Records with equal keys keep their order in the log. */
static int compare_keys_stably(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return compare_keys(a, b) ?: DLOG_COMPARE(a->offset, b->offset);
}

/* The functions from here on return false if out of memory. */

static bool add_name_ids(struct dlog_hash_map *file_ids, struct dlog_reader *log)
{
    dlog_reader_prefetch(log, DLOG_POSIX);
    for (size_t i = 0, count = dlog_reader_count_names(log); i < count; i++)
        if (!dlog_hash_map_find_or_insert(file_ids, dlog_reader_get_name_at(log, i)->id))
            return false;
    return true;
}

static bool add_candidate(struct diff_input *input, struct dlog_hash_map *file_ids, enum dlog_region region,
                          const dlog_word *record)
{
    const void *file_id = dlog_hash_map_find_or_insert(file_ids, record[DLOG_ID].u);
    if (!file_id)
        return false;
    struct candidate candidate = {dlog_hash_map_get_index(file_ids, file_id), input->record_data.size,
                                  dlog_reader_record_size(input->log), record[DLOG_RANK].i, region};
    return dlog_buffer_append(&input->candidates, &candidate, sizeof candidate) &&
           dlog_buffer_append(&input->record_data, record, candidate.size);
}

/* Similar logs store their records in the same order, so reading both in step discards most equal pairs. */
static bool add_region_candidates(struct diff_input *old, struct diff_input *new,
                                  struct dlog_hash_map *file_ids, enum dlog_region region)
{
    dlog_reader_select(old->log, region);
    dlog_reader_select(new->log, region);
    for (;;) {
        const dlog_word *old_record = dlog_reader_next(old->log), *new_record = dlog_reader_next(new->log);
        size_t size = dlog_reader_record_size(old->log);
        if (!old_record && !new_record)
            return true;
        if (old_record && new_record && size == dlog_reader_record_size(new->log) &&
            !memcmp(old_record, new_record, size))
            continue;
        if ((old_record && !add_candidate(old, file_ids, region, old_record)) ||
            (new_record && !add_candidate(new, file_ids, region, new_record)))
            return false;
    }
}

static void sort_candidates(struct diff_input *input)
{
    size_t count = input->candidates.size / sizeof *input->next;
    if (!count)
        return;
    qsort(input->candidates.data, count, sizeof *input->next, compare_keys_stably);
    input->next = (const struct candidate *)input->candidates.data;
    input->end = input->next + count;
}

static bool collect_candidates(struct diff_input *old, struct diff_input *new, bool includes_trailer)
{
    struct dlog_hash_map file_ids = DLOG_HEAP_HASH_MAP(sizeof(uint64_t));
    bool ok = add_name_ids(&file_ids, old->log) && add_name_ids(&file_ids, new->log);
    for (int region = 0; ok && region < (includes_trailer ? DLOG_REGIONS : DLOG_SLOTS); region++)
        ok = dlog_is_dxt_region(region) || add_region_candidates(old, new, &file_ids, region);
    dlog_hash_map_free(&file_ids);
    sort_candidates(old);
    sort_candidates(new);
    return ok;
}

static struct diff_record take_next_record(struct diff_input *input)
{
    const struct candidate *candidate = input->next++;
    return (struct diff_record){input->log, (const dlog_word *)(input->record_data.data + candidate->offset),
                                candidate->size};
}

/* Merges the two sorted lists of candidates. The differences of each file form one paragraph. */
static bool print_record_diffs(struct output_buffer *output, struct diff_input *old, struct diff_input *new,
                               bool *logs_differ)
{
    const struct diff_record absent = {0};
    struct record_differ *differ = record_differ_create(output);
    bool ok = differ != NULL;
    size_t last_printed_file = SIZE_MAX;
    while (ok && !output->error && (old->next != old->end || new->next != new->end)) {
        int order = old->next == old->end   ? 1
                    : new->next == new->end ? -1
                                            : compare_keys(old->next, new->next);
        const struct candidate *candidate = order <= 0 ? old->next : new->next;
        enum record_diff_result result = record_differ_print(
            differ, candidate->region, order <= 0 ? take_next_record(old) : absent,
            order >= 0 ? take_next_record(new) : absent, candidate->file_index != last_printed_file);
        ok = result != RECORD_DIFF_OUT_OF_MEMORY;
        if (result == RECORDS_DIFFER) {
            last_printed_file = candidate->file_index;
            *logs_differ = true;
        }
    }
    record_differ_destroy(differ);
    return ok;
}

bool listing_print_log_diff(struct output_buffer *output, struct dlog_reader *old_log,
                            struct dlog_reader *new_log, bool includes_trailer, bool *logs_differ,
                            struct dlog_error *error)
{
    struct diff_input old = {.log = old_log}, new = {.log = new_log};
    bool ok = collect_candidates(&old, &new, includes_trailer);
    *logs_differ = ok && print_job_diff(output, dlog_reader_job(old_log), dlog_reader_job(new_log));
    ok = ok && print_record_diffs(output, &old, &new, logs_differ);
    dlog_buffer_free(&old.candidates);
    dlog_buffer_free(&old.record_data);
    dlog_buffer_free(&new.candidates);
    dlog_buffer_free(&new.record_data);
    return ok || dlog_set_out_of_memory(error, "the records that differ");
}
