// The period of a step once its capturable stretches are graphs, found by playing the steps again.
//
// A graph takes away the host's work of issuing, and nothing else. Long pauses and blocking calls
// stay, and run beside the GPU unless they make the host wait for it. At best the operations follow
// each other with no gap. At worst they keep the gaps that queued operations have in this trace,
// the GPU has a little more to do, launching is slow, and the loop's own code stays.
#include "graph_advise/analysis/stages.h"

enum {
    REPLAYS = 4, // the two ends of the estimate, with the blocking calls and without
    // For copies into static buffers, and clocks that drop under a steadier load.
    EXTRA_GPU_PERCENT = 10,
    MIN_NODE_GAP_NS = NS_PER_US,
    // The host's cost of a replay, at the slow end of what hipGraphLaunch takes under a profiler.
    GRAPH_LAUNCH_NS = 10 * NS_PER_US,
    NODE_LAUNCH_NS = 3 * NS_PER_US,
    // Several times what ROCm was seen to take, so that the break-even errs on the late side.
    NODE_INSTANTIATE_NS = 20 * NS_PER_US,
};

void replay_op(struct replay *replay, const struct assessment *device, uint32_t op,
               const struct gap *gap, bool begins_step)
{
    bool is_blocked = gap->has_blocker && !replay->is_unblocked;
    // With no launch records, all that is known of a long gap is that the GPU was idle.
    bool waits = (is_blocked && gap->has_wait) || (gap->is_long && !device->launched);
    // Part of the time before any launch is that launch's own preparation.
    int64_t spared_ns = replay->is_cautious ? 0 : device->issue_ns;
    if (waits)
        replay->host_ns = MAX(replay->host_ns, replay->gpu_ns) +
                          MAX(gap->idle_ns[IDLE_BLOCKER] + gap->idle_ns[IDLE_HOST] - spared_ns, 0);
    else if (gap->is_long || (begins_step && replay->is_cautious))
        replay->host_ns += MAX(gap->host_ns - spared_ns, 0);
    if (!waits && !replay->is_unblocked)
        replay->host_ns += gap->blocked_ns + gap->own_idle_ns;
    int64_t busy_ns = device->costs[op].busy_ns, delay_ns = gap->idle_ns[IDLE_DEVICE];
    if (replay->is_cautious) {
        replay->host_ns += NODE_LAUNCH_NS + (begins_step || is_blocked ? GRAPH_LAUNCH_NS : 0);
        busy_ns += busy_ns * EXTRA_GPU_PERCENT / 100;
        if (!device->ops[op].is_in_graph)
            delay_ns += MIN(MAX(device->queued_gap_ns, MIN_NODE_GAP_NS), MAX_ISSUE_NS);
    }
    replay->gpu_ns = MAX(replay->gpu_ns, replay->host_ns) + delay_ns + busy_ns;
}

// Adds each replay's period to its samples. The clocks start again from the GPU's.
static void play_step(struct assessment *device, struct slice step, struct replay *replays,
                      sample_list *periods)
{
    for (uint32_t op = step.first; op < step.end; op++) {
        struct gap gap = gap_before(device, op);
        device->has_blocking_calls |= gap.has_blocker;
        for (size_t i = 0; i < REPLAYS; i++)
            replay_op(&replays[i], device, op, &gap, op == step.first);
    }
    for (size_t i = 0; i < REPLAYS; i++) {
        VEC_PUSH(&periods[i], replays[i].gpu_ns);
        replays[i].host_ns = MAX(replays[i].host_ns - replays[i].gpu_ns, -MAX_DURATION_NS);
        replays[i].gpu_ns = 0;
    }
}

static void predict(struct assessment *device)
{
    struct replay replays[REPLAYS] = {{.is_cautious = false},
                                      {.is_cautious = true},
                                      {.is_unblocked = true},
                                      {.is_cautious = true, .is_unblocked = true}};
    sample_list periods[REPLAYS] = {0};
    // A step before the first lets the host get as far ahead as it will.
    play_step(device, device->step, replays, periods);
    for (size_t i = 0; i < REPLAYS; i++)
        periods[i].count = 0;
    EACH_MEASURED_STEP (step, device)
        play_step(device, step->slice, replays, periods);
    int64_t ends_ns[REPLAYS];
    for (size_t i = 0; i < REPLAYS; i++) {
        int64_t median_ns = median_take(&periods[i]);
        ends_ns[i] = MIN(median_ns, replays[i].is_unblocked ? ends_ns[i - 2] : device->period_ns);
        VEC_FREE(&periods[i]);
    }
    device->predicted = (struct estimate){MIN(ends_ns[0], ends_ns[1]), ends_ns[1]};
    device->unblocked = (struct estimate){MIN(ends_ns[2], ends_ns[3]), ends_ns[3]};
}

void estimate_saving(struct assessment *device)
{
    int64_t eager_ops = 0;
    sample_list issues = {0};
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        struct gap gap = gap_before(device, i);
        eager_ops += !device->ops[i].is_in_graph;
        if (!device->ops[i].is_in_graph && !gap.is_long && !gap.has_blocker)
            VEC_PUSH(&issues, gap.host_ns);
    }
    device->issue_ns = median_take(&issues);
    VEC_FREE(&issues);
    predict(device);
    // Capturing runs the host's code for one step.
    device->set_up_ns = device->period_ns + eager_ops * NODE_INSTANTIATE_NS;
    int64_t saving_ns = device->period_ns - device->predicted.high_ns;
    device->break_even = saving_ns > 0 ? (device->set_up_ns + saving_ns - 1) / saving_ns : 0;
}
