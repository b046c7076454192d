// Estimates the period of a step without the profiler, as it is and once its capturable stretches
// are graphs, by simulating the measured steps.
//
// Without the profiler the host gets to each launch earlier. That shortens the gaps in which the
// GPU waits for it, and any lead that is left carries over until the host waits for the GPU.
//
// A graph removes the host's work of launching, and nothing else. Long pauses and blocking calls
// stay, and overlap the GPU's work unless they make the host wait for it. At the low end of the
// estimate, operations follow each other with no gap. At the high end they keep the gap that queued
// operations have in this trace, the GPU has a little more to do, launching a graph is slow, and
// the host's code between steps stays.
#include "graph_advise/analysis/stages.h"

enum {
    // For copies into static buffers, and clocks that drop under a steadier load.
    EXTRA_GPU_PERCENT = 10,
    MIN_NODE_GAP_NS = NS_PER_US,
    // The host's cost of a replay, at the slow end of what was seen under a profiler.
    GRAPH_LAUNCH_NS = 10 * NS_PER_US,
    CUDA_NODE_LAUNCH_NS = NS_PER_US,
    ROCM_NODE_LAUNCH_NS = 3 * NS_PER_US,
    // A step too short for a graph of its own shares one with others.
    STEPS_IN_SHARED_GRAPH = 20,
    // Several times what ROCm was seen to take, so that the break-even errs on the late side.
    NODE_INSTANTIATE_NS = 20 * NS_PER_US,
};

enum {
    SIMULATION_LOW,
    SIMULATION_HIGH,
    SIMULATION_UNBLOCKED_LOW,
    SIMULATION_UNBLOCKED_HIGH,
    SIMULATION_COUNT,
};

struct eager_simulation {
    int64_t lead_ns;  // how much earlier the host is than the GPU, compared with the trace
    int64_t saved_ns; // in the current step
    double by_cause[IDLE_COUNT]; // in all steps
    sample_list steps;           // the time saved in each
};

static int64_t node_gap_ns(const struct assessment *device)
{
    return MIN(MAX(device->timing.queued_gap_ns, MIN_NODE_GAP_NS), MAX_ISSUE_NS);
}

static void simulate_eager_op(struct eager_simulation *simulation, const struct assessment *device,
                              const struct gap *gap, int64_t overhead_ns)
{
    static const enum idle_cause causes[] = {IDLE_LAUNCH, IDLE_HOST, IDLE_BLOCKER};
    if (gap->has_wait)
        simulation->lead_ns = 0;
    simulation->lead_ns += overhead_ns;
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        int64_t removable_ns = gap->idle_ns[causes[i]] - node_gap_ns(device);
        if (removable_ns <= 0)
            continue;
        int64_t saved_ns = MIN(removable_ns, simulation->lead_ns);
        simulation->lead_ns -= saved_ns;
        simulation->saved_ns += saved_ns;
        simulation->by_cause[causes[i]] += (double)saved_ns;
    }
}

static void advance_host(struct graph_simulation *simulation, const struct assessment *device,
                         uint32_t op, const struct gap *gap, bool begins_step)
{
    bool is_blocked = gap->has_blocker && !simulation->is_unblocked;
    // Without launch records, all that is known of a long gap is that the GPU was idle.
    bool waits = (is_blocked && gap->has_wait) || (gap->is_long && !device->ops_with_calls);
    // Part of the time before any launch is that launch's own preparation, which a graph removes.
    int64_t saved_ns = 0;
    if (waits || gap->is_long || begins_step) {
        if (simulation->is_pessimistic)
            saved_ns = overhead_before(device, op, OVERHEAD_LOW);
        else
            saved_ns = MAX(overhead_before(device, op, OVERHEAD_HIGH), device->timing.issue_ns);
    }
    int64_t steps = device->estimate.steps_in_graph;
    if (waits) {
        int64_t idle_ns = gap->idle_ns[IDLE_BLOCKER] + gap->idle_ns[IDLE_HOST];
        simulation->host_ns = MAX(simulation->host_ns, simulation->gpu_ns);
        simulation->host_ns += MAX(idle_ns - saved_ns, 0);
    } else {
        if (gap->is_long || (begins_step && simulation->is_pessimistic && steps == 1))
            simulation->host_ns += MAX(gap->host_ns - saved_ns, 0);
        if (!simulation->is_unblocked)
            simulation->host_ns += gap->blocked_ns + gap->own_idle_ns;
    }
    if (simulation->is_pessimistic) {
        simulation->host_ns += device->process->is_rocm ? ROCM_NODE_LAUNCH_NS : CUDA_NODE_LAUNCH_NS;
        if (begins_step || is_blocked)
            simulation->host_ns += GRAPH_LAUNCH_NS / steps;
    }
}

