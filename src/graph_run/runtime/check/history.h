// Counts the instantiations, launches and updates of each graph, for the report and for the rule
// `reinstantiated`. Instantiations count as one graph if they come from the same site and device,
// and have the same edges, node types and kernels. An update could then have replaced the later
// ones.
#pragma once

#include "graph_run/runtime/graph/exec.h"

struct graph_instance history_add(const struct graph_topology *topology, struct work *const *works);
void history_count_launch(struct graph_instance *instance);
void history_count_update(const struct graph_instance *instance);
void history_count_destroy(const struct graph_instance *instance);
