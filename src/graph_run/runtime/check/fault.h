// The rules `out-of-bounds` and `stale-pointer`.
#pragma once

#include "graph_run/runtime/check/host_memory.h"
#include "graph_run/runtime/core/pool.h"

struct fault {
    const struct task *task;
    const struct hiprt_lane *lane; // null unless a kernel did it
    void *code;
    uintptr_t address;
    size_t size;
    unsigned kind; // of enum hiprt_access
};

// `allocation` is the one at the address, which may be none.
void fault_in_task(const struct fault *fault, const struct allocation *allocation);

// `size` is what the block has of that part of shared memory.
void fault_in_shared_memory(const struct fault *fault, bool is_dynamic, size_t offset, size_t size);

// A copy's pageable memory is gone: freed at `freed_at`, or else on a part of the stack that ended.
void fault_in_host_memory(const struct task *task, bool is_written, site_id freed_at);

// Several devices use a variable, of which there is one copy here and one for each on GPUs.
void fault_in_shared_variable(const struct task *task, const struct allocation *variable);
