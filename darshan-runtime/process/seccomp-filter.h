/* Decides whether a seccomp filter permits the runtime's system calls, and passes that decision on to the
 * programs that inherit the filter.
 *
 * A process cannot read the filters that it inherits. The decision is therefore attached to the filter: a
 * prefix answers one invalid mprotect call, which the kernel would reject anyway, with a special error
 * number. */
#ifndef DARSHAN_RUNTIME_PROCESS_SECCOMP_FILTER_H
#define DARSHAN_RUNTIME_PROCESS_SECCOMP_FILTER_H

#include <linux/filter.h>
#include <stdbool.h>

/* The last two values are the error numbers with which the prefix answers. */
enum drt_filter_decision { DRT_FILTER_NOT_EXAMINED, DRT_FILTER_PERMITS = 4001, DRT_FILTER_FORBIDS };

struct drt_prefixed_filter {
    struct sock_fprog program;
    struct sock_filter instructions[BPF_MAXINSNS];
};

/* Needs a large stack. A result that depends on a call's arguments counts as possible. */
enum drt_filter_decision drt_examine_filter(const struct sock_fprog *program);
/* Stores `program`, with the prefix for `decision`, in `filter`. Returns false if that would be too long. */
bool drt_attach_filter_decision(struct drt_prefixed_filter *filter, const struct sock_fprog *program,
                                enum drt_filter_decision decision);
/* Returns the decision of the calling thread's newest filter that has one. It changes errno. */
enum drt_filter_decision drt_query_filter_decision(void);

#endif
