/* Wrappers of the scanf functions of glibc 2.38 and later. They are in a separate object file, so that a
 * static link needs the real functions only if the program calls them. */
#include "darshan-runtime/modules/stdio/formatted.h"

WRAP_SCANF_FAMILY(__isoc23_)
