/* SipHash-2-4, the keyed hash of Aumasson and Bernstein. Using a cryptographic library for this one function
 * would add a dependency, and start-up time to every command. */
#ifndef DARSHAN_UTIL_TRANSFORM_SIPHASH_H
#define DARSHAN_UTIL_TRANSFORM_SIPHASH_H

#include <stdint.h>
#include <string.h>

static inline void siphash_add_rotate_xor(uint64_t *a, uint64_t *b, int b_rotation, int a_rotation)
{
    *a += *b;
    *b = (*b << b_rotation | *b >> (64 - b_rotation)) ^ *a;
    *a = *a << a_rotation | *a >> (-a_rotation & 63);
}

static inline void siphash_run_rounds(uint64_t state[4], int count)
{
    while (count--) {
        siphash_add_rotate_xor(&state[0], &state[1], 13, 32);
        siphash_add_rotate_xor(&state[2], &state[3], 16, 0);
        siphash_add_rotate_xor(&state[0], &state[3], 21, 0);
        siphash_add_rotate_xor(&state[2], &state[1], 17, 32);
    }
}

static inline uint64_t dlog_compute_siphash(const uint64_t key[2], const void *data, size_t size)
{
    uint64_t state[4] = {key[0] ^ 0x736F6D6570736575U, key[1] ^ 0x646F72616E646F6DU,
                         key[0] ^ 0x6C7967656E657261U, key[1] ^ 0x7465646279746573U};
    for (size_t offset = 0; offset <= size; offset += 8) {
        uint64_t word = size - offset < 8 ? (uint64_t)size << 56 : 0;
        memcpy(&word, (const char *)data + offset, size - offset < 8 ? size - offset : 8);
        state[3] ^= word;
        siphash_run_rounds(state, 2);
        state[0] ^= word;
    }
    state[2] ^= 0xFF;
    siphash_run_rounds(state, 4);
    return state[0] ^ state[1] ^ state[2] ^ state[3];
}

#endif
