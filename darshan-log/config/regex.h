/* POSIX extended regular expressions over bytes. libc's regexec takes a lock and calls malloc, which a
 * wrapper must not do: it can run in a signal handler, or inside the job's allocator. */
#ifndef DARSHAN_LOG_CONFIG_REGEX_H
#define DARSHAN_LOG_CONFIG_REGEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DLOG_MAX_REGEX_STATES = 1024 };

/* One state of the nondeterministic automaton. */
struct dlog_regex_state {
    uint8_t opcode;
    int16_t jump;      /* offset to the target state; relative, so that a sequence of states can be copied */
    uint8_t bytes[32]; /* a bit for each byte value that the state accepts */
};

/* `states` has a capacity of DLOG_MAX_REGEX_STATES. Returns the number of states used, or 0 with a static
 * message in `*error`. */
size_t dlog_regex_compile(struct dlog_regex_state *states, const char *pattern, const char **error);

/* Returns whether the pattern matches anywhere in `text`, in time linear in `length`. */
bool dlog_regex_matches(const struct dlog_regex_state *states, const char *text, size_t length);

#endif
