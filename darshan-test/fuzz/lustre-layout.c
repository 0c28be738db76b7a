/* The Lustre layout decoder must reject its input, or return a record whose size and stripe count are
 * consistent with its components. */
#include "darshan-runtime/modules/lustre/lov-decoder.h"

#include <assert.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { RECORD_CAPACITY = 512 };
    struct dlog_lustre_record *record = malloc(RECORD_CAPACITY);
    size_t record_size = drt_lustre_decode_layout(data, size, record, RECORD_CAPACITY);
    if (record_size) {
        const struct dlog_lustre_component *components = (const void *)(record + 1);
        int64_t stripe_count = 0;
        for (int64_t i = 0; i < record->components; i++)
            stripe_count += components[i].stripe_count;
        assert(record_size == dlog_lustre_size(record));
        assert(stripe_count == record->stripes);
    }
    free(record);
    return 0;
}
