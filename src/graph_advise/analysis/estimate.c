// Estimates the period of a step once its capturable stretches are graphs, by simulating the
// measured steps.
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
    // The host's cost of a replay, at the slow end of what hipGraphLaunch takes under a profiler.
    GRAPH_LAUNCH_NS = 10 * NS_PER_US,
    NODE_LAUNCH_NS = 3 * NS_PER_US,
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

static void advance_host(struct graph_simulation *simulation, const struct assessment *device,
                         const struct gap *gap, bool begins_step)
{
    bool is_blocked = gap->has_blocker && !simulation->is_unblocked;
    // Without launch records, all that is known of a long gap is that the GPU was idle.
    bool waits = (is_blocked && gap->has_wait) || (gap->is_long && !device->ops_with_calls);
    // Part of the time before any launch is that launch's own preparation, which a graph removes.
    int64_t saved_ns = simulation->is_pessimistic ? 0 : device->timing.issue_ns;
    if (waits) {
        int64_t idle_ns = gap->idle_ns[IDLE_BLOCKER] + gap->idle_ns[IDLE_HOST];
        simulation->host_ns = MAX(simulation->host_ns, simulation->gpu_ns);
        simulation->host_ns += MAX(idle_ns - saved_ns, 0);
    } else {
        if (gap->is_long || (begins_step && simulation->is_pessimistic))
            simulation->host_ns += MAX(gap->host_ns - saved_ns, 0);
        if (!simulation->is_unblocked)
            simulation->host_ns += gap->blocked_ns + gap->own_idle_ns;
    }
    if (simulation->is_pessimistic) {
        simulation->host_ns += NODE_LAUNCH_NS;
        if (begins_step || is_blocked)
            simulation->host_ns += GRAPH_LAUNCH_NS;
    }
}

void simulate_op(struct graph_simulation *simulation, const struct assessment *device, uint32_t op,
                 const struct gap *gap, bool begins_step)
{
    advance_host(simulation, device, gap, begins_step);
    int64_t busy_ns = device->costs[op].busy_ns;
    int64_t delay_ns = gap->idle_ns[IDLE_DEVICE];
    if (simulation->is_pessimistic) {
        busy_ns += busy_ns * EXTRA_GPU_PERCENT / 100;
        if (!device->ops[op].is_in_graph)
            delay_ns += MIN(MAX(device->timing.queued_gap_ns, MIN_NODE_GAP_NS), MAX_ISSUE_NS);
    }
    simulation->gpu_ns = MAX(simulation->gpu_ns, simulation->host_ns) + delay_ns + busy_ns;
}

// Adds the step's period in each simulation to `periods`, and restarts the GPU's clock from 0.
static void simulate_step(const struct assessment *device, struct slice step,
                          struct graph_simulation *simulations, sample_list *periods)
{
    for (uint32_t op = step.first; op < step.end; op++) {
        struct gap gap = gap_before(device, op);
        for (size_t i = 0; i < SIMULATION_COUNT; i++)
            simulate_op(&simulations[i], device, op, &gap, op == step.first);
    }
    for (size_t i = 0; i < SIMULATION_COUNT; i++) {
        struct graph_simulation *simulation = &simulations[i];
        VEC_PUSH(&periods[i], simulation->gpu_ns);
        simulation->host_ns = MAX(simulation->host_ns - simulation->gpu_ns, -MAX_DURATION_NS);
        simulation->gpu_ns = 0;
    }
}

static void simulate_median_periods(const struct assessment *device, int64_t *medians_ns)
{
    struct graph_simulation simulations[SIMULATION_COUNT] = {
        [SIMULATION_HIGH] = {.is_pessimistic = true},
        [SIMULATION_UNBLOCKED_LOW] = {.is_unblocked = true},
        [SIMULATION_UNBLOCKED_HIGH] = {.is_pessimistic = true, .is_unblocked = true},
    };
    sample_list periods[SIMULATION_COUNT] = {0};
    // One step that is not counted lets the host get ahead of the GPU.
    simulate_step(device, device->step, simulations, periods);
    for (size_t i = 0; i < SIMULATION_COUNT; i++)
        periods[i].count = 0;
    EACH_MEASURED_STEP (step, device)
        simulate_step(device, step->slice, simulations, periods);
    for (size_t i = 0; i < SIMULATION_COUNT; i++) {
        medians_ns[i] = median_take(&periods[i]);
        VEC_FREE(&periods[i]);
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

struct graph_estimate estimate_saving(const struct assessment *device)
{
    int64_t period_ns = device->timing.period_ns;
    int64_t medians_ns[SIMULATION_COUNT];
    simulate_median_periods(device, medians_ns);
    struct graph_estimate estimate = {.has_blocking_calls = has_blocking_calls(device)};
    estimate.predicted = capped_range(medians_ns[SIMULATION_LOW], medians_ns[SIMULATION_HIGH],
                                      (struct estimate_range){period_ns, period_ns});
    estimate.unblocked = capped_range(medians_ns[SIMULATION_UNBLOCKED_LOW],
                                      medians_ns[SIMULATION_UNBLOCKED_HIGH], estimate.predicted);
    // Capturing runs the host's code for one step.
    estimate.setup_ns = period_ns;
    for (uint32_t i = device->step.first; i < device->step.end; i++)
        if (!device->ops[i].is_in_graph)
            estimate.setup_ns += NODE_INSTANTIATE_NS;
    int64_t saving_ns = period_ns - estimate.predicted.high_ns;
    if (saving_ns > 0)
        estimate.break_even = (estimate.setup_ns + saving_ns - 1) / saving_ns;
    return estimate;
}
