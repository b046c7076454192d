// The phrases that findings are made of.
#pragma once

#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/pool.h"

// "Node 2 (the kernel `scale` from FILE:LINE)", or without a graph "The kernel ...".
void describe_task(const struct task *task, struct buffer *out);

// "the 4096-byte buffer allocated at FILE:LINE".
void describe_allocation(const struct allocation *allocation, struct buffer *out);

// "byte 12 of" that, or "the same pageable host memory".
void describe_place(uintptr_t address, struct buffer *out);

// "reads", "writes", "frees". `work` may be null.
const char *describe_deed(const struct work *work, unsigned kind);
