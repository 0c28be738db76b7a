#include "darshan-log/build/trace-set.h"

#include <sys/mman.h>

struct dlog_bytes dlog_get_trace_part(const struct dlog_trace_set *traces,
                                      const struct dlog_trace_source *source, enum dlog_trace_part part)
{
    const char *start = (traces->data.data ?: "") + source->data_offset;
    return part == DLOG_TRACE_STORED_PART ? (struct dlog_bytes){start, source->stored_size}
           : part == DLOG_TRACE_SPILL_PART
               ? source->spill
               : (struct dlog_bytes){start + source->stored_size, source->tail_size};
}

void dlog_release_spill_pages(const struct dlog_trace_source *source, struct dlog_bytes remaining,
                              const char **released_end)
{
    if (!source->mapped_size || remaining.data + remaining.size != source->spill.data + source->spill.size)
        return;
    for (*released_end = *released_end ?: source->spill.data;
         remaining.data - *released_end > DLOG_SPILL_MAPPING_UNIT; *released_end += DLOG_SPILL_MAPPING_UNIT)
        madvise((void *)*released_end, DLOG_SPILL_MAPPING_UNIT, MADV_DONTNEED);
}

void dlog_reject_traced_file(struct dlog_trace_set *traces, uint64_t id, int64_t rank)
{
    const uint64_t key[] = {id, rank};
    traces->rejected_files.row_size = sizeof key;
    traces->data.failed |= !dlog_hash_map_find_or_insert_wide(&traces->rejected_files, key, 2);
}

bool dlog_is_traced_file_rejected(const struct dlog_trace_set *traces, uint64_t id, int64_t rank)
{
    return dlog_hash_map_find_wide(&traces->rejected_files, (uint64_t[]){id, rank}, 2) != NULL;
}

bool dlog_trace_set_has_failed(const struct dlog_trace_set *traces)
{
    return traces->sources.failed || traces->data.failed || traces->loaded[0].failed ||
           traces->loaded[1].failed;
}

void dlog_trace_set_free(struct dlog_trace_set *traces)
{
    const struct dlog_trace_source *source = (const void *)traces->sources.data;
    for (size_t remaining_count = traces->sources.size / sizeof *source; remaining_count--; source++)
        if (source->mapped_size)
            munmap((void *)source->spill.data, source->mapped_size);
    dlog_buffer_free(&traces->sources);
    dlog_buffer_free(&traces->data);
    dlog_buffer_free(&traces->loaded[0]);
    dlog_buffer_free(&traces->loaded[1]);
    dlog_hash_map_free(&traces->rejected_files);
    traces->regions = traces->dropped_count = 0;
}
