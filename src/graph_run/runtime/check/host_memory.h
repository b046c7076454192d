// Pageable host memory that a copy node points to. The runtime did not allocate it, so it learns of
// its end by standing in front of free, realloc and munmap, and by looking at the stack. Safe
// across threads.
#pragma once

#include <stdatomic.h>

#include "graph_run/runtime/core/site.h"

struct watch {
    const char *address;
    atomic_bool is_gone;
    site_id freed_at; // set before it is gone, unless it was on the stack
    unsigned references;
};

// For a call: what is watched on this thread's stack, and below the caller's frame, is gone.
void host_memory_look_at_stack(void);
