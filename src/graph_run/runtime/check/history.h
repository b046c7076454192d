// The graphs of the report. Instantiations are of one graph if they come from the same place and
// have the same edges, kinds of node and kernels: an update would then have done for the later
// ones.
#pragma once

#include "graph_run/runtime/graph/exec.h"

struct instance history_add(const struct shape *shape, struct work *const *works);
void history_count_launch(struct instance *instance);
void history_count_update(const struct instance *instance);
void history_count_end(const struct instance *instance);
