// What hipGraphExec_t stands for.
#pragma once

#include "graph_run/runtime/graph/plan.h"

// Identifies one instantiation in the report. check/history.h fills it in.
struct instance {
    uint32_t graph;   // the graph's number, from 1; 0 without a journal
    uint64_t ordinal; // among that graph's instantiations, from 1
    bool was_launched;
};

struct exec {
    struct plan *plan;
    unsigned long long flags;
    struct ticket last_launch;
    struct instance instance;
    user_object_list objects;
};

// Null unless the handle is a live one.
struct exec *exec_find(hipGraphExec_t handle);

// The step that was made from a node of that kind, or NO_INDEX.
uint32_t exec_step(const struct exec *exec, hipGraphNode_t node, enum hiprt_kind kind);

// Takes over the reference to `work`.
hipError_t exec_set_work(hipGraphExec_t handle, hipGraphNode_t node, struct work *work);

// Gives the steps from `start` to its end the work of the graph's, if it has their shape. Returns a
// hipGraphExecUpdateResult, and sets `culprit` to the graph's node at fault, if there is one.
int exec_update(struct exec *exec, uint32_t start, const struct graph *graph,
                hipGraphNode_t *culprit);

// A new graph that does what the exec does now.
struct graph *exec_as_graph(const struct exec *exec);
