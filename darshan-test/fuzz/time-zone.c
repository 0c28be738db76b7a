/* libFuzzer target for the parsers of time zones. An input is a TZif file or a TZ string, followed by a time.
 */
#include "darshan-log/base/local-time.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t time;
    int64_t offset;
    if (size < sizeof time)
        return 0;
    size -= sizeof time;
    memcpy(&time, data + size, sizeof time);
    char *text = memcpy(calloc(size + 1, 1), data, size);
    if (dlog_find_zone_file_offset((struct dlog_bytes){text, size}, time, &offset))
        assert(llabs(offset) <= (int64_t)1 << 32);
    assert(llabs(dlog_find_zone_rule_offset(text, time)) <= INT32_MAX);
    free(text);
    return 0;
}
