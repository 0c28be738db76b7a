/* Wrappers of the calls that create a growing memory stream. Such streams are not counted, but the other
 * wrappers read their FILE to find that out, which Memcheck must not report. */
#include "darshan-log/base/debug-tools.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/process/process.h"

#include <stdio.h>

/* open_memstream leaves `_fileno` uninitialized. The fast path uses any value safely. */
static FILE *describe_to_valgrind(FILE *file)
{
    if (unlikely(drt_is_under_valgrind) && file)
        dlog_mark_memory_defined(&file->_fileno, sizeof file->_fileno);
    return file;
}

#define WRAP_MEMORY_STREAM(name, parameters, arguments) \
    WRAPPER(FILE *, name, parameters) \
    { \
        return describe_to_valgrind(REAL(name) arguments); \
    }

// clang-format off
WRAP_MEMORY_STREAM(open_memstream,  (char **text, size_t *size), (text, size))
WRAP_MEMORY_STREAM(open_wmemstream, (wchar_t **text, size_t *size), (text, size))
// clang-format on
