// An executable graph: the object behind a hipGraphExec_t.
#pragma once

#include "graph_run/runtime/graph/plan.h"

// Identifies one instantiation in the report. check/history.h fills it in.
struct graph_instance {
    uint32_t graph;   // the graph's number, from 1; 0 without a journal
    uint64_t ordinal; // among that graph's instantiations, from 1
    bool was_launched;
};

struct graph_exec {
    struct launch_plan *plan;
    unsigned long long flags;
    struct queue_ticket last_launch;
    struct graph_instance instance;
    user_object_list objects;
};

// Returns null unless the handle is live.
struct graph_exec *exec_find(hipGraphExec_t handle);

// The step that was instantiated from the node, or NO_INDEX if there is none of that kind.
uint32_t exec_step(const struct graph_exec *exec, hipGraphNode_t node, enum hiprt_kind kind);

// Takes over the reference to `work`.
hipError_t exec_set_work(struct graph_exec *exec, uint32_t step, struct work *work);

// Replaces the work of the steps from `start` to its end step with that of the graph, if the
// topologies match. Returns a hipGraphExecUpdateResult, and sets `error_node` to the node that
// differs, if any.
int exec_update(struct graph_exec *exec, uint32_t start, const struct hip_graph *graph,
                hipGraphNode_t *error_node);
