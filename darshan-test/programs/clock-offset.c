/* A preloaded library that simulates unsynchronized hosts. For Open MPI rank r, it advances CLOCK_REALTIME by
 * 3 * r seconds and all other clocks by 1000 * r seconds. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += rank ? (clock == CLOCK_REALTIME ? 3 : 1000) * atol(rank) : 0;
    return result;
}
