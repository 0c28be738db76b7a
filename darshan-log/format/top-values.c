#include "darshan-log/format/top-values.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/wrapping-add.h"

#include <string.h>

void dlog_candidates_add(struct dlog_candidates *candidates, int width, const dlog_word *value, int64_t count)
{
    size_t size = width * sizeof *value;
    if (count <= 0 || value[0].i == 0)
        return;
    for (size_t i = 0; i < candidates->used; i++) {
        int64_t *entry = candidates->entries[i];
        if (entry[1] == value[0].i && !memcmp(entry + 1, value, size)) {
            entry[0] = dlog_add_with_wraparound(entry[0], count);
            return;
        }
    }
    if (candidates->used < DLOG_ARRAY_LENGTH(candidates->entries)) {
        int64_t *entry = candidates->entries[candidates->used++];
        entry[0] = count;
        memcpy(entry + 1, value, size);
    }
}

void dlog_candidates_add_record(struct dlog_candidates *candidates, struct dlog_top_value_indices list,
                                const dlog_word *record)
{
    for (size_t i = 0; i < DLOG_TOP_VALUE_COUNT; i++)
        dlog_candidates_add(candidates, list.width, &record[list.values + i * list.width],
                            record[list.counts + i].i);
}

void dlog_candidates_select_top(struct dlog_candidates *candidates, struct dlog_top_value_indices list,
                                dlog_word *record)
{
    size_t size = list.width * sizeof *record;
    memset(&record[list.values], 0, DLOG_TOP_VALUE_COUNT * size);
    memset(&record[list.counts], 0, DLOG_TOP_VALUE_COUNT * sizeof *record);
    for (size_t position = 0; position < DLOG_TOP_VALUE_COUNT && position < candidates->used; position++) {
        int64_t *most_frequent = candidates->entries[0];
        for (size_t i = 1; i < candidates->used; i++) {
            int64_t *entry = candidates->entries[i];
            if (entry[0] > most_frequent[0] || (entry[0] == most_frequent[0] && entry[1] > most_frequent[1]))
                most_frequent = entry;
        }
        record[list.counts + position].i = most_frequent[0];
        memcpy(&record[list.values + position * list.width], most_frequent + 1, size);
        most_frequent[0] = 0;
    }
    candidates->used = 0;
}
