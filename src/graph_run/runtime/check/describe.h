// Phrases that findings share.
#pragma once

#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/pool.h"

// "Node 2 (the kernel `scale` from FILE:LINE)", or without a graph "The kernel ...".
void describe_task(const struct pool_task *task, struct buffer *out);

// "the 4096-byte buffer allocated at FILE:LINE".
void describe_allocation(const struct allocation *allocation, struct buffer *out);

// "byte 12 of the 4096-byte buffer ...", or "the same pageable host memory".
void describe_address(uintptr_t address, struct buffer *out);

// "reads", "writes", "frees". `work` may be null.
const char *describe_access(const struct work *work, unsigned kind);
