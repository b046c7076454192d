// Hoare's selection. The pivots come from a fixed pseudo-random series, so no usual order is slow.
#include "common/base/median.h"

struct span {
    ptrdiff_t first, last;
};

// Returns the ends of the two sides, crossed: the lower ends at `last`, the upper begins at
// `first`.
static struct span partition(int64_t *items, struct span span, int64_t pivot)
{
    while (span.first <= span.last) {
        while (items[span.first] < pivot)
            span.first++;
        while (items[span.last] > pivot)
            span.last--;
        if (span.first > span.last)
            break;
        int64_t moved = items[span.first];
        items[span.first++] = items[span.last];
        items[span.last--] = moved;
    }
    return span;
}

int64_t median_take(sample_list *samples)
{
    if (!samples->count)
        return 0;
    struct span span = {0, (ptrdiff_t)samples->count - 1};
    ptrdiff_t middle = span.last / 2;
    for (uint64_t state = 1; span.first < span.last;) {
        state = state * UINT64_C(6364136223846793005) + 1;
        ptrdiff_t pivot = span.first + (ptrdiff_t)(state >> 33) % (span.last - span.first + 1);
        struct span sides = partition(samples->items, span, samples->items[pivot]);
        span.first = sides.last < middle ? sides.first : span.first;
        span.last = middle < sides.first ? sides.last : span.last;
    }
    samples->count = 0;
    return samples->items[middle];
}