void simulate_op(struct graph_simulation *simulation, const struct assessment *device, uint32_t op,
                 const struct gap *gap, bool begins_step)
{
    advance_host(simulation, device, op, gap, begins_step);
    int64_t busy_ns = device->costs[op].busy_ns;
    int64_t delay_ns = gap->idle_ns[IDLE_DEVICE];
    if (simulation->is_pessimistic) {
        busy_ns += busy_ns * EXTRA_GPU_PERCENT / 100;
        if (!device->ops[op].is_in_graph)
            delay_ns += node_gap_ns(device);
    }
    simulation->gpu_ns = MAX(simulation->gpu_ns, simulation->host_ns) + delay_ns + busy_ns;
}

struct simulations {
    struct eager_simulation eager[OVERHEAD_LEVELS];
    struct graph_simulation graphed[SIMULATION_COUNT];
    size_t graphed_count; // the unblocked ones differ only if there are blocking calls
    sample_list periods[SIMULATION_COUNT];
};

// Samples the step in each simulation if it `counts`, and restarts the GPU's clock from 0.
static void simulate_step(const struct assessment *device, struct slice step, bool counts,
                          struct simulations *all)
{
    for (uint32_t op = step.first; op < step.end; op++) {
        struct gap gap = gap_before(device, op);
        for (size_t i = 0; i < all->graphed_count; i++)
            simulate_op(&all->graphed[i], device, op, &gap, op == step.first);
        for (enum overhead_level i = 0; device->ops_with_calls && i < OVERHEAD_LEVELS; i++)
            simulate_eager_op(&all->eager[i], device, &gap, overhead_before(device, op, i));
    }
    for (size_t i = 0; i < all->graphed_count; i++) {
        struct graph_simulation *simulation = &all->graphed[i];
        if (counts)
            VEC_PUSH(&all->periods[i], simulation->gpu_ns);
        simulation->host_ns = MAX(simulation->host_ns - simulation->gpu_ns, -MAX_DURATION_NS);
        simulation->gpu_ns = 0;
    }
    for (size_t i = 0; i < OVERHEAD_LEVELS; i++) {
        if (counts && device->ops_with_calls)
            VEC_PUSH(&all->eager[i].steps, all->eager[i].saved_ns);
        all->eager[i].saved_ns = 0;
        // A single step is taken to start on an idle GPU.
        if (!device->is_repeating)
            all->eager[i].lead_ns = 0;
    }
}

static int64_t take_median(sample_list *samples)
{
    int64_t median_ns = median_take(samples);
    VEC_FREE(samples);
    return median_ns;
}

static void set_unprofiled(struct graph_estimate *estimate, const struct step_timing *timing,
                           struct eager_simulation *eager)
{
    int64_t periods_ns[OVERHEAD_LEVELS];
    for (size_t i = 0; i < OVERHEAD_LEVELS; i++) {
        int64_t median_ns = take_median(&eager[i].steps);
        periods_ns[i] = MAX(timing->period_ns - median_ns, timing->gpu_ns);
    }
    estimate->unprofiled =
        (struct estimate_range){periods_ns[OVERHEAD_HIGH], periods_ns[OVERHEAD_LOW]};
    estimate->unprofiled_ns = periods_ns[OVERHEAD_LIKELY];
    const double *by_cause = eager[OVERHEAD_LIKELY].by_cause;
    double all_ns = 0, saved_ns = (double)(timing->period_ns - estimate->unprofiled_ns);
    for (enum idle_cause cause = 0; cause < IDLE_COUNT; cause++)
        all_ns += by_cause[cause];
    for (enum idle_cause cause = 0; cause < IDLE_COUNT; cause++) {
        int64_t part_ns = (int64_t)(saved_ns * by_cause[cause] / MAX(all_ns, 1));
        estimate->idle_ns[cause] = MAX(timing->idle_ns[cause] - part_ns, 0);
    }
}

