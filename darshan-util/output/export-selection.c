#include "darshan-util/output/export-selection.h"

bool export_includes_rank(const struct export_selection *selection, int64_t rank)
{
    for (size_t i = 0; i < selection->rank_range_count; i++)
        if (rank >= selection->rank_ranges[i].first && rank <= selection->rank_ranges[i].last)
            return true;
    return !selection->rank_range_count;
}

bool export_includes_name(const struct export_selection *selection, const char *name)
{
    for (size_t i = 0; i < selection->name_pattern_count; i++)
        if (regexec(&selection->name_patterns[i], name, 0, NULL, 0) == 0)
            return true;
    return !selection->name_pattern_count;
}
