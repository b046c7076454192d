// The topology of an instantiated graph. It is immutable, so threads may share it.
//
// Nodes become steps, in creation order. Step 0 precedes all others, and the last step follows
// them. A child graph is spliced in the same way, between a step for its node and an end step.
#pragma once

#include "common/base/map.h"
#include "graph_run/runtime/graph/graph.h"

struct topology_step {
    hipGraphNode_t node; // null for step 0 and for end steps
    uint32_t end;        // if the step opens a graph, its end step; else itself
    uint32_t first_successor, successor_count, predecessor_count;
};

struct graph_topology {
    atomic_uint references;
    VEC(struct topology_step) steps;
    index_list successors;
    index_list sorted;         // the steps in topological order
    index_list resource_steps; // the event, allocation and free steps, in topological order
    struct map step_ids;       // by node
    struct step_order *order;  // null if the checks are off
};

typedef VEC(struct work *) work_list;

// Appends each step's work to `works`, borrowed, or null if it has none. If the graph has a cycle,
// returns null and sets `error_node` to a node that can never run.
struct graph_topology *topology_create(const struct hip_graph *graph, work_list *works,
                                       hipGraphNode_t *error_node);
void topology_release(struct graph_topology *topology);

static inline const uint32_t *topology_successors(const struct graph_topology *topology,
                                                  uint32_t step)
{
    return topology->successors.items + topology->steps.items[step].first_successor;
}
