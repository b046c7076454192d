// All memory that kernels may touch. Safe across threads.
//
// Under the checks, each allocation has a wide gap on both sides, and its addresses are not given
// out again after it is freed. So an address alone says which allocation was meant, and in what
// state.
#pragma once

#include "graph_run/runtime/core/site.h"

enum origin {
    ORIGIN_CALL,       // hipMalloc and its kin
    ORIGIN_GRAPH,      // an allocation node: it comes and goes as the graph runs
    ORIGIN_REGISTERED, // the program's own memory
    ORIGIN_VARIABLE,   // a __device__ variable
    ORIGIN_CONSTANT,   // a string or a table of the compiler's
};

struct allocation {
    struct allocation *self; // null in the answer for an address that is not known
    char *start;
    size_t size, gap_before, gap_after;
    enum hiprt_memory memory;
    enum origin origin;
    int device;
    unsigned flags;
    const char *name; // of a variable
    site_id made_at, freed_at;

    bool is_live;        // as far as the devices have come
    bool is_outstanding; // as far as the program's calls have come
    bool has_free_node;
    uint64_t writers, users; // of a variable: devices, as bits
    unsigned references;     // one while it is outstanding, and one for each node or pending free
};

// Takes the size, the kind, the origin, the device, the flags and the site from `wanted`. Null if
// there is not enough memory. Unless it is a graph's, it is live and outstanding.
struct allocation *allocation_create(struct allocation wanted);

// The same for memory that exists. Null if it overlaps any that is known.
struct allocation *allocation_adopt(struct allocation wanted);

static inline void *address_pointer(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

// A copy of the allocation that has the address in it or in its gaps.
struct allocation allocation_at(const void *address);

static inline bool allocation_holds(const struct allocation *allocation, const void *address,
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

// Whether the variable has now been written from one device and used from another.
bool allocation_note_use(struct allocation *variable, int device, bool is_write);

// Makes it neither live nor outstanding.
void allocation_free(struct allocation *allocation, site_id site);

// Frees what calls allocated on the device.
void allocation_free_all(int device, site_id site);

size_t allocation_capacity(void);
size_t allocation_used(int device);
