/* AddressSanitizer aborts a program if the first library is not its own, because that library could replace
 * its allocator. The runtime does not. A program can define either of these functions itself, so each of them
 * passes the check in a different way. */
#include "darshan-log/base/macros.h"
#include "darshan-runtime/interpose/attributes.h"

#include <link.h>
#include <stddef.h>

DLOG_GLIBC_ONLY extern struct r_debug _r_debug;

static struct link_map *renamed_object;
static char *original_name;

EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

/* The sanitizer calls this function just before the check, which looks only at the library's name. */
EXPORTED const char *__lsan_default_options(void);
const char *__lsan_default_options(void)
{
    for (struct link_map *object = _r_debug.r_map; object && !renamed_object; object = object->l_next) {
        if (object->l_ld == _DYNAMIC) {
            renamed_object = object;
            original_name = object->l_name;
            object->l_name = "libasan.so";
        }
    }
    return "";
}

__attribute__((constructor(101))) static void restore_name(void)
{
    if (renamed_object)
        renamed_object->l_name = original_name;
}
