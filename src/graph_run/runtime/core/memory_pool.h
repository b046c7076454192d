// The accounts of a pool for stream-ordered allocation. Each allocation is still a mapping of its
// own, so that the checks can tell it from the next one. The API lock must be held.
#pragma once

#include "graph_run/runtime/core/hip.h"

struct memory_pool {
    void *handle; // null until the program asks for one
    int device;
    bool is_destroyed;  // it is freed with its last allocation
    uint64_t max_bytes; // or 0 for no limit
    uint64_t release_threshold;
    uint64_t used_bytes, used_high, reserved_bytes, reserved_high;

    // These are only stored. The first is indexed by attribute.
    bool forbids_reuse[hipMemPoolReuseAllowInternalDependencies + 1];
    uint8_t access_flags[HIPRT_MAX_DEVICES];
};

// The pool of a device's allocation nodes.
struct memory_pool *memory_pool_of_graphs(int device);

void memory_pool_add(struct memory_pool *pool, size_t size);
void memory_pool_remove(struct memory_pool *pool, size_t size);

// Gives back unused memory, until the pool has reserved at most `kept_bytes`.
void memory_pool_trim(struct memory_pool *pool, uint64_t kept_bytes);

// The pool must come from the heap.
void memory_pool_destroy(struct memory_pool *pool);
