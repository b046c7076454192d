// Measures the typical step on the GPU's timeline, leaving out the warm-up and any stalls.
#include "graph_advise/analysis/stages.h"

enum {
    // A pause is long if it is this many times the median interval between launches.
    LONG_PAUSE_FACTOR = 20,
    MIN_LONG_PAUSE_NS = 200 * NS_PER_US,
    STALL_FACTOR = 3,
    MIN_SETTLED_STEPS = 3,
    MIN_SAMPLED_STEPS = 1000,
    MIN_SAMPLED_OPS = 400 * 1000,
};

bool step_is_sampled(const struct assessment *device, const struct sequence_repeat *step)
{
    uint64_t one_in =
        MIN((uint64_t)device->repeats / MIN_SAMPLED_STEPS, device->op_count / MIN_SAMPLED_OPS);
    return one_in < 2 || step->slice.first == device->step.first ||
           (hash_number(step->slice.first) >> 32) % one_in == 0;
}

// The median period of the steps from `first` on. Of two it is the lower, which ignores one stall.
static int64_t median_period_ns(const struct assessment *device, size_t first)
{
    sample_list samples = {0}, negated = {0};
    for (size_t i = first; i < device->steps.count; i++) {
        if (device->steps.items[i].similarity != SIMILARITY_NONE) {
            VEC_PUSH(&samples, slice_period_ns(device, device->steps.items[i].slice));
            VEC_PUSH(&negated, -*VEC_LAST(&samples));
        }
    }
    bool has_few = samples.count <= 2;
    int64_t lower_ns = median_take(&samples);
    int64_t upper_ns = -median_take(&negated);
    VEC_FREE(&samples);
    VEC_FREE(&negated);
    // The mean of two very different periods would describe neither step.
    if (has_few || upper_ns - lower_ns > lower_ns / 4)
        return lower_ns;
    return lower_ns + (upper_ns - lower_ns) / 2;
}

// The first step has no predecessor, and so no period. The steps after it are warm-up while they
// take over 1.5 times the median of the last steps: the last quarter, and at least three.
static void drop_warm_up(struct assessment *device)
{
    repeat_list *steps = &device->steps;
    size_t settled_steps = MAX(MIN(steps->count - 1, MIN_SETTLED_STEPS), steps->count / 4);
    int64_t settled_ns = median_period_ns(device, steps->count - settled_steps);
    size_t first = 1;
    for (; first + 1 < steps->count; first++) {
        const struct sequence_repeat *step = &steps->items[first];
        if (step->similarity == SIMILARITY_NONE)
            continue;
        if (slice_period_ns(device, step->slice) <= settled_ns + settled_ns / 2)
            break;
        device->warm_up_steps++;
    }
    if (device->warm_up_steps)
        device->warm_up_steps++; // the first step
    steps_drop_first(steps, first);
}

// Excludes the longest gap if it is 1 ms, a tenth of the step, and three times the second longest.
static void exclude_stall(struct assessment *device)
{
    struct slice all = {device->steps.items[0].slice.first, VEC_LAST(&device->steps)->slice.end};
    uint32_t longest = all.first;
    int64_t second_ns = 0;
    for (uint32_t i = all.first + 1; i < all.end; i++) {
        int64_t idle_ns = device->costs[i].idle_ns;
        int64_t longest_ns = device->costs[longest].idle_ns;
        second_ns = MAX(second_ns, MIN(idle_ns, longest_ns));
        if (idle_ns > longest_ns)
            longest = i;
    }
    struct op_cost *cost = &device->costs[longest];
    if (cost->idle_ns < NS_PER_MS || cost->idle_ns < STALL_FACTOR * second_ns ||
        cost->idle_ns < slice_period_ns(device, all) / 10)
        return;
    device->stalls.count = 1;
    device->stalls.extra_ns = cost->idle_ns;
    device->stalls.longest = (struct pause){.op = longest, .idle_ns = cost->idle_ns};
    cost->idle_ns = 0;
    cost->is_excluded = true;
}

