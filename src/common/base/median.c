// Hoare's selection. The pivots come from a fixed pseudo-random series, so no usual order is slow.
#include "common/base/median.h"

struct index_range {
    ptrdiff_t first, last;
};

// Returns the ends of the two sides, crossed: the lower ends at `last`, the upper begins at
// `first`.
static struct index_range partition(int64_t *items, struct index_range range, int64_t pivot)
{
    while (range.first <= range.last) {
        while (items[range.first] < pivot)
            range.first++;
        while (items[range.last] > pivot)
            range.last--;
        if (range.first > range.last)
            break;
        int64_t moved = items[range.first];
        items[range.first++] = items[range.last];
        items[range.last--] = moved;
    }
    return range;
}

int64_t median_take(sample_list *samples)
{
    if (!samples->count)
        return 0;
    struct index_range range = {0, (ptrdiff_t)samples->count - 1};
    ptrdiff_t middle = range.last / 2;
    for (uint64_t state = 1; range.first < range.last;) {
        state = state * UINT64_C(6364136223846793005) + 1;
        ptrdiff_t pivot = range.first + (ptrdiff_t)(state >> 33) % (range.last - range.first + 1);
        struct index_range sides = partition(samples->items, range, samples->items[pivot]);
        if (sides.last < middle)
            range.first = sides.first;
        if (middle < sides.first)
            range.last = sides.last;
    }
    samples->count = 0;
    return samples->items[middle];
}
