// What the steps of one launch touched, and the races among them. The answer depends on the graph
// and on the accesses alone, and not on when they happened.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    TOUCH_PAGE = 4096,
    TOUCH_WORDS = TOUCH_PAGE / 64,
};

// Bytes that one instruction of one step touched: all from `low` up to `high`, or if there are
// `bits`, those of them that have theirs set. The bits are for the whole page that `low` is in.
struct touch {
    uintptr_t low, high;
    uint64_t *bits; // its own, from malloc
    void *code;     // where the instruction is, or null for a copy's
    uint32_t step;
    unsigned kind;               // of enum hiprt_access
    const struct touch *earlier; // in the search: one of the same kind and end, from a step before
};

// The bits of word `word` of a page that lie from `low` up to `high`, which count from its start.
static inline uint64_t touch_mask(size_t word, size_t low, size_t high)
{
    uint64_t mask = low > word * 64 ? UINT64_MAX << low % 64 : UINT64_MAX;
    return high < (word + 1) * 64 ? mask & ~(UINT64_MAX << high % 64) : mask;
}
