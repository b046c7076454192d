// Estimates the host time that the profiler took before each launch, from the number of events that
// it recorded there. bench/graph_advise/overhead.py measures how good these costs are.
#include "graph_advise/analysis/stages.h"

// The cost of recording one event, on a host where aten::as_strided is recorded as USUAL_VIEW_NS.
enum {
    OPERATOR_NS = 650,
    SHAPES_NS = 450, // more, with record_shapes
    ALLOCATION_NS = 250,
    USUAL_VIEW_NS = 300,
    MIN_VIEW_NS = 200,
    MAX_VIEW_NS = 900,
};

enum {
    // The profiler's part of a short Python function, and what is assumed if there are too few.
    FRAME_PERCENT = 90,
    USUAL_FRAME_NS = 650,
    MAX_FRAME_NS = 1500,
    // The runtime profiler's part of a launch.
    LAUNCH_PERCENT = 25,
    MAX_LAUNCH_NS = 3 * NS_PER_US,
    // The most that is taken off the time from one launch to the next.
    MAX_PERCENT = 80,
    // The ends of the range, as shares of that cost. The high end leaves at least this share of the
    // program's own time.
    LOW_PERCENT = 70,
    HIGH_PERCENT = 250,
    MIN_REST_PERCENT = 30,
    // The host's speed is measured around this many launches, from at least so many events.
    SAMPLED_OPS = 2000,
    MIN_SAMPLES = 10,
};

struct event_costs {
    int64_t frame_ns, allocation_ns, operator_ns, annotation_ns;
};

static int shortest_first(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

// The sample with a quarter or a half of them below it. Older traces count whole microseconds, and
// may give 0. This frees the list.
static int64_t take_quantile(sample_list *samples, size_t divisor, int64_t fallback_ns)
{
    int64_t quantile_ns = 0;
    if (samples->count >= MIN_SAMPLES) {
        VEC_SORT(samples, shortest_first);
        quantile_ns = samples->items[samples->count / divisor];
    }
    VEC_FREE(samples);
    return quantile_ns ? quantile_ns : fallback_ns;
}

// From the start of a function that calls no other to the start of the next lies the recording of
// one frame. For the shortest, such as len(), that is nearly all.
static int64_t frame_cost_ns(range_list *frames)
{
    sample_list samples = {0};
    VEC_SORT(frames, ranges_outermost_first);
    for (size_t i = 1; i < frames->count; i++) {
        const struct host_range *frame = &frames->items[i - 1], *next = frame + 1;
        if (next->thread == frame->thread && next->start_ns >= frame->end_ns)
            VEC_PUSH(&samples, next->start_ns - frame->start_ns);
    }
    int64_t short_ns = take_quantile(&samples, 4, USUAL_FRAME_NS);
    return MIN(short_ns, MAX_FRAME_NS) * FRAME_PERCENT / 100;
}

// aten::as_strided does the same small work whatever its tensor, so it shows the speed of the host.
static struct event_costs measure_costs(const struct assessment *device,
                                        const int64_t *launch_times)
{
    const struct gpu_process *process = device->process;
    uint32_t margin = (device->op_count - MIN(device->op_count, SAMPLED_OPS)) / 2;
    int64_t first_ns = launch_times[margin], last_ns = launch_times[device->op_count - 1 - margin];
    sample_list views = {0};
    range_list frames = {0};
    VEC_EACH (range, &process->ranges) {
        if (range->start_ns < first_ns || range->start_ns > last_ns)
            continue;
        if (range->kind == RANGE_FRAME)
            VEC_PUSH(&frames, *range);
        else if (str_is(names_text(device->names, range->name), "aten::as_strided"))
            VEC_PUSH(&views, range->end_ns - range->start_ns);
    }
    int64_t view_ns = take_quantile(&views, 2, USUAL_VIEW_NS);
    view_ns = MIN(MAX(view_ns, MIN_VIEW_NS), MAX_VIEW_NS);
    int64_t operator_ns = process->has_shapes ? OPERATOR_NS + SHAPES_NS : OPERATOR_NS;
    struct event_costs costs = {.frame_ns = frame_cost_ns(&frames),
                                .allocation_ns = ALLOCATION_NS * view_ns / USUAL_VIEW_NS};
    VEC_FREE(&frames);
    // XLA, NVTX and ROCTx note only a time and a name. PyTorch's emit_nvtx does more.
    if (process->profiler != PROFILER_XLA)
        costs.operator_ns = operator_ns * view_ns / USUAL_VIEW_NS;
    if (process->profiler == PROFILER_PYTORCH)
        costs.annotation_ns = costs.operator_ns;
    return costs;
}

static int64_t cost_ns(const struct event_costs *costs, const struct host_range *range)
{
    if (range->kind == RANGE_FRAME)
        return costs->frame_ns;
    if (range->kind == RANGE_ANNOTATION)
        return costs->annotation_ns;
    return range->name ? costs->operator_ns : costs->allocation_ns;
}

static void charge(struct op_cost *cost, int64_t overhead_ns)
{
    cost->overhead_ns = (uint32_t)MIN(cost->overhead_ns + overhead_ns, UINT32_MAX);
}

void overhead_compute(struct assessment *device, const int64_t *launch_times)
{
    struct map threads = {0};
    for (uint32_t op = 0; op < device->op_count; op++) {
        const struct host_call *call = assessment_call(device, op);
        const struct host_call *previous = previous_call(device, op);
        if (!call || call == previous)
            continue;
        if (!previous || previous->thread != call->thread)
            map_put(&threads, call->thread, 0);
        charge(&device->costs[op],
               MIN((call->end_ns - call->start_ns) * LAUNCH_PERCENT / 100, MAX_LAUNCH_NS));
    }
    struct event_costs costs = measure_costs(device, launch_times);
    uint32_t op = 0;
    VEC_EACH (range, &device->process->ranges) {
        int64_t overhead_ns = cost_ns(&costs, range);
        if (!overhead_ns || map_get(&threads, range->thread) == MAP_ABSENT)
            continue;
        op = first_launch_from(device, launch_times, range->start_ns, op);
        charge(&device->costs[op], overhead_ns);
    }
    map_free(&threads);
}

int64_t overhead_before(const struct assessment *device, uint32_t op, enum overhead_level level)
{
    const struct host_call *call = assessment_call(device, op);
    const struct host_call *previous = previous_call(device, op);
    if (!call || !previous || device->costs[op].is_excluded)
        return 0;
    int64_t interval_ns = MIN(MAX(call->end_ns - previous->end_ns, 0), MAX_DURATION_NS);
    int64_t likely_ns = MIN(device->costs[op].overhead_ns, interval_ns * MAX_PERCENT / 100);
    if (level == OVERHEAD_LOW)
        return likely_ns * LOW_PERCENT / 100;
    if (level == OVERHEAD_HIGH)
        return MIN(likely_ns * HIGH_PERCENT / 100,
                   interval_ns - (interval_ns - likely_ns) * MIN_REST_PERCENT / 100);
    return likely_ns;
}