// A step stalls if one gap makes it 1.5 times the median. Unrelated work between two steps can
// stall too, but only its idle time counts.
static void count_stalls(struct assessment *device)
{
    VEC_EACH (step, &device->steps) {
        int64_t period_ns = slice_period_ns(device, step->slice);
        int64_t idle_ns = 0;
        struct pause longest = {0};
        for (uint32_t i = step->slice.first; i < step->slice.end; i++) {
            idle_ns += device->costs[i].idle_ns;
            if (device->costs[i].idle_ns > longest.idle_ns)
                longest = (struct pause){.op = i, .idle_ns = device->costs[i].idle_ns};
        }
        device->stalls.measured_ns += period_ns;
        int64_t extra_ns = MIN(idle_ns, period_ns - device->timing.period_ns);
        if (MIN(extra_ns, longest.idle_ns) < MAX(device->timing.period_ns / 2, MIN_LONG_PAUSE_NS))
            continue;
        device->stalls.count++;
        device->stalls.extra_ns += extra_ns;
        if (longest.idle_ns > device->stalls.longest.idle_ns)
            device->stalls.longest = longest;
    }
}

// The step whose period is nearest the median, among the identical steps if there are any.
static void choose_shown_step(struct assessment *device)
{
    int64_t best_distance = INT64_MAX;
    enum similarity best_similarity = SIMILARITY_PARTIAL;
    EACH_MEASURED_STEP (step, device) {
        int64_t distance = llabs(slice_period_ns(device, step->slice) - device->timing.period_ns);
        bool is_better = step->similarity == SIMILARITY_SAME;
        if (step->similarity == best_similarity)
            is_better = distance < best_distance;
        if (is_better) {
            device->step = step->slice;
            best_distance = distance;
            best_similarity = step->similarity;
        }
    }
    site_queries queries = {0};
    sites_add_query(&queries, device, device->step, &device->step_site);
    sites_resolve(&queries, device->process);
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
    struct map is_communication_by_name = {0};
    double all_ns = 0;
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct gpu_op *op = &device->ops[i];
        double duration_ns = (double)(op->end_ns - op->start_ns);
        if (map_get(&is_communication_by_name, op->name) == MAP_ABSENT)
            map_put(&is_communication_by_name, op->name,
                    is_communication(names_text(device->names, op->name)));
        all_ns += duration_ns;
        if (map_get(&is_communication_by_name, op->name))
            device->timing.communication_share += duration_ns;
        if (op->kind == OP_COPY)
            device->timing.copy_share += duration_ns;
    }
    device->timing.communication_share /= MAX(all_ns, 1);
    device->timing.copy_share /= MAX(all_ns, 1);
    map_free(&is_communication_by_name);
}

// The medians over the shown step's operations.
static void measure_launches(struct assessment *device)
{
    sample_list durations = {0}, intervals = {0}, leads = {0}, queued = {0};
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct gpu_op *op = &device->ops[i];
        const struct host_call *call = assessment_call(device, i);
        const struct host_call *previous = previous_call(device, i);
        int64_t idle_ns = device->costs[i].idle_ns;
        VEC_PUSH(&durations, op->end_ns - op->start_ns);
        if (call && previous && call != previous)
            VEC_PUSH(&intervals, MIN(llabs(call->start_ns - previous->start_ns), MAX_DURATION_NS));
        else if (!device->ops_with_calls && idle_ns)
            VEC_PUSH(&intervals, idle_ns);
        if (call)
            VEC_PUSH(&leads, op->start_ns - call->start_ns);
        if (call && call->end_ns < op->start_ns - idle_ns)
            VEC_PUSH(&queued, idle_ns);
    }
    device->timing.op_ns = median_take(&durations);
    device->timing.launch_interval_ns = median_take(&intervals);
    device->timing.lead_ns = median_take(&leads);
    device->timing.queued_gap_ns = median_take(&queued);
    VEC_FREE(&durations);
    VEC_FREE(&intervals);
    VEC_FREE(&leads);
    VEC_FREE(&queued);
}

