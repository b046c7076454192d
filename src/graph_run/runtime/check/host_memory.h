// Watches pageable host memory that a copy node points to. The runtime did not allocate it, so it
// detects the end of its lifetime by interposing free, realloc and munmap, and by checking the
// stack. Thread-safe.
#pragma once

#include <stdatomic.h>

#include "graph_run/runtime/core/site.h"

struct host_watch {
    const char *address;
    atomic_bool is_gone;
    site_id freed_at; // set before is_gone; NO_SITE for stack memory
    unsigned references;
};

// Called from an API call. Marks watched memory as gone if it is on this thread's stack, below the
// caller's frame.
void host_memory_check_stack(void);
