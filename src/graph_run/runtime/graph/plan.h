// An instantiated graph in runnable form: its topology, and a task for each step. A launch
// allocates nothing. Only one launch of a plan runs at a time.
#pragma once

#include "graph_run/runtime/core/spinlock.h"
#include "graph_run/runtime/graph/topology.h"

struct plan_step {
    struct pool_task task; // first, so that a task pointer converts to its step
    const uint32_t *successors;
    uint32_t successor_count, predecessor_count;
    bool counts_waits; // it has several predecessors, or waits for an event
    bool is_disabled;
    struct work *work;         // or null
    struct queue_item *record; // of an event-record node: its item in this launch
};

// The bytes that the running launch has accessed. Only the checks fill and read it.
struct access_log {
    spinlock lock;
    VEC(struct access_range) ranges;            // check/race.h defines the type
    VEC(struct unwritten_read) unwritten_reads; // and check/launch_trace.c this one
};

struct launch_plan {
    atomic_uint references; // the exec's, and one for each launch that is not done
    struct graph_topology *topology;
    struct queue_item *launch; // the one that is running
    uint32_t number;           // of the graph in the report
    uint32_t pageable_count;   // the number of copies to or from pageable memory
    struct access_log access_log;
    struct plan_step steps[];
};

// Takes over the reference to the topology.
struct launch_plan *plan_create(struct graph_topology *topology, struct work *const *works,
                                uint32_t number);
void plan_release(struct launch_plan *plan);

// Returns a plan that may be modified. Pending launches must keep their parameters, so if there are
// any, this first replaces *slot with a copy.
struct launch_plan *plan_make_writable(struct launch_plan **slot);

void plan_set_work(struct launch_plan *plan, uint32_t id, struct work *work);
void plan_set_enabled(struct launch_plan *plan, uint32_t id, bool is_enabled);

// Creates an item that runs the plan, for the caller to release. The plan's event nodes record and
// read their events now, at launch time.
struct queue_item *plan_launch(struct launch_plan *plan);