// gap_before needs these thresholds.
static void set_pause_thresholds(struct assessment *device)
{
    int64_t long_ns = 0;
    if (slice_length(device->step) >= MIN_USEFUL_NODES)
        long_ns = LONG_PAUSE_FACTOR * device->timing.launch_interval_ns;
    device->timing.long_pause_ns = MIN(MAX(long_ns, MIN_LONG_PAUSE_NS), MAX_ISSUE_NS);
    // Code between two steps is outside any capture, so its threshold is lower.
    device->timing.long_step_gap_ns = MIN(MAX(long_ns / 2, MIN_LONG_PAUSE_NS), MAX_ISSUE_NS);
}

static int64_t median_issue_ns(const struct assessment *device)
{
    sample_list samples = {0};
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        struct gap gap = gap_before(device, i);
        if (!device->ops[i].is_in_graph && !gap.is_long && !gap.has_blocker)
            VEC_PUSH(&samples, gap.host_ns);
    }
    int64_t median_ns = median_take(&samples);
    VEC_FREE(&samples);
    return median_ns;
}

static void sample_step(const struct assessment *device, struct slice step, sample_list *samples)
{
    int64_t sums_ns[IDLE_COUNT] = {0};
    for (uint32_t i = step.first; i < step.end; i++) {
        struct gap gap = gap_before(device, i);
        for (enum idle_cause cause = 0; cause < IDLE_COUNT; cause++)
            sums_ns[cause] += gap.idle_ns[cause];
    }
    for (enum idle_cause cause = 0; cause < IDLE_COUNT; cause++)
        VEC_PUSH(&samples[cause], sums_ns[cause]);
}

// Scales the medians of the causes so that they add up to the step's idle time. The largest gets
// the remainder from rounding.
static void split_idle_time(struct assessment *device, const int64_t *medians)
{
    int64_t idle_ns = device->timing.period_ns - device->timing.gpu_ns;
    int64_t sum_ns = 0, left_ns = idle_ns;
    enum idle_cause largest = IDLE_LAUNCH;
    for (enum idle_cause cause = 0; cause < IDLE_COUNT; cause++) {
        sum_ns += medians[cause];
        if (medians[cause] > medians[largest])
            largest = cause;
    }
    for (enum idle_cause cause = 0; cause < IDLE_COUNT; cause++) {
        device->timing.idle_ns[cause] = quantity_scale(idle_ns, medians[cause], sum_ns);
        left_ns -= device->timing.idle_ns[cause];
    }
    device->timing.idle_ns[largest] += left_ns;
}

static void measure_busy_and_idle(struct assessment *device)
{
    sample_list samples[IDLE_COUNT] = {0}, busy = {0};
    EACH_MEASURED_STEP (step, device) {
        VEC_PUSH(&busy, 0);
        for (uint32_t i = step->slice.first; i < step->slice.end; i++)
            *VEC_LAST(&busy) += device->costs[i].busy_ns;
        if (step_is_sampled(device, step))
            sample_step(device, step->slice, samples);
    }
    int64_t medians[IDLE_COUNT];
    for (size_t i = 0; i < IDLE_COUNT; i++) {
        medians[i] = median_take(&samples[i]);
        VEC_FREE(&samples[i]);
    }
    device->timing.gpu_ns = median_take(&busy);
    VEC_FREE(&busy);
    split_idle_time(device, medians);
}

void steps_measure(struct assessment *device)
{
    if (device->is_repeating)
        drop_warm_up(device);
    // With two periods or more, the median already ignores one stall.
    if (device->steps.count == 1)
        exclude_stall(device);
    device->timing.period_ns = median_period_ns(device, 0);
    if (device->steps.count > 1)
        count_stalls(device);
    choose_shown_step(device);
    measure_shares(device);
    measure_launches(device);
    set_pause_thresholds(device);
    device->timing.issue_ns = median_issue_ns(device);
    measure_busy_and_idle(device);
}
