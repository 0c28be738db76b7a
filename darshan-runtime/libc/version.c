#include "darshan-runtime/libc/version.h"
#include "darshan-log/base/macros.h"

#include <string.h>

DLOG_GLIBC_ONLY const char *gnu_get_libc_version(void);

bool drt_is_libc_supported(void)
{
    const char *(*get_version)(void) = gnu_get_libc_version;
    return get_version && strverscmp(get_version(), "2.28") >= 0;
}
