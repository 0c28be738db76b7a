/* The runtime's warning on stderr. A process prints at most one. */
#ifndef DARSHAN_RUNTIME_PROCESS_WARNING_H
#define DARSHAN_RUNTIME_PROCESS_WARNING_H

/* Records which file is open as stderr. Warnings are printed only while descriptor 2 refers to that file. */
void drt_init_warnings(void);
/* Prints "darshan: warning: " and the formatted text, unless this function has been called before. */
__attribute__((format(printf, 1, 2))) void drt_print_warning(const char *format, ...);

#endif
