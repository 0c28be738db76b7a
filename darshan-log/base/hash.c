#include "darshan-log/base/hash.h"

uint64_t dlog_hash_bytes(const void *data, size_t length)
{
    return dlog_hash_bytes_inline(data, length);
}
