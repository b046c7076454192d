// The figures of a typical step, taken from the GPU's side, without the warm-up and the stalls.
#include "timeline/stages.h"

enum {
    // Issuing an operation takes a framework up to a few hundred microseconds. A pause is long if
    // it is many times this trace's usual one, within these bounds.
    LONG_PAUSE_FACTOR = 20,
    LEAST_LONG_PAUSE_NS = 200 * NS_PER_US,
    MOST_LONG_PAUSE_NS = NS_PER_MS,
    STALL_FACTOR = 3,
    LEAST_SETTLED_STEPS = 3,
    MOST_STEPS_IN_DETAIL = 20000,
};

enum figure {
    FIGURE_PAUSES = IDLE_COUNT,
    FIGURE_BLOCKED,
    FIGURE_BETWEEN,
    FIGURE_BETWEEN_IDLE,
    FIGURE_WAITS,
    FIGURE_SPLITS,
    FIGURE_COUNT,
};

static int64_t median_period_ns(const struct assessment *device, size_t first)
{
    sample_list samples = {0};
    for (size_t i = first; i < device->steps.count; i++)
        if (device->steps.items[i].likeness != LIKENESS_OTHER)
            VEC_PUSH(&samples, slice_period_ns(device, device->steps.items[i].slice));
    int64_t median_ns = median_take(&samples);
    VEC_FREE(&samples);
    return median_ns;
}

// The first step has no step before it, and so no period. Those after it are warm-up for as long
// as they take half as long again as the last ones.
static void drop_warm_up(struct assessment *device)
{
    repeat_list *steps = &device->steps;
    size_t late = MIN(steps->count - MIN(steps->count - 1, LEAST_SETTLED_STEPS),
                      steps->count - steps->count / 4);
    int64_t settled_ns = median_period_ns(device, late);
    size_t first = 1;
    for (; first + 1 < steps->count; first++) {
        const struct repeat *step = &steps->items[first];
        if (step->likeness != LIKENESS_OTHER &&
            slice_period_ns(device, step->slice) <= settled_ns + settled_ns / 2)
            break;
        device->warm_up_steps += step->likeness != LIKENESS_OTHER;
    }
    device->warm_up_steps += device->warm_up_steps > 0;
    steps->count -= first;
    memmove(steps->items, steps->items + first, steps->count * sizeof *steps->items);
}

static void leave_out_stall(struct assessment *device)
{
    struct slice all = {device->steps.items[0].slice.first, VEC_LAST(&device->steps)->slice.end};
    uint32_t longest = all.first;
    int64_t second_ns = 0;
    for (uint32_t i = all.first + 1; i < all.end; i++) {
        int64_t idle_ns = device->costs[i].idle_ns, longest_ns = device->costs[longest].idle_ns;
        second_ns = MAX(second_ns, MIN(idle_ns, longest_ns));
        longest = idle_ns > longest_ns ? i : longest;
    }
    struct op_cost *cost = &device->costs[longest];
    if (cost->idle_ns < NS_PER_MS || cost->idle_ns < STALL_FACTOR * second_ns ||
        cost->idle_ns < slice_period_ns(device, all) / 10)
        return;
    device->stalls = 1;
    device->stall_ns = cost->idle_ns;
    device->stall = (struct pause){.op = longest, .idle_ns = cost->idle_ns};
    cost->idle_ns = 0;
    cost->is_left_out = true;
}

// Whatever lies between the steps counts too, but only with its idle time.
static void count_stalls(struct assessment *device)
{
    VEC_EACH (step, &device->steps) {
        int64_t period_ns = slice_period_ns(device, step->slice), idle_ns = 0;
        struct pause longest = {0};
        for (uint32_t i = step->slice.first; i < step->slice.end; i++) {
            idle_ns += device->costs[i].idle_ns;
            if (device->costs[i].idle_ns > longest.idle_ns)
                longest = (struct pause){.op = i, .idle_ns = device->costs[i].idle_ns};
        }
        device->measured_ns += period_ns;
        if (idle_ns / STALL_FACTOR <= device->period_ns || longest.idle_ns < LEAST_LONG_PAUSE_NS)
            continue;
        device->stalls++;
        device->stall_ns += idle_ns;
        device->stall = longest.idle_ns > device->stall.idle_ns ? longest : device->stall;
    }
}

static void choose_shown_step(struct assessment *device)
{
    int64_t best = INT64_MAX;
    bool is_same = false;
    EACH_MEASURED_STEP(step, device) {
        int64_t distance = llabs(slice_period_ns(device, step->slice) - device->period_ns);
        bool same = step->likeness == LIKENESS_SAME;
        if (same == is_same ? distance < best : same) {
            device->step = step->slice;
            best = distance;
            is_same = same;
        }
    }
}

