// Tracks all memory that kernels may access. Thread-safe.
//
// With the checks on, each allocation has a wide unused gap on both sides, and its addresses are
// not reused after it is freed. An address alone therefore identifies the allocation and its state.
#pragma once

#include <stdatomic.h>

#include "graph_run/runtime/core/site.h"

enum origin {
    ORIGIN_CALL,       // hipMalloc and similar calls
    ORIGIN_GRAPH,      // an allocation node, which allocates on each launch
    ORIGIN_REGISTERED, // hipHostRegister
    ORIGIN_VARIABLE,   // a __device__ variable
    ORIGIN_CONSTANT,   // a compiler-generated string or table
};

// Which bytes of an allocation have been written. It is mapped and unmapped with them.
struct written_bytes {
    atomic_bool has_all;
    _Atomic uint64_t bits[];
};

struct allocation {
    struct allocation *self; // the original of a copy; null if the address is unknown
    char *start;
    size_t size, gap_before, gap_after;
    enum hiprt_memory memory;
    enum origin origin;
    int device;
    unsigned flags;
    const char *name;                 // of a variable
    struct allocation *const *copies; // of a variable, by device
    struct memory_pool *pool;         // that counts it while it is outstanding, or null
    site_id created_at, freed_at;
    struct written_bytes
        *written; // of device memory that starts with no value, if the checks are on

    bool is_live;        // allocated, judging by the work that has run
    bool is_outstanding; // allocated, judging by the API calls made so far
    bool has_free_node;
    unsigned references; // one while outstanding, one per node or pending free
};

// Maps new memory with the size, kind, origin, device, flags, pool and site of `spec`. Returns null
// if there is not enough memory. The result is live and outstanding unless it belongs to a graph.
struct allocation *allocation_create(struct allocation spec);

// Like allocation_create, for memory that already exists. Returns null if it overlaps a known
// allocation.
struct allocation *allocation_adopt(struct allocation spec);

static inline void *address_pointer(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

// Returns a copy of the allocation whose bytes or gaps contain the address, or a zeroed one.
struct allocation allocation_at(const void *address);

static inline bool allocation_contains(const struct allocation *allocation, const void *address,
                                       size_t size)
{
    size_t offset = (uintptr_t)address - (uintptr_t)allocation->start;
    return offset <= allocation->size && size <= allocation->size - offset;
}

void allocation_retain(struct allocation *allocation);
void allocation_release(struct allocation *allocation);
void allocation_set_live(struct allocation *allocation, bool is_live, site_id site);
void allocation_set_outstanding(struct allocation *allocation, bool is_outstanding);
void allocation_set_free_node(struct allocation *allocation, bool has_free_node);

// Marks the allocation as neither live nor outstanding.
void allocation_free(struct allocation *allocation, site_id site);

// Frees everything that API calls allocated on the device.
void allocation_free_all(int device, site_id site);

size_t allocation_capacity(void);
size_t allocation_address_limit(void); // by `ulimit -v` or `ulimit -d`
size_t allocation_used(int device);
