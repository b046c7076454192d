// Finds what repeats in a sequence of symbols, allowing for noise, in nearly linear time.
#pragma once

#include <stdbool.h>

#include "common/base/vec.h"

// From `first` up to, but not including, `end`.
struct slice {
    uint32_t first, end;
};

static inline uint32_t slice_length(struct slice slice)
{
    return slice.end - slice.first;
}

// Spreads a small number over all bits, so that a sum of such tells its terms.
static inline uint64_t period_mix(uint32_t number)
{
    uint64_t mixed = (number + UINT64_C(1)) * UINT64_C(0xd6e8feb86659fd93);
    mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return mixed ^ mixed >> 32;
}

// A token is one launch. It weighs as many operations as it ran, which for a graph is many.
struct sequence {
    index_list symbols;  // for each token; numbered from 0 with no holes
    index_list starts;   // the weight before each token, and after the last
    VEC(bool) is_kernel; // for each symbol: whether it is more than a copy or a fill
};

struct period {
    index_list anchors;   // a token at the same place in each repeat
    struct slice typical; // from one anchor to the next
};

// False if nothing that repeats makes up a third of the weight. The caller frees `anchors`.
bool period_find(const struct sequence *sequence, struct period *period);

enum likeness {
    LIKENESS_SAME,    // the same symbols, in any order
    LIKENESS_SIMILAR, // two thirds of them
    LIKENESS_OTHER,   // something else, between two repeats
};

struct repeat {
    struct slice slice;
    enum likeness likeness;
};

typedef VEC(struct repeat) repeat_list;

// Cuts the sequence into repeats that begin about `offset` tokens before their anchors.
void period_cut(const struct sequence *sequence, const struct period *period, uint32_t offset,
                repeat_list *repeats);
