// The structure of an instantiated graph. It never changes, and is safe across threads.
//
// Nodes become steps, in the order of their making. Step 0 comes before all others and the last one
// after them. A child graph is spliced in the same way, between a step for its node and one for its
// end.
#pragma once

#include "common/base/map.h"
#include "graph_run/runtime/graph/graph.h"

struct shape_step {
    hipGraphNode_t node; // null for the first step, and for an end
    uint32_t end;        // of a graph's first step
    uint32_t first_successor, successor_count, predecessor_count;
};

struct shape {
    atomic_uint references;
    VEC(struct shape_step) steps;
    index_list successors;
    index_list sorted;   // each step after all that it depends on
    index_list special;  // the event and memory steps, in that order: a launch must see to them
    struct map step_ids; // by node
    struct order *order; // under the checks
};

typedef VEC(struct work *) work_list;

// Appends the work of each step, borrowed, or null. Returns null if the graph has a cycle, and then
// sets `culprit` to a node that can never run.
struct shape *shape_create(const struct graph *graph, work_list *works, hipGraphNode_t *culprit);
void shape_release(struct shape *shape);

static inline const uint32_t *shape_successors(const struct shape *shape, uint32_t step)
{
    return shape->successors.items + shape->steps.items[step].first_successor;
}
