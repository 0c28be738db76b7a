/* Bob Jenkins' public-domain lookup8 hash with level 0, which the log format prescribes for record ids. */
#ifndef DARSHAN_LOG_BASE_HASH_H
#define DARSHAN_LOG_BASE_HASH_H

#include <stdint.h>
#include <string.h>

/* Returns the hash of `length` bytes. The hash of a name is its record id. */
uint64_t dlog_hash_bytes(const void *data, size_t length);

struct dlog_hash_state {
    uint64_t a, b, c;
};

static inline void dlog_hash_mix_round(struct dlog_hash_state *state, int shift_a, int shift_b, int shift_c)
{
    state->a = (state->a - state->b - state->c) ^ (state->c >> shift_a);
    state->b = (state->b - state->c - state->a) ^ (state->a << shift_b);
    state->c = (state->c - state->a - state->b) ^ (state->b >> shift_c);
}

static inline void dlog_hash_mix_block(struct dlog_hash_state *state, uint64_t a, uint64_t b, uint64_t c)
{
    state->a += a;
    state->b += b;
    state->c += c;
    dlog_hash_mix_round(state, 43, 9, 8);
    dlog_hash_mix_round(state, 38, 23, 5);
    dlog_hash_mix_round(state, 35, 49, 11);
    dlog_hash_mix_round(state, 12, 18, 22);
}

/* Returns the 8 bytes at `offset`, with zeros for those at or beyond `length`. Copying the tail of `data` to
 * a padded buffer and loading that would cause a store-forwarding stall. */
static inline uint64_t dlog_hash_load_word(const unsigned char *data, size_t length, size_t offset)
{
    uint64_t word = 0;
    if (offset >= length)
        return 0;
    if (length < sizeof word) {
        while (length--)
            word = word << 8 | data[length];
        return word;
    }
    size_t excess = offset + sizeof word > length ? offset + sizeof word - length : 0;
    memcpy(&word, data + offset - excess, sizeof word);
    return word >> 8 * excess;
}

/* The inline form of dlog_hash_bytes, for the runtime's open wrappers. */
static inline uint64_t dlog_hash_bytes_inline(const void *data, size_t length)
{
    struct dlog_hash_state state = {0, 0, 0x9E3779B97F4A7C13U};
    uint64_t block[3];
    size_t offset = 0;
    for (; length - offset >= sizeof block; offset += sizeof block) {
        memcpy(block, (const char *)data + offset, sizeof block);
        dlog_hash_mix_block(&state, block[0], block[1], block[2]);
    }
    dlog_hash_mix_block(&state, dlog_hash_load_word(data, length, offset),
                        dlog_hash_load_word(data, length, offset + 8),
                        length + (dlog_hash_load_word(data, length, offset + 16) << 8));
    return state.c;
}

#endif
