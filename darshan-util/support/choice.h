/* Look-up of a value in a list of choices such as "csv|jsonl". */
#ifndef DARSHAN_UTIL_SUPPORT_CHOICE_H
#define DARSHAN_UTIL_SUPPORT_CHOICE_H

#include <string.h>
#include <strings.h>

/* Returns the 0-based index of `value` in `choices`, ignoring case, or -1 if it is not listed. */
static inline int dlog_find_choice(const char *choices, const char *value)
{
    size_t value_length = strlen(value);
    for (int index = 0; *choices; index++) {
        size_t length = strcspn(choices, "|");
        if (length == value_length && !strncasecmp(choices, value, length))
            return index;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

#endif
