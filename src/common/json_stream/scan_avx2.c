// The string scan for AVX2. This file is compiled with -mavx2.
#include "common/json_stream/scan.h"

#include <immintrin.h>
#include <stdint.h>

// One bit for each of 32 bytes, set where the byte ends the scan.
static inline uint32_t stops_at(const char *text)
{
    __m256i bytes = _mm256_loadu_si256((const __m256i *)text);
    // Flipping bit 1 puts the quote (0x22) right after the controls, and keeps those together.
    __m256i flipped = _mm256_xor_si256(bytes, _mm256_set1_epi8(0x02));
    __m256i low = _mm256_cmpeq_epi8(_mm256_min_epu8(flipped, _mm256_set1_epi8(0x20)), flipped);
    __m256i backslash = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(low, backslash));
}

const char *scan_avx2(const char *text)
{
    uint32_t first = stops_at(text);
    if (first)
        return text + __builtin_ctz(first);
    for (text += 32;; text += 64) {
        uint64_t stops = stops_at(text) | (uint64_t)stops_at(text + 32) << 32;
        if (stops)
            return text + __builtin_ctzll(stops);
    }
}
