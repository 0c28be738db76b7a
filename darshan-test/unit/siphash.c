/* Checks SipHash-2-4 against the test vector in appendix A of its paper. */
#include "darshan-util/transform/siphash.h"

int main(void)
{
    const uint64_t key[2] = {0x0706050403020100U, 0x0F0E0D0C0B0A0908U};
    const char message[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
    return dlog_compute_siphash(key, message, sizeof message) != 0xA129CA6149BE45E5U;
}
