// An instantiated graph, ready to run: its shape, and a task for each step. A launch allocates
// nothing. One launch of a plan runs at a time.
#pragma once

#include "graph_run/runtime/core/spin.h"
#include "graph_run/runtime/graph/shape.h"

struct step {
    struct task task; // first, so that either leads to the other
    const uint32_t *successors;
    uint32_t successor_count, predecessor_count;
    bool counts_waits; // it has several predecessors, or waits for an event
    bool is_disabled;
    struct work *work;   // or null
    struct item *record; // in this launch, of an event record node
};

// The bytes that the running launch has accessed. Only the checks fill and read it.
struct access_log {
    spin lock;
    VEC(struct touch) touches; // check/race.h defines the type
};

struct plan {
    atomic_uint references; // the exec's, and one for each launch that is not done
    struct shape *shape;
    struct item *launch;     // the one that is running
    uint32_t number;         // of the graph in the report
    uint32_t pageable_count; // of copies that have such memory on a side
    struct access_log access_log;
    struct step steps[];
};

// Takes over the reference to the shape.
struct plan *plan_create(struct shape *shape, struct work *const *works, uint32_t number);
void plan_release(struct plan *plan);

// Launches that were made keep what they were made with. So this gives the plan itself only if none
// is pending, and else a copy in its place.
struct plan *plan_for_change(struct plan **place);

void plan_set_work(struct plan *plan, uint32_t id, struct work *work);
void plan_set_enabled(struct plan *plan, uint32_t id, bool is_enabled);

// An item that runs the plan, still held. Its event nodes take effect on the events now.
struct item *plan_launch(struct plan *plan);