static bool is_communication(str name)
{
    static const char *const parts[] = {"nccl", "rccl", "msccl", "cross_device_reduce", "nvshmem"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (str_contains(name, parts[i]))
            return true;
    return false;
}

// The pace of the shown step, which sets the scale for the gaps of all.
static void measure_pace(struct assessment *device)
{
    sample_list durations = {0}, intervals = {0}, leads = {0}, queued = {0};
    struct map communicates = {0};
    double all_ns = 0, communication_ns = 0;
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct gpu_op *op = &device->ops[i];
        const struct host_call *call = assessment_call(device, i),
                               *last = i ? assessment_call(device, i - 1) : NULL;
        int64_t idle_ns = device->costs[i].idle_ns, duration_ns = op->end_ns - op->start_ns;
        VEC_PUSH(&durations, duration_ns);
        if (call && last && call != last)
            VEC_PUSH(&intervals, MIN(llabs(call->start_ns - last->start_ns), LONGEST_DURATION_NS));
        else if (!device->launched && idle_ns)
            VEC_PUSH(&intervals, idle_ns);
        if (call)
            VEC_PUSH(&leads, op->start_ns - call->start_ns);
        if (call && call->end_ns < op->start_ns - idle_ns)
            VEC_PUSH(&queued, idle_ns);
        if (map_get(&communicates, op->name) == MAP_ABSENT)
            map_put(&communicates, op->name, is_communication(names_text(device->names, op->name)));
        all_ns += (double)duration_ns;
        communication_ns += map_get(&communicates, op->name) ? (double)duration_ns : 0;
    }
    device->kernel_ns = median_take(&durations);
    device->launch_interval_ns = median_take(&intervals);
    device->lead_ns = median_take(&leads);
    device->queued_gap_ns = median_take(&queued);
    device->communication = all_ns > 0 ? communication_ns / all_ns : 0;
    int64_t long_ns = slice_length(device->step) < LEAST_USEFUL_NODES
                          ? 0
                          : LONG_PAUSE_FACTOR * device->launch_interval_ns;
    device->long_pause_ns = MIN(MAX(long_ns, LEAST_LONG_PAUSE_NS), MOST_LONG_PAUSE_NS);
    map_free(&communicates);
    VEC_FREE(&durations);
    VEC_FREE(&intervals);
    VEC_FREE(&leads);
    VEC_FREE(&queued);
}

static void sample_step(const struct assessment *device, struct slice step, sample_list *samples)
{
    int64_t figures[FIGURE_COUNT] = {0};
    for (uint32_t i = step.first; i < step.end; i++) {
        struct gap gap = gap_before(device, i);
        for (enum idle cause = 0; cause < IDLE_COUNT; cause++)
            figures[cause] += gap.idle_ns[cause];
        figures[FIGURE_PAUSES] += gap.is_long ? gap.host_ns : 0;
        figures[FIGURE_BLOCKED] += gap.blocked_ns;
        figures[FIGURE_WAITS] += gap.has_wait;
        figures[FIGURE_SPLITS] += gap.has_blocker && i > step.first;
        if (i == step.first && !gap.is_long) {
            figures[FIGURE_BETWEEN] = gap.host_ns;
            figures[FIGURE_BETWEEN_IDLE] = gap.idle_ns[IDLE_LAUNCH];
        }
    }
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        VEC_PUSH(&samples[i], figures[i]);
}

// Medians do not add up by themselves. The largest part takes what rounding leaves.
static void share_idle_time(struct assessment *device, const int64_t *medians)
{
    int64_t sum_ns = 0, idle_ns = device->period_ns - device->gpu_ns, left_ns = idle_ns;
    enum idle largest = IDLE_LAUNCH;
    for (enum idle cause = 0; cause < IDLE_COUNT; cause++) {
        sum_ns += medians[cause];
        largest = medians[cause] > medians[largest] ? cause : largest;
    }
    for (enum idle cause = 0; cause < IDLE_COUNT; cause++) {
        device->idle_ns[cause] = quantity_scale(idle_ns, medians[cause], sum_ns);
        left_ns -= device->idle_ns[cause];
    }
    device->idle_ns[largest] += left_ns;
}

static void measure_parts(struct assessment *device)
{
    sample_list samples[FIGURE_COUNT] = {0}, busy = {0};
    size_t skipped = (device->steps.count - MIN(device->steps.count, MOST_STEPS_IN_DETAIL)) / 2;
    EACH_MEASURED_STEP(step, device) {
        VEC_PUSH(&busy, 0);
        for (uint32_t i = step->slice.first; i < step->slice.end; i++)
            *VEC_LAST(&busy) += device->costs[i].busy_ns;
        if (step >= device->steps.items + skipped && samples[0].count < MOST_STEPS_IN_DETAIL)
            sample_step(device, step->slice, samples);
    }
    int64_t medians[FIGURE_COUNT];
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        medians[i] = median_take(&samples[i]);
        VEC_FREE(&samples[i]);
    }
    device->gpu_ns = median_take(&busy);
    VEC_FREE(&busy);
    share_idle_time(device, medians);
    device->pauses_ns = medians[FIGURE_PAUSES];
    device->blocked_ns = medians[FIGURE_BLOCKED];
    device->between_ns = medians[FIGURE_BETWEEN];
    device->between_idle_ns = medians[FIGURE_BETWEEN_IDLE];
    device->waits = medians[FIGURE_WAITS];
    device->splits = medians[FIGURE_SPLITS];
}

void steps_measure(struct assessment *device)
{
    if (device->is_repeating)
        drop_warm_up(device);
    // The lower median passes over one stall in two periods, but not in one.
    if (device->steps.count == 1)
        leave_out_stall(device);
    device->period_ns = median_period_ns(device, 0);
    if (device->steps.count > 1)
        count_stalls(device);
    choose_shown_step(device);
    measure_pace(device);
    measure_parts(device);
}
