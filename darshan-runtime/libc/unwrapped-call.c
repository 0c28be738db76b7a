/* In a static link, `darshan cc` defines __real_X as this function for each X that it does not wrap. Only the
 * wrapper of X refers to it, and nothing calls that wrapper. */
#include <errno.h>

long drt_reject_unwrapped_call(void);
long drt_reject_unwrapped_call(void)
{
    errno = ENOSYS;
    return -1;
}
