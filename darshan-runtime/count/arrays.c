#include "darshan-runtime/count/arrays.h"

#include <string.h>

struct dlog_record *drt_pin_array_record(struct drt_thread *thread, enum dlog_region region,
                                         struct drt_name file, const char *array)
{
    if (!file.length || file.length >= DLOG_NAME_MAX)
        return NULL;
    size_t length = strnlen(array, DLOG_NAME_MAX - file.length - 1);
    char *name = memmove(thread->name_buffer, file.text, file.length);
    name[file.length] = ':';
    memcpy(name + file.length + 1, array, length);
    return drt_pin_record(thread, region, (struct drt_name){name, file.length + 1 + length});
}
