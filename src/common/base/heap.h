// A priority queue that gives the least key first, and of equal keys the least value.
// A zeroed heap is empty; VEC_FREE releases one.
#pragma once

#include <stdint.h>

#include "common/base/vec.h"

struct heap_item {
    int64_t key;
    uint32_t value;
};

// The least item is items[0].
typedef VEC(struct heap_item) heap;

void heap_push(heap *items, int64_t key, uint32_t value);

// The heap must not be empty.
struct heap_item heap_pop(heap *items);
