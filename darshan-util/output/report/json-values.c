#include "darshan-util/output/report/json-values.h"
#include "darshan-log/base/utf8.h"

#include <stdlib.h>
#include <string.h>

json_t *encode_string(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    if (value)
        return value;
    size_t length = strlen(text), size = 4 * length + 2;
    char *escaped = malloc(size);
    if (escaped)
        value = json_stringn(escaped, dlog_copy_as_valid_utf8(escaped, size, text, length, ""));
    free(escaped);
    return value;
}

json_t *encode_integer_array(const int64_t *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = append_element(array, json_integer(values[i]));
    return array;
}

json_t *encode_operation_seconds(const double seconds[ANALYSIS_OPERATION_TYPES])
{
    return json_pack("{sf sf sf}", "read", seconds[DLOG_READ], "write", seconds[DLOG_WRITE], "meta",
                     seconds[ANALYSIS_META]);
}
