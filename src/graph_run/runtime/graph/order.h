// Which steps of a graph have a path between them.
//
// Most graphs have waists: steps that are before or after every other. Only the steps between two
// waists can be unordered, so only they need a table, and a chain needs none.
#pragma once

#include "graph_run/runtime/graph/shape.h"

struct order *order_create(const struct shape *shape);
void order_free(struct order *order); // null is fine

// Whether some step has no path to or from this one.
bool order_has_rival(const struct order *order, uint32_t step);

// A step has a higher rank than all that it depends on.
uint32_t order_rank(const struct order *order, uint32_t step);

bool order_has_path(const struct order *order, uint32_t a, uint32_t b);
