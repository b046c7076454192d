// The figures of a typical step, taken from the GPU's side, without the warm-up and the stalls.
#include "graph_advise/analysis/stages.h"

enum {
    // A pause is long if it is many times this trace's usual one.
    LONG_PAUSE_FACTOR = 20,
    MIN_LONG_PAUSE_NS = 200 * NS_PER_US,
    STALL_FACTOR = 3,
    MIN_SETTLED_STEPS = 3,
};

// Of two periods it is the lower, which passes over one stall.
static int64_t median_period_ns(const struct assessment *device, size_t first)
{
    sample_list samples = {0}, negated = {0};
    for (size_t i = first; i < device->steps.count; i++) {
        if (device->steps.items[i].likeness != LIKENESS_OTHER) {
            VEC_PUSH(&samples, slice_period_ns(device, device->steps.items[i].slice));
            VEC_PUSH(&negated, -*VEC_LAST(&samples));
        }
    }
    bool has_few = samples.count <= 2;
    int64_t lower_ns = median_take(&samples), upper_ns = -median_take(&negated);
    VEC_FREE(&samples);
    VEC_FREE(&negated);
    // The middle of two kinds of step is like neither.
    return has_few || upper_ns - lower_ns > lower_ns / 4 ? lower_ns
                                                         : lower_ns + (upper_ns - lower_ns) / 2;
}

// The first step has no step before it, and so no period. Those after it are warm-up for as long
// as they take half as long again as the last ones.
static void drop_warm_up(struct assessment *device)
{
    repeat_list *steps = &device->steps;
    size_t late = MIN(steps->count - MIN(steps->count - 1, MIN_SETTLED_STEPS),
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
        int64_t extra_ns = MIN(idle_ns, period_ns - device->period_ns);
        if (MIN(extra_ns, longest.idle_ns) < MAX(device->period_ns / 2, MIN_LONG_PAUSE_NS))
            continue;
        device->stalls++;
        device->stall_ns += extra_ns;
        device->stall = longest.idle_ns > device->stall.idle_ns ? longest : device->stall;
    }
}

static void choose_shown_step(struct assessment *device)
{
    int64_t best = INT64_MAX;
    bool is_same = false;
    EACH_MEASURED_STEP (step, device) {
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

static void measure_shares(struct assessment *device)
{
    struct map communicates = {0};
    double all_ns = 0;
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct gpu_op *op = &device->ops[i];
        double duration_ns = (double)(op->end_ns - op->start_ns);
        if (map_get(&communicates, op->name) == MAP_ABSENT)
            map_put(&communicates, op->name, is_communication(names_text(device->names, op->name)));
        all_ns += duration_ns;
        device->communication += map_get(&communicates, op->name) ? duration_ns : 0;
        device->copying += op->kind == OP_COPY ? duration_ns : 0;
    }
    device->communication /= MAX(all_ns, 1);
    device->copying /= MAX(all_ns, 1);
    map_free(&communicates);
}

// The pace of the shown step, which sets the scale for the gaps of all.
static void measure_pace(struct assessment *device)
{
    sample_list durations = {0}, intervals = {0}, leads = {0}, queued = {0};
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct gpu_op *op = &device->ops[i];
        const struct host_call *call = assessment_call(device, i),
                               *last = i ? assessment_call(device, i - 1) : NULL;
        int64_t idle_ns = device->costs[i].idle_ns, duration_ns = op->end_ns - op->start_ns;
        VEC_PUSH(&durations, duration_ns);
        if (call && last && call != last)
            VEC_PUSH(&intervals, MIN(llabs(call->start_ns - last->start_ns), MAX_DURATION_NS));
        else if (!device->launched && idle_ns)
            VEC_PUSH(&intervals, idle_ns);
        if (call)
            VEC_PUSH(&leads, op->start_ns - call->start_ns);
        if (call && call->end_ns < op->start_ns - idle_ns)
            VEC_PUSH(&queued, idle_ns);
    }
    device->kernel_ns = median_take(&durations);
    device->launch_interval_ns = median_take(&intervals);
    device->lead_ns = median_take(&leads);
    device->queued_gap_ns = median_take(&queued);
    int64_t long_ns = slice_length(device->step) < MIN_USEFUL_NODES
                          ? 0
                          : LONG_PAUSE_FACTOR * device->launch_interval_ns;
    device->long_pause_ns = MIN(MAX(long_ns, MIN_LONG_PAUSE_NS), MAX_ISSUE_NS);
    // What runs between two steps is outside any capture, so less of it is taken for issuing.
    device->long_turn_ns = MIN(MAX(long_ns / 2, MIN_LONG_PAUSE_NS), MAX_ISSUE_NS);
    VEC_FREE(&durations);
    VEC_FREE(&intervals);
    VEC_FREE(&leads);
    VEC_FREE(&queued);
}

static void sample_step(const struct assessment *device, struct slice step, sample_list *samples)
{
    int64_t sums_ns[IDLE_COUNT] = {0};
    for (uint32_t i = step.first; i < step.end; i++) {
        struct gap gap = gap_before(device, i);
        for (enum idle cause = 0; cause < IDLE_COUNT; cause++)
            sums_ns[cause] += gap.idle_ns[cause];
    }
    for (enum idle cause = 0; cause < IDLE_COUNT; cause++)
        VEC_PUSH(&samples[cause], sums_ns[cause]);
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
    sample_list samples[IDLE_COUNT] = {0}, busy = {0};
    EACH_MEASURED_STEP (step, device) {
        VEC_PUSH(&busy, 0);
        for (uint32_t i = step->slice.first; i < step->slice.end; i++)
            *VEC_LAST(&busy) += device->costs[i].busy_ns;
        sample_step(device, step->slice, samples);
    }
    int64_t medians[IDLE_COUNT];
    for (size_t i = 0; i < IDLE_COUNT; i++) {
        medians[i] = median_take(&samples[i]);
        VEC_FREE(&samples[i]);
    }
    device->gpu_ns = median_take(&busy);
    VEC_FREE(&busy);
    share_idle_time(device, medians);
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
    measure_shares(device);
    measure_pace(device);
    measure_parts(device);
}
