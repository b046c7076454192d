#include "common/base/heap.h"

#include <stdbool.h>

static bool precedes(struct heap_item a, struct heap_item b)
{
    return a.key != b.key ? a.key < b.key : a.value < b.value;
}

void heap_push(heap *items, int64_t key, uint32_t value)
{
    const struct heap_item item = {key, value};
    VEC_PUSH(items, item);
    size_t at = items->count - 1;
    while (at) {
        size_t parent = (at - 1) / 2;
        if (!precedes(item, items->items[parent]))
            break;
        items->items[at] = items->items[parent];
        at = parent;
    }
    items->items[at] = item;
}

struct heap_item heap_pop(heap *items)
{
    struct heap_item least = items->items[0];
    struct heap_item moved = *VEC_LAST(items);
    items->count--;
    size_t at = 0;
    for (size_t child = 1; child < items->count; at = child, child = 2 * at + 1) {
        if (child + 1 < items->count && precedes(items->items[child + 1], items->items[child]))
            child++;
        if (!precedes(items->items[child], moved))
            break;
        items->items[at] = items->items[child];
    }
    items->items[at] = moved;
    return least;
}
