// Period detection: finds what repeats in a noisy sequence of symbols, in nearly linear time.
#pragma once

#include <stdbool.h>

#include "common/base/vec.h"

// The indexes from `first` up to, but not including, `end`.
struct slice {
    uint32_t first, end;
};

static inline uint32_t slice_length(struct slice slice)
{
    return slice.end - slice.first;
}

// Mixes a number over all 64 bits. A sum of such hashes identifies a multiset of numbers.
static inline uint64_t hash_number(uint32_t number)
{
    uint64_t mixed = (number + UINT64_C(1)) * UINT64_C(0xd6e8feb86659fd93);
    mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return mixed ^ mixed >> 32;
}

// A token is one launch, and its symbol identifies what was launched. Its weight is the number of
// operations that it ran, which is more than one for a graph.
struct sequence {
    index_list symbols;  // for each token; numbered from 0 with no holes
    index_list starts;   // the total weight before each token, and after the last
    VEC(bool) is_kernel; // for each symbol: false for a copy or a fill
};

struct period {
    index_list anchors;   // one token for each repeat, at the same position in it
    struct slice typical; // a typical repeat, from one anchor to the next
};

// False if nothing that repeats makes up a third of the weight. The caller frees `anchors`.
bool period_find(const struct sequence *sequence, struct period *period);

// How a part of the sequence compares with the typical repeat.
enum similarity {
    SIMILARITY_SAME,    // the same symbols, in any order
    SIMILARITY_PARTIAL, // at least two thirds of them
    SIMILARITY_NONE,    // something else that lies between two repeats
};

struct sequence_repeat {
    struct slice slice;
    enum similarity similarity;
};

typedef VEC(struct sequence_repeat) repeat_list;

// Splits the sequence into repeats that begin about `offset` tokens before their anchors.
void period_split(const struct sequence *sequence, const struct period *period, uint32_t offset,
                  repeat_list *repeats);
