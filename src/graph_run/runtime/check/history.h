// The graphs of the report. Instantiations are of one graph if they come from the same place and
// have the same edges, kinds of node and kernels: an update would then have done for the later
// ones.
#pragma once

#include "graph_run/runtime/graph/shape.h"

// One instantiation.
struct instance {
    uint32_t graph;   // its number, from 1; 0 without a journal
    uint64_t ordinal; // among that graph's
    bool was_launched;
};

struct instance history_add(const struct shape *shape, struct work *const *works);
void history_count_launch(struct instance *instance);
void history_count_update(const struct instance *instance);
void history_count_end(const struct instance *instance);
