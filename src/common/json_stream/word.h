// Eight bytes of text handled as one integer, the first byte lowest.
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

static inline uint64_t word_load(const char *text)
{
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    return le64toh(word);
}

static inline uint64_t word_repeat(uint8_t byte)
{
    return UINT64_C(0x0101010101010101) * byte;
}

// The index of the first byte that is not zero. There must be one.
static inline unsigned word_first_flagged(uint64_t flags)
{
    return (unsigned)__builtin_ctzll(flags) / 8;
}

// Reads up to eight leading decimal digits with no loop, and returns how many there were.
ALWAYS_INLINE unsigned word_digits(uint64_t word, uint64_t *value)
{
    uint64_t digits = word ^ word_repeat('0');
    uint64_t others = ((digits + word_repeat(0x80 - 10)) | digits) & word_repeat(0x80);
    unsigned count = others ? word_first_flagged(others) : 8;
    digits = count ? digits << (8 - count) * 8 : 0;
    // Neighbours merge into pairs, then fours, then all eight.
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *value = (digits * 10000 + (digits >> 32)) & UINT32_MAX;
    return count;
}
