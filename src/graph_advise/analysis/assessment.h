// What is known of one device of one process: its step, where the time goes, and what a graph would
// change. Places such as `first` count the device's operations in the order they were issued.
#pragma once

#include "common/report/finding.h"
#include "graph_advise/analysis/period.h"
#include "graph_advise/import/recording.h"

enum verdict {
    VERDICT_LAUNCH_BOUND,
    VERDICT_GPU_BOUND,
    VERDICT_HOST_BOUND,
    VERDICT_ALREADY_GRAPHED,
    VERDICT_NO_GPU_WORK,
};

// Why the GPU has nothing to do.
enum idle {
    IDLE_LAUNCH,  // the host is issuing operations, which is what a graph removes
    IDLE_BLOCKER, // it is synchronising, copying or allocating, or catching up after that
    IDLE_HOST,    // it is in a long pause, doing something else
    IDLE_DEVICE,  // the work was issued, and waits for something else
    IDLE_COUNT,
};

enum blocker_kind {
    BLOCKER_SYNCHRONIZATION,
    BLOCKER_BLOCKING_COPY,
    BLOCKER_PAGEABLE_COPY,
    BLOCKER_ALLOCATION,
    BLOCKER_SHAPES,
    BLOCKER_SEQUENCE,
};

// The innermost range of each kind around some host code.
struct site {
    name_id ranges[RANGE_KIND_COUNT];
};

// A call that cannot be captured.
struct blocking_call {
    int64_t host_ns; // with the synchronisation that ends a copy
    uint32_t call;
    enum blocker_kind kind;
};

// Those of one kind and site, or the changes of one kind, summed over the measured steps.
struct blocker {
    enum blocker_kind kind;
    name_id name; // of the call, or of an operation that changes
    struct site site;
    int64_t count, steps;
    int64_t host_ns, idle_ns, gpu_ns;
    bool is_inside; // and not only between steps
    uint32_t last_step;
};

// Eager operations with no blocker among them. `times` counts those of the step that are alike.
struct op_stretch {
    struct slice slice;
    int64_t times, gpu_ns, idle_ns;
    struct site site;
};

struct pause {
    uint32_t op; // that follows it
    int64_t idle_ns;
    name_id call;     // that takes most of it, if one does
    bool is_overhead; // and that is the profiler's own
    struct site site;
};

// Each operation owns the idle time before it, and as much of its own as no earlier one covers.
// So the sums over any steps add up, however many streams there are.
struct op_cost {
    int64_t busy_ns, idle_ns;
    uint32_t first_blocking_call; // those up to the next operation's were made before its launch
    bool is_left_out, is_blocking, changes_shape, begins_step;
};

struct estimate {
    int64_t low_ns, high_ns;
};

struct graph_audit {
    int64_t launches, empty_launches, tiny_launches, instantiations, captured_launches;
    int64_t ops, eager_ops, gpu_ns, eager_gpu_ns; // in the measured steps
    int64_t distinct, median_nodes, median_launch_ns, instantiate_ns;
    int64_t instantiating_steps;
    bool hides_nodes;
};

enum topic {
    TOPIC_TRACE,
    TOPIC_ESTIMATE,
    TOPIC_GRAPHS,
    TOPIC_COUNT,
};

struct assessment {
    const struct gpu_process *process;
    const struct names *names;
    const struct gpu_op *ops;
    uint32_t op_count;
    int device;   // -1 if the process used none
    size_t place; // among the devices, as they were read
    const char *model;
    int64_t kernels, launched, busy_ns;
    struct op_cost *costs; // one more than there are operations
    VEC(struct blocking_call) blocking_calls;

    // With one step, `steps` is just that one, and any repeats inside it are its layers.
    repeat_list steps; // those after the warm-up
    bool is_repeating;
    int64_t repeats, warm_up_steps;
    int64_t outside_ops; // before the first step and after the last
    int64_t layers, layer_ops;
    struct slice step; // the one that is shown: typical, and nearest the median
    struct site step_site;

    // For a step: medians, but the parts of the idle time are scaled to add up.
    int64_t period_ns, gpu_ns, idle_ns[IDLE_COUNT];
    int64_t kernel_ns, launch_interval_ns, lead_ns, queued_gap_ns, issue_ns;
    int64_t long_pause_ns, long_turn_ns; // within a step, and before one
    double communication, copying;       // their shares of the operations' time

    // Steps, or with few of them one gap, that take far longer than the rest.
    int64_t stalls, stall_ns, measured_ns; // `stall_ns` is the time beyond a usual step's
    struct pause stall;

    VEC(struct blocker) blockers;
    VEC(struct op_stretch) stretches;
    VEC(struct pause) pauses;
    struct graph_audit graphs;

    enum verdict verdict;
    const char *evidence; // prose
    bool is_judged;       // there is a step whose figures mean something
    bool has_blocking_calls;
    struct estimate predicted, unblocked;
    int64_t set_up_ns, break_even; // 0 launches if it may never pay
    finding_list findings[TOPIC_COUNT];
};

struct graph_advice {
    struct arena arena;
    const struct recording *recording;
    VEC(struct assessment) devices; // the most GPU time first; never empty
    finding_list findings;          // about the files
};

// The recording must outlive the advice.
void graph_advise(struct graph_advice *advice, const struct recording *recording);
void graph_advice_free(struct graph_advice *advice);

const char *verdict_name(enum verdict verdict);

// Null if the trace has no record of it.
static inline const struct host_call *assessment_call(const struct assessment *device, uint32_t op)
{
    uint32_t call = device->ops[op].call;
    return call == NO_INDEX ? NULL : &device->process->calls.items[call];
}

static inline const char *assessment_text(const struct assessment *device, name_id name)
{
    return names_text(device->names, name).data;
}
