// Collects the bytes that a worker's share of a task accesses, for the rules that compare tasks.
// Adjacent accesses of consecutive threads become one range, and scattered ones a bitmap per page.
#pragma once

#include "common/base/map.h"
#include "graph_run/runtime/check/probe.h"

struct share_log {
    access_range_list ranges;
    struct map bitmap_ids; // by page and instruction
};

// Adds `count` accesses of `size` bytes from `low` on, by consecutive threads from `thread` on.
void access_log_add(struct share_log *log, struct access_probe *probe, uintptr_t low, size_t size,
                    size_t count, uint64_t thread);

// Moves what the probe still holds into the ranges.
void access_log_flush(struct share_log *log, struct access_probe *probe);
