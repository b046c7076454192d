// The stages of an assessment, and the helpers that they share with each other and the timeline
// figure. docs/dev/graph-advise-internals.md describes the method.
#pragma once

#include "common/base/median.h"
#include "common/base/quantity.h"
#include "graph_advise/analysis/assessment.h"

enum {
    // A framework and a driver take up to several hundred microseconds to launch an operation.
    MAX_ISSUE_NS = NS_PER_MS,
    // A graph of fewer operations saves about what its own launch costs.
    MIN_USEFUL_NODES = 4,
};

// Each stage may read what those above it have set. These need at least one operation:
void costs_compute(struct assessment *device); // idle.c
void overhead_compute(struct assessment *device, const int64_t *launch_times);
void marks_find(struct assessment *device, const int64_t *launch_times, const char *wanted);
void blocking_calls_find(struct assessment *device); // blockers.c
void steps_find(struct assessment *device);          // steps.c
void steps_measure(struct assessment *device);       // measure.c
void blockers_find(struct assessment *device);       // blockers.c
void stretches_find(struct assessment *device);      // blockers.c
void pauses_find(struct assessment *device);         // idle.c
void estimate_saving(struct assessment *device);
// These do not:
struct graph_audit audit_graphs(const struct assessment *device);
struct device_verdict verdict_decide(const struct assessment *device, struct arena *arena);
void findings_collect(struct assessment *device, struct arena *arena);

// When each operation was launched, never going back. The caller frees the array.
int64_t *launch_times_of(const struct assessment *device);

// The first operation that was launched at that time or later. `hint` is a likely result.
uint32_t first_launch_from(const struct assessment *device, const int64_t *launch_times,
                           int64_t time_ns, uint32_t hint);

// The steps that `marks` gives, each from one range's start to the next. The caller frees them.
repeat_list marks_split(const struct assessment *device);

// The names of a recording's annotations, for an error.
const char *marks_list(const struct recording *recording, struct arena *arena);

// Whether a name has one of these words, which are in lower case. "TrainStep_3" has "step".
bool name_has_word(str name, const char *const *words);
#define NAME_HAS_WORD(name, ...) name_has_word(name, (const char *const[]){__VA_ARGS__, NULL})

// The profiler's cost is known only roughly.
enum overhead_level {
    OVERHEAD_LOW,
    OVERHEAD_LIKELY,
    OVERHEAD_HIGH,
    OVERHEAD_LEVELS,
};

// The profiler's part of the host's time from the previous launch to that of `op`.
int64_t overhead_before(const struct assessment *device, uint32_t op, enum overhead_level level);

// The call that launched the operation before `op`, or null.
static inline const struct host_call *previous_call(const struct assessment *device, uint32_t op)
{
    if (!op)
        return NULL;
    return assessment_call(device, op - 1);
}

// The blocking calls from the previous launch up to that of `op`, as indexes of `blocking_calls`.
static inline struct slice blocking_calls_before(const struct assessment *device, uint32_t op)
{
    return (struct slice){device->costs[op].first_blocking_call,
                          device->costs[op + 1].first_blocking_call};
}

// False for all but the first operation of a graph's launch.
bool op_begins_launch(const struct assessment *device, uint32_t op);

// A hash of the operations' names that does not depend on their order. It is a valid map key.
uint64_t slice_hash(const struct assessment *device, struct slice slice);

// The wall time of the operations, with the gap before the first. For a step, that is its period.
int64_t slice_period_ns(const struct assessment *device, struct slice slice);

#define EACH_REPEAT(step, steps)                                                                   \
    VEC_EACH (step, steps)                                                                         \
        if (step->similarity != SIMILARITY_NONE)
#define EACH_MEASURED_STEP(step, device) EACH_REPEAT (step, &(device)->steps)

// Whether a measured step counts for the medians that are costly to take. In a very long trace only
// some do, which are spread as if by chance.
bool step_is_sampled(const struct assessment *device, const struct sequence_repeat *step);

static inline void steps_drop_first(repeat_list *steps, size_t count)
{
    steps->count -= count;
    memmove(steps->items, steps->items + count, steps->count * sizeof *steps->items);
}

// What happened between an operation's launch and the previous one.
struct gap {
    int64_t idle_ns[IDLE_COUNT];
    int64_t own_idle_ns; // the part of IDLE_BLOCKER that is inside this operation's own call
    int64_t host_ns;     // the host's time outside blocking calls
    int64_t blocked_ns;  // its time inside blocking calls that do not wait for the GPU
    bool is_long, has_blocker, has_wait;
};

struct gap gap_before(const struct assessment *device, uint32_t op);

// The host's and the GPU's clocks in a simulation of the steps as graphs.
struct graph_simulation {
    bool is_pessimistic; // for the high end of the estimate
    bool is_unblocked;   // without the blocking calls
    int64_t host_ns, gpu_ns;
};

// Advances the clocks past one operation, which then ends at `gpu_ns`.
void simulate_op(struct graph_simulation *simulation, const struct assessment *device, uint32_t op,
                 const struct gap *gap, bool begins_step);

typedef VEC(struct host_range) range_list;

// Orders by thread, then by start.
int ranges_outermost_first(const void *a, const void *b);

// A request for the call site that encloses a span of one thread's time.
struct site_query {
    int64_t start_ns, end_ns;
    uint32_t thread;
    struct host_site *site; // receives the result
};

typedef VEC(struct site_query) site_queries;

// Adds a query for the site around the launches of some operations, if those were recorded.
void sites_add_query(site_queries *queries, const struct assessment *device, struct slice slice,
                     struct host_site *site);

// Resolves all queries in one pass over the ranges, and frees the list.
void sites_resolve(site_queries *queries, const struct gpu_process *process);
