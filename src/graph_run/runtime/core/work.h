// The operation that a graph node or a call on a stream performs. Work is immutable once it is set
// up, so graphs, their clones and running launches all share it.
#pragma once

#include <stdatomic.h>

#include "common/base/buffer.h"
#include "graph_run/runtime/core/allocation.h"

// One side of a copy or fill: layers of rows of bytes.
struct memory_region {
    char *start;
    size_t pitch, layer_pitch;
    enum hiprt_memory memory;
    struct host_watch *watch; // for pageable memory that a node points to, else null
};

struct kernel_work {
    const struct hiprt_kernel *code;
    struct hiprt_launch launch; // its arguments point into `values`
    uint64_t block_count;
    uint32_t wave_size;
    char *values;
};

struct copy_work {
    struct memory_region to, from;
    struct hiprt_extent extent; // in bytes
    struct hiprt_copy params;
};

struct fill_work {
    struct memory_region to;
    struct hiprt_extent extent; // in bytes
    struct hiprt_fill params;
};

struct work {
    atomic_uint references;
    enum hiprt_kind kind;
    site_id site;
    int device;                 // that of its stream, or else the current one when it was created
    uint32_t escape_number;     // of work that escaped a capture: its place in the log, from 1
    struct escape_log *escapes; // of the capture that it is part of or escaped, or null
    struct host_watch *watch;   // of a host node's data, or null
    union {
        struct kernel_work kernel;
        struct copy_work copy;
        struct fill_work fill;
        struct hiprt_host_call host;
        hipEvent_t event;
        struct {
            struct allocation *allocation;
            struct hiprt_reservation reservation; // of an allocation node
        };
    };
};

// Creates work whose site is the current API call. If `extra` is not null, it receives
// `extra_bytes` of storage, aligned for any kernel argument.
struct work *work_create(enum hiprt_kind kind, size_t extra_bytes, char **extra);
struct work *work_retain(struct work *work);
void work_release(struct work *work); // accepts null

// Makes all new work record a backtrace. During a capture, a finding may name any work, even work
// on another stream.
void work_set_deep_sites(bool is_enabled);

// Each validates its parameters and creates work from them.
hipError_t work_for_kernel(const struct hiprt_launch *launch, struct work **work);
hipError_t work_for_copy(const struct hiprt_copy *copy, struct work **work);
hipError_t work_for_fill(const struct hiprt_fill *fill, size_t depth, size_t layer_pitch,
                         struct work **work);
hipError_t work_for_host(const struct hiprt_host_call *call, struct work **work);
hipError_t work_for_event(enum hiprt_kind kind, hipEvent_t event, struct work **work);
hipError_t work_for_allocation(struct hiprt_reservation *reservation, struct work **work);
hipError_t work_for_free_node(const void *pointer, struct work **work);

struct work *work_for_memory(enum hiprt_kind kind, struct allocation *allocation);

// Prepares new work for use in a graph node.
void work_prepare_for_graph(struct work *work);

// AMD's runtime blocks the caller during such a copy, and programs rely on that. Accepts null.
static inline bool work_has_pageable_side(const struct work *work)
{
    return work && work->kind == HIPRT_COPY &&
           (work->copy.to.memory == HIPRT_MEMORY_PAGEABLE ||
            work->copy.from.memory == HIPRT_MEMORY_PAGEABLE);
}

// Runs any work other than a kernel.
void work_run(const struct work *work);

// The kernel's mangled name, or null for other work.
static inline const char *work_kernel_name(const struct work *work)
{
    return work->kind == HIPRT_KERNEL ? work->kernel.code->name : NULL;
}

const char *work_kind_name(enum hiprt_kind kind);

// Appends a summary such as "256 bytes, host to device", or nothing if the kind has no details.
void work_put_details(const struct work *work, struct buffer *out);
