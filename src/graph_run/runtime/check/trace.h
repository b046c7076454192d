// `kernel-race` and `uninitialized-read`, which need to see each access of each thread. That is far
// slower than the kernel itself, so a kernel is traced only until it has used up its budget,
// over all its launches.
//
// Each word of memory has a record of its last write, and of one read. An access races with those
// unless something orders the two threads: a barrier, an operation of their common wavefront, or
// atomic or volatile accesses. For the last, it is enough that the first thread's side wrote that
// way afterwards and the second's has read that way. This misses races rather than invent them.
#pragma once

#include "graph_run/runtime/core/block.h"

enum traced_space {
    SPACE_NONE, // private or constant
    SPACE_STATIC_SHARED,
    SPACE_DYNAMIC_SHARED,
    SPACE_GLOBAL,
};

struct traced_access {
    char *address;
    size_t size, offset; // the offset is into its space or allocation
    void *code;
    unsigned kind; // all flags of enum hiprt_access
    enum traced_space space;
    struct written_bytes *written; // of global memory, or null
    bool may_race; // with another node, which would then be the cause of an uninitialized read
};

// Each worker has one.
struct access_tracer *tracer_create(struct block_runner *block);

// Whether the kernel has budget left.
bool trace_is_on(const struct kernel_work *kernel);

// Called before the access happens. Returns false if the budget has ended. A write keeps a lock
// until the next call of this function or one below, by when it has happened.
bool trace_access(struct access_tracer *tracer, const struct traced_access *access);
void trace_finish_access(struct access_tracer *tracer);

// Called after a worker has run its share of a kernel's blocks.
void trace_end_share(struct access_tracer *tracer);
