// The stages of an assessment, in the order in which they run.
#pragma once

#include "common/base/median.h"
#include "common/base/quantity.h"
#include "graph_advise/analysis/assessment.h"

enum {
    // Issuing an operation takes a framework and a driver up to some hundred microseconds.
    MAX_ISSUE_NS = NS_PER_MS,
    // A graph of fewer operations saves about what its own launch costs.
    MIN_USEFUL_NODES = 4,
};

void idle_sweep(struct assessment *device);
void blockers_locate(struct assessment *device);
void steps_find(struct assessment *device);
void steps_measure(struct assessment *device);
void blockers_gather(struct assessment *device);
void changes_gather(struct assessment *device);
void stretches_gather(struct assessment *device);
void pauses_gather(struct assessment *device);
void graphs_audit(struct assessment *device);
void estimate_saving(struct assessment *device);
void verdict_reach(struct assessment *device, struct arena *arena);
void findings_gather(struct assessment *device, struct arena *arena);

// What happened between an operation's launch and the one before.
struct gap {
    int64_t idle_ns[IDLE_COUNT];
    int64_t own_idle_ns; // the part of IDLE_BLOCKER that is inside this operation's own call
    int64_t host_ns;     // outside blockers
    int64_t blocked_ns;  // inside blockers that do not wait for the GPU
    bool is_long, has_blocker, has_wait;
};

struct gap gap_before(const struct assessment *device, uint32_t op);

// The host's and the GPU's clocks, as the steps are played again with graphs.
struct replay {
    bool is_cautious; // for the high end of the estimate
    bool is_unblocked;
    int64_t host_ns, gpu_ns;
};

// Plays one operation, which then ends at `gpu_ns`.
void replay_op(struct replay *replay, const struct assessment *device, uint32_t op,
               const struct gap *gap, bool begins_step);

// Whether an operation is not of the same launch as the one before.
bool op_begins_launch(const struct assessment *device, uint32_t op);

// The same for the same operations in any order, and fit to be a key of a map.
uint64_t slice_content(const struct assessment *device, struct slice slice);

// The period of a step.
int64_t slice_period_ns(const struct assessment *device, struct slice slice);

struct site_query {
    int64_t start_ns, end_ns;
    uint32_t thread;
    struct site *site;
};

typedef VEC(struct site_query) site_queries;

// Asks for the site around the launches of some operations. Nothing is asked if none is known.
void sites_ask(site_queries *queries, const struct assessment *device, struct slice slice,
               struct site *site);

// Answers the queries, all in one pass over the ranges, and frees them.
void sites_answer(site_queries *queries, const struct gpu_process *process);

#define EACH_MEASURED_STEP(step, device)                                                           \
    VEC_EACH (step, &(device)->steps)                                                              \
        if (step->likeness != LIKENESS_OTHER)
