/* Looks up environment variables. */
#ifndef DARSHAN_LOG_CONFIG_ENVIRONMENT_H
#define DARSHAN_LOG_CONFIG_ENVIRONMENT_H

#include <stdint.h>

/* Like getenv, but unaffected by a program's own definition of that function. */
const char *dlog_getenv(const char *name);
/* Returns the value of a variable that holds a decimal integer from 0 to INT32_MAX - 1, or else -1. */
int64_t dlog_getenv_count(const char *name);

#endif
