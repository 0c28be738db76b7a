/* Helpers that build Jansson values, with failures that propagate. A failed allocation yields a null pointer.
 * Each function that adds a value consumes it and returns the container, or frees the container and returns
 * null if either is null. Only the finished document therefore needs a check. */
#ifndef DARSHAN_UTIL_OUTPUT_REPORT_JSON_VALUES_H
#define DARSHAN_UTIL_OUTPUT_REPORT_JSON_VALUES_H

#include "darshan-util/analysis/model/analysis.h"

#include <jansson.h>

/* Each byte that is not valid UTF-8 becomes \xHH. A null `text` becomes JSON null. */
json_t *encode_string(const char *text);

json_t *encode_integer_array(const int64_t *values, int count);

/* Returns an object with the keys "read", "write" and "meta". */
json_t *encode_operation_seconds(const double seconds[ANALYSIS_OPERATION_TYPES]);

static inline json_t *set_member(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static inline json_t *append_element(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static inline json_t *set_integer(json_t *object, const char *key, int64_t value)
{
    return set_member(object, key, json_integer(value));
}

static inline json_t *set_real(json_t *object, const char *key, double value)
{
    return set_member(object, key, json_real(value));
}

static inline json_t *set_string(json_t *object, const char *key, const char *text)
{
    return set_member(object, key, encode_string(text));
}

static inline json_t *set_read_write_members(json_t *object, json_t *read_value, json_t *write_value)
{
    return set_member(set_member(object, "read", read_value), "write", write_value);
}

static inline json_t *set_byte_counts(json_t *object, const int64_t bytes[2])
{
    return set_integer(set_integer(object, "bytes_read", bytes[DLOG_READ]), "bytes_written",
                       bytes[DLOG_WRITE]);
}

static inline json_t *set_transfer_counts(json_t *object, const int64_t transfers[2])
{
    return set_integer(set_integer(object, "reads", transfers[DLOG_READ]), "writes", transfers[DLOG_WRITE]);
}

#endif
