/* Hides an export of libdarshan.so that would capture calls that are not meant for libc: those of a namesake
 * (see exports.h), and weak references to a function that this release of glibc lacks. With musl, it hides
 * them all. */
#ifndef DARSHAN_RUNTIME_INTERPOSE_NAMESAKES_H
#define DARSHAN_RUNTIME_INTERPOSE_NAMESAKES_H

/* Examines the objects that drt_select_new_objects has selected. */
void drt_hide_conflicting_exports(void);

#endif