static struct estimate_range capped_range(int64_t low_ns, int64_t high_ns,
                                          struct estimate_range cap)
{
    high_ns = MIN(high_ns, cap.high_ns);
    low_ns = MIN(low_ns, cap.low_ns);
    return (struct estimate_range){MIN(low_ns, high_ns), high_ns};
}

static bool has_blocking_calls(const struct assessment *device)
{
    EACH_MEASURED_STEP (step, device)
        for (uint32_t op = step->slice.first; op < step->slice.end; op++)
            if (slice_length(blocking_calls_before(device, op)) &&
                gap_before(device, op).has_blocker)
                return true;
    return false;
}

static void simulate_steps(struct assessment *device)
{
    struct graph_estimate *estimate = &device->estimate;
    struct simulations all = {
        .graphed[SIMULATION_HIGH] = {.is_pessimistic = true},
        .graphed[SIMULATION_UNBLOCKED_LOW] = {.is_unblocked = true},
        .graphed[SIMULATION_UNBLOCKED_HIGH] = {.is_pessimistic = true, .is_unblocked = true},
        .graphed_count = device->blocking_calls.count ? SIMULATION_COUNT : SIMULATION_UNBLOCKED_LOW,
    };
    // One step that is not counted lets the host get ahead of the GPU.
    simulate_step(device, device->step, false, &all);
    EACH_MEASURED_STEP (step, device)
        if (step_is_sampled(device, step))
            simulate_step(device, step->slice, true, &all);
    set_unprofiled(estimate, &device->timing, all.eager);
    int64_t period_ns = device->timing.period_ns, medians_ns[SIMULATION_COUNT];
    for (size_t i = 0; i < SIMULATION_COUNT; i++) {
        medians_ns[i] = period_ns;
        if (i < all.graphed_count)
            medians_ns[i] = take_median(&all.periods[i]);
    }
    estimate->predicted = capped_range(medians_ns[SIMULATION_LOW], medians_ns[SIMULATION_HIGH],
                                       (struct estimate_range){period_ns, period_ns});
    estimate->unblocked = capped_range(medians_ns[SIMULATION_UNBLOCKED_LOW],
                                       medians_ns[SIMULATION_UNBLOCKED_HIGH], estimate->predicted);
}

void estimate_saving(struct assessment *device)
{
    struct graph_estimate *estimate = &device->estimate;
    estimate->has_blocking_calls = device->blocking_calls.count && has_blocking_calls(device);
    estimate->steps_in_graph = 1;
    if (device->is_repeating && slice_length(device->step) < MIN_USEFUL_NODES &&
        !slice_length(blocking_calls_before(device, device->step.first)))
        estimate->steps_in_graph = STEPS_IN_SHARED_GRAPH;
    simulate_steps(device);
    // Capturing runs the host's code once.
    estimate->setup_ns = estimate->unprofiled_ns;
    for (uint32_t i = device->step.first; i < device->step.end; i++)
        if (!device->ops[i].is_in_graph)
            estimate->setup_ns += NODE_INSTANTIATE_NS;
    int64_t saving_ns = estimate->unprofiled_ns - estimate->predicted.high_ns;
    if (saving_ns > 0)
        estimate->break_even = (estimate->setup_ns + saving_ns - 1) / saving_ns;
    estimate->setup_ns *= estimate->steps_in_graph;
}

static double ratio(int64_t before_ns, int64_t after_ns)
{
    return (double)MAX(before_ns, 1) / (double)MAX(after_ns, 1);
}

struct graph_speedup estimate_speedup(const struct graph_estimate *estimate,
                                      struct estimate_range graphed)
{
    return (struct graph_speedup){
        ratio(estimate->unprofiled.low_ns, graphed.high_ns),
        ratio(estimate->unprofiled_ns, graphed.low_ns + (graphed.high_ns - graphed.low_ns) / 2),
        ratio(estimate->unprofiled.high_ns, graphed.low_ns),
    };
}
