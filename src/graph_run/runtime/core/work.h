// What a node does, or a call on a stream. Work never changes once it is made, so graphs, their
// clones and launches that are under way all share it.
#pragma once

#include <stdatomic.h>

#include "common/base/buffer.h"
#include "graph_run/runtime/core/allocation.h"

// Rows of bytes, and layers of rows.
struct region {
    char *start;
    size_t pitch, layer_pitch;
    enum hiprt_memory memory;
    struct watch *watch; // on pageable memory that a node holds
};

struct kernel_work {
    const struct hiprt_kernel *code;
    struct hiprt_launch launch; // its arguments point into `values`
    uint64_t block_count;
    uint32_t wave_size;
    char *values;
};

struct copy_work {
    struct region to, from;
    struct hiprt_extent extent; // in bytes
    struct hiprt_copy given;
};

struct fill_work {
    struct region to;
    struct hiprt_extent extent; // in bytes
    struct hiprt_fill given;
};

struct work {
    atomic_uint references;
    enum hiprt_kind kind;
    site_id site;
    int device; // the caller's, when it was made
    union {
        struct kernel_work kernel;
        struct copy_work copy;
        struct fill_work fill;
        struct hiprt_host_call host;
        hipEvent_t event;
        struct allocation *allocation;
    };
};

// The site is that of the present call. `extra_bytes` follow it, aligned for any argument.
struct work *work_create(enum hiprt_kind kind, size_t extra_bytes, char **extra);
struct work *work_retain(struct work *work);
void work_release(struct work *work); // null is fine

// During a capture, a finding may name any work, even what goes to another stream.
void work_want_deep_sites(bool is_wanted);

// Each checks what it is given, and makes work of it.
hipError_t work_for_kernel(const struct hiprt_launch *launch, struct work **work);
hipError_t work_for_copy(const struct hiprt_copy *copy, struct work **work);
hipError_t work_for_fill(const struct hiprt_fill *fill, size_t depth, size_t layer_pitch,
                         struct work **work);
hipError_t work_for_host(const struct hiprt_host_call *call, struct work **work);
hipError_t work_for_event(enum hiprt_kind kind, hipEvent_t event, struct work **work);
hipError_t work_for_allocation(struct hiprt_reservation *reservation, struct work **work);
hipError_t work_for_free_node(const void *pointer, struct work **work);

struct work *work_for_memory(enum hiprt_kind kind, struct allocation *allocation);

// Readies new work for life in a graph.
void work_enter_graph(struct work *work);

// AMD's runtime makes the caller wait for such a copy, and programs rely on that. Null has none.
static inline bool work_has_pageable_side(const struct work *work)
{
    return work && work->kind == HIPRT_COPY &&
           (work->copy.to.memory == HIPRT_MEMORY_PAGEABLE ||
            work->copy.from.memory == HIPRT_MEMORY_PAGEABLE);
}

// Does any work but a kernel's.
void work_run(const struct work *work);

const char *work_kind_name(enum hiprt_kind kind);

// "256 bytes, host to device". Nothing for work that has no more to say than its kind.
void work_put_details(const struct work *work, struct buffer *out);
