// Reachability: which steps of a graph have a path between them.
//
// Most graphs have cut steps, which come before or after every other step. Only steps in the
// section between two cuts can be unordered, so only they need a table, and a chain needs none.
#pragma once

#include "graph_run/runtime/graph/topology.h"

struct step_order *order_create(const struct graph_topology *topology);
void order_free(struct step_order *order); // accepts null

// Whether some step has no path to or from this one.
bool order_is_concurrent(const struct step_order *order, uint32_t step);

// The step's position in a topological order: higher than that of all its dependencies.
uint32_t order_rank(const struct step_order *order, uint32_t step);

bool order_has_path(const struct step_order *order, uint32_t a, uint32_t b);
