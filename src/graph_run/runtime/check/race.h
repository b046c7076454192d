// The log of a launch's memory accesses, in which races are found. The result depends only on the
// graph and the accesses, not on their timing.
#pragma once

#include <stdbool.h>

#include "common/base/vec.h"

enum {
    BITMAP_PAGE = 4096,
    BITMAP_WORDS = BITMAP_PAGE / 64,
};

// Bytes that one instruction of one step accessed: all of [low, high), or with `bits` only those
// whose bit is set. The bitmap covers the whole page that contains `low`.
struct access_range {
    uintptr_t low, high;
    uint64_t *bits; // owned; from malloc
    void *code;     // the instruction's address, or null outside a kernel
    uint32_t step;
    unsigned kind, flags; // of enum hiprt_access: HIPRT_ACCESS_KIND, and all
    bool is_pageable;

    // In a kernel, the thread of an address is (address - origin) / thread_bytes. With `bits`,
    // thread_bytes is 0, and only that of `low` is known: low - origin.
    uintptr_t origin;
    size_t thread_bytes;

    const struct access_range *earlier; // set by the search: same kind and end, earlier step
};

typedef VEC(struct access_range) access_range_list;

// The first byte that two overlapping ranges both accessed, or 0.
uintptr_t first_common_byte(const struct access_range *a, const struct access_range *b);

// The mask of bitmap word `word` for the bytes [low, high), given as offsets into the page.
static inline uint64_t bitmap_mask(size_t word, size_t low, size_t high)
{
    uint64_t mask = UINT64_MAX;
    if (low > word * 64)
        mask <<= low % 64;
    if (high < (word + 1) * 64)
        mask &= ~(UINT64_MAX << high % 64);
    return mask;
}

static inline void bitmap_add(uint64_t *bits, size_t low, size_t high)
{
    for (size_t word = low / 64; word * 64 < high; word++)
        bits[word] |= bitmap_mask(word, low, high);
}
