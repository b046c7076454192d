// The period of a step once its capturable stretches are graphs.
//
// A replay removes the idle time that issuing causes, and nothing else. At best the operations then
// follow each other with no gap. At worst they keep the gaps that queued operations have in this
// trace, the GPU has a little more to do, and the loop's own code stays. What the host still does
// runs beside the GPU, unless the step makes it wait, and then the two add up.
#include "timeline/stages.h"

enum {
    // For copies into static buffers, and clocks that drop under a steadier load.
    EXTRA_GPU_PERCENT = 10,
    LEAST_NODE_GAP_NS = NS_PER_US,
    // The host's cost of a replay, at the slow end of what hipGraphLaunch takes under a profiler.
    GRAPH_LAUNCH_NS = 10 * NS_PER_US,
    NODE_LAUNCH_NS = 3 * NS_PER_US,
    // Several times what ROCm was seen to take, so that the break-even errs on the late side.
    NODE_INSTANTIATE_NS = 20 * NS_PER_US,
};

static struct estimate gpu_side(const struct assessment *device, int64_t eager_ops)
{
    int64_t least_ns = device->gpu_ns + device->idle_ns[IDLE_DEVICE];
    int64_t gaps_ns = quantity_scale(MAX(device->queued_gap_ns, LEAST_NODE_GAP_NS), eager_ops, 1);
    return (struct estimate){
        least_ns, least_ns + quantity_scale(device->gpu_ns, EXTRA_GPU_PERCENT, 100) + gaps_ns};
}

static struct estimate no_slower(const struct assessment *device, int64_t low_ns, int64_t high_ns)
{
    return (struct estimate){MIN(low_ns, device->period_ns), MIN(high_ns, device->period_ns)};
}

static struct estimate overlap(const struct assessment *device, struct estimate gpu,
                               int64_t host_ns, int64_t launch_ns)
{
    return no_slower(device, MAX(gpu.low_ns, host_ns),
                     MAX(gpu.high_ns, host_ns + device->between_ns + launch_ns));
}

void estimate_saving(struct assessment *device)
{
    int64_t ops = slice_length(device->step), eager_ops = 0;
    for (uint32_t i = device->step.first; i < device->step.end; i++)
        eager_ops += !device->ops[i].is_in_graph;
    struct estimate gpu = gpu_side(device, eager_ops);
    int64_t launch_ns = GRAPH_LAUNCH_NS + ops * NODE_LAUNCH_NS;
    int64_t split_launch_ns = launch_ns + device->splits * GRAPH_LAUNCH_NS;
    int64_t kept_ns = device->idle_ns[IDLE_BLOCKER] + device->idle_ns[IDLE_HOST];
    // With no launch records, it is unknown whether the host waits.
    device->predicted =
        device->waits || !device->launched
            ? no_slower(device, gpu.low_ns + kept_ns,
                        gpu.high_ns + kept_ns + device->between_idle_ns + split_launch_ns)
            : overlap(device, gpu, device->pauses_ns + device->blocked_ns, split_launch_ns);
    struct estimate unblocked = overlap(device, gpu, device->pauses_ns, launch_ns);
    device->unblocked = (struct estimate){MIN(unblocked.low_ns, device->predicted.low_ns),
                                          MIN(unblocked.high_ns, device->predicted.high_ns)};

    // Capturing runs the host's code for one step.
    device->set_up_ns = device->period_ns + eager_ops * NODE_INSTANTIATE_NS;
    int64_t saving_ns = device->period_ns - device->predicted.high_ns;
    device->break_even = saving_ns > 0 ? (device->set_up_ns + saving_ns - 1) / saving_ns : 0;
}
