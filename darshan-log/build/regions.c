#include "darshan-log/build/regions.h"

void dlog_write_regions(struct dlog_writer *writer, const struct dlog_job *job,
                        dlog_region_callback *write_region, void *context)
{
    if (writer)
        dlog_writer_put_job(writer, job);
    for (int region = DLOG_NAMES; region < DLOG_REGIONS; region++) {
        if (writer)
            dlog_writer_begin_region(writer, region);
        write_region(context, region, writer);
    }
}
