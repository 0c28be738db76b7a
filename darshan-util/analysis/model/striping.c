#include "darshan-util/analysis/model/striping.h"
#include "darshan-util/reader/layouts.h"

/* A composite layout is represented by the component with the highest stripe count. */
void add_lustre_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words)
{
    (void)region;
    struct analysis_file *file = object_map_find(&context->files, words[DLOG_ID].u);
    const struct dlog_lustre_component *components = dlog_get_lustre_components(words);
    for (int64_t i = 0; file && i < ((const struct dlog_lustre_record *)words)->components; i++)
        if (components[i].stripe_count > file->stripe_count) {
            file->stripe_count = min_int64(components[i].stripe_count, INT32_MAX);
            file->stripe_size = clamp_count(components[i].stripe_size);
        }
}
