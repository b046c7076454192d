// Finds when the GPU is idle, and why. A gap is attributed to the host until the launch that ends
// it has returned.
#include "graph_advise/analysis/stages.h"

enum {
    // Work that is ready on the GPU starts within tens of microseconds.
    MAX_LATENCY_NS = 100 * NS_PER_US,
    MAX_PAUSES = 20,
};

static int by_start(const void *a, const void *b, void *context)
{
    const struct gpu_op *ops = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    if (ops[first].start_ns != ops[second].start_ns)
        return COMPARE(ops[first].start_ns, ops[second].start_ns);
    return COMPARE(first, second);
}

// The operations by their start. Empty if they are in that order already.
static index_list order_by_start(const struct assessment *device)
{
    index_list order = {0};
    uint32_t sorted = 1;
    while (sorted < device->op_count &&
           device->ops[sorted].start_ns >= device->ops[sorted - 1].start_ns)
        sorted++;
    for (uint32_t i = 0; sorted < device->op_count && i < device->op_count; i++)
        VEC_PUSH(&order, i);
    VEC_SORT_WITH(&order, by_start, device->ops);
    return order;
}

void costs_compute(struct assessment *device)
{
    index_list order = order_by_start(device);
    device->costs = memory_zeroed(device->op_count + 1, sizeof *device->costs);
    int64_t free_ns = 0; // when all operations so far have ended
    for (uint32_t i = 0; i < device->op_count; i++) {
        uint32_t index = order.count ? order.items[i] : i;
        const struct gpu_op *op = &device->ops[index];
        struct op_cost *cost = &device->costs[index];
        if (!i)
            free_ns = op->start_ns;
        cost->idle_ns = MIN(MAX(op->start_ns - free_ns, 0), MAX_DURATION_NS);
        cost->busy_ns = MAX(op->end_ns - MAX(free_ns, op->start_ns), 0);
        free_ns = MAX(free_ns, op->end_ns);
        device->busy_ns += cost->busy_ns;
        if (op->kind == OP_KERNEL)
            device->kernels++;
        if (op->call != NO_INDEX)
            device->ops_with_calls++;
    }
    VEC_FREE(&order);
}

int64_t *launch_times_of(const struct assessment *device)
{
    int64_t *times = memory_resize(NULL, device->op_count, sizeof *times);
    int64_t latest_ns = INT64_MIN;
    for (uint32_t i = 0; i < device->op_count; i++) {
        const struct host_call *call = assessment_call(device, i);
        if (call)
            latest_ns = MAX(latest_ns, call->start_ns);
        else if (!device->ops_with_calls)
            latest_ns = MAX(latest_ns, device->ops[i].start_ns);
        times[i] = latest_ns;
    }
    return times;
}

uint32_t first_launch_from(const struct assessment *device, const int64_t *launch_times,
                           int64_t time_ns, uint32_t hint)
{
    uint32_t low = 0, high = device->op_count;
    for (uint32_t i = hint - MIN(hint, 1); i < MIN(hint + 2, high); i++) {
        if (launch_times[i] < time_ns)
            low = i + 1;
        else
            high = i;
    }
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (launch_times[middle] < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool op_begins_launch(const struct assessment *device, uint32_t op)
{
    const struct gpu_op *ops = device->ops;
    if (!op || !ops[op].is_in_graph || !ops[op - 1].is_in_graph)
        return true;
    return !ops[op].correlation || ops[op].correlation != ops[op - 1].correlation;
}

uint64_t slice_hash(const struct assessment *device, struct slice slice)
{
    uint64_t sum = 0;
    for (uint32_t i = slice.first; i < slice.end; i++)
        sum += hash_number(device->ops[i].name);
    return sum >> 1;
}

int64_t slice_period_ns(const struct assessment *device, struct slice slice)
{
    int64_t sum_ns = 0;
    for (uint32_t i = slice.first; i < slice.end; i++)
        sum_ns += device->costs[i].busy_ns + device->costs[i].idle_ns;
    return sum_ns;
}

static bool is_long_pause(const struct assessment *device, uint32_t op, int64_t host_ns)
{
    if (!device->costs[op].begins_step)
        return host_ns > device->timing.long_pause_ns;
    // From one step's last graph to the next step's first, there are no launches left to remove.
    if (op && device->ops[op].is_in_graph && device->ops[op - 1].is_in_graph)
        return host_ns > MAX_LATENCY_NS;
    return host_ns > device->timing.long_step_gap_ns;
}

// If an operation's launch was not recorded, the gap's cause is guessed from its length.
static struct gap guess_gap(const struct assessment *device, uint32_t op)
{
    int64_t idle_ns = device->costs[op].idle_ns;
    struct gap gap = {0};
    if (device->ops_with_calls) {
        gap.idle_ns[idle_ns > MAX_LATENCY_NS ? IDLE_DEVICE : IDLE_LAUNCH] = idle_ns;
        return gap;
    }
    gap.host_ns = idle_ns;
    gap.is_long = is_long_pause(device, op, idle_ns);
    gap.idle_ns[gap.is_long ? IDLE_HOST : IDLE_LAUNCH] = idle_ns;
    return gap;
}

// A thread that serves several GPUs is not pausing while it launches to the others.
static int64_t longest_time_without_launch(const struct host_call *last,
                                           const struct host_call *call)
{
    int64_t longest_ns = 0, since_ns = last->start_ns;
    for (const struct host_call *other = last + 1; other <= call; other++) {
        if (other->has_ops && other->thread == call->thread) {
            longest_ns = MAX(longest_ns, other->start_ns - since_ns);
            since_ns = other->end_ns;
        }
    }
    return longest_ns;
}

// Sets the members of `gap` that describe the host, up to the start of the operation's call.
static void measure_host_time(const struct assessment *device, uint32_t op, struct gap *gap)
{
    const struct host_call *call = assessment_call(device, op);
    const struct host_call *previous = previous_call(device, op);
    int64_t host_ns = 0;
    if (previous && previous != call) {
        // A blocking launch is included here, because its time is subtracted below.
        if (device->costs[op - 1].is_blocking)
            host_ns = call->start_ns - previous->start_ns;
        else
            host_ns = call->start_ns - previous->end_ns;
    }
    struct slice calls = blocking_calls_before(device, op);
    for (uint32_t i = calls.first; i < calls.end; i++) {
        const struct blocking_call *blocking = &device->blocking_calls.items[i];
        gap->has_blocker = true;
        if (blocker_waits(blocking->kind))
            gap->has_wait = true;
        else
            gap->blocked_ns += blocking->host_ns;
        host_ns -= blocking->host_ns;
    }
    if (previous && previous + 1 < call)
        host_ns = MIN(host_ns, longest_time_without_launch(previous, call));
    gap->host_ns = MIN(MAX(host_ns, 0), MAX_DURATION_NS);
}

// Why the host was late with a launch.
static enum idle_cause cause_of_delay(const struct gap *gap)
{
    if (gap->is_long)
        return IDLE_HOST;
    if (gap->has_wait)
        return IDLE_BLOCKER;
    return IDLE_LAUNCH;
}

struct gap gap_before(const struct assessment *device, uint32_t op)
{
    const struct op_cost *cost = &device->costs[op];
    const struct host_call *call = assessment_call(device, op);
    struct gap gap = {0};
    if (cost->is_excluded || !op_begins_launch(device, op)) {
        gap.idle_ns[IDLE_DEVICE] = cost->idle_ns;
        return gap;
    }
    if (!call)
        return guess_gap(device, op);
    measure_host_time(device, op, &gap);
    // The idle time has two parts: until the call returned, and from then until the operation
    // began.
    int64_t start_ns = device->ops[op].start_ns;
    int64_t latency_ns = MIN(MAX(start_ns - call->end_ns, 0), cost->idle_ns);
    int64_t late_ns = cost->idle_ns - latency_ns;

    int64_t in_call_ns = MIN(MAX(MIN(call->end_ns, start_ns) - call->start_ns, 0), late_ns);
    if (cost->is_blocking)
        gap.own_idle_ns = in_call_ns;
    else
        gap.host_ns += in_call_ns;
    gap.is_long = is_long_pause(device, op, gap.host_ns);

    enum idle_cause cause = cause_of_delay(&gap);
    int64_t blocked_ns = MIN(gap.own_idle_ns + gap.blocked_ns, late_ns);
    gap.idle_ns[IDLE_BLOCKER] = blocked_ns;
    gap.idle_ns[cause] += late_ns - blocked_ns;

    // A driver may submit launches in batches. Up to MAX_ISSUE_NS, that delay is launch overhead.
    if (latency_ns > MAX_LATENCY_NS && start_ns - call->end_ns > MAX_ISSUE_NS)
        gap.idle_ns[IDLE_DEVICE] += latency_ns;
    else if (late_ns)
        gap.idle_ns[cause] += latency_ns;
    else
        gap.idle_ns[IDLE_LAUNCH] += latency_ns;
    return gap;
}

// Finds the call that takes over half of a pause, and queries the site around its middle half.
static void find_pause_cause(const struct assessment *device, struct pause *pause,
                             site_queries *queries)
{
    const struct host_call *call = assessment_call(device, pause->op);
    if (!call)
        return;
    int64_t end_ns = device->ops[pause->op].start_ns;
    int64_t start_ns = end_ns - pause->idle_ns;
    int64_t quarter_ns = pause->idle_ns / 4;
    VEC_PUSH(queries, (struct site_query){start_ns + quarter_ns, end_ns - quarter_ns, call->thread,
                                          &pause->site});

    const struct host_call *other = previous_call(device, pause->op);
    if (!other || other > call)
        other = call;
    const struct host_call *calls_end = device->process->calls.items + device->process->calls.count;
    for (; other < calls_end && other->start_ns < end_ns; other++) {
        int64_t overlap_ns = MIN(other->end_ns, end_ns) - MAX(other->start_ns, start_ns);
        if (overlap_ns <= 2 * quarter_ns)
            continue;
        // The profiler's own work, on any thread, takes precedence.
        bool is_overhead = other->role == CALL_OVERHEAD;
        if (is_overhead || (other->thread == call->thread && !pause->call)) {
            pause->call = other->name;
            pause->is_overhead = is_overhead;
        }
    }
}

static int most_idle_first(const void *a, const void *b)
{
    const struct pause *first = a, *second = b;
    if (second->idle_ns != first->idle_ns)
        return COMPARE(second->idle_ns, first->idle_ns);
    return COMPARE(first->op, second->op);
}

void pauses_find(struct assessment *device)
{
    for (uint32_t op = device->step.first; op < device->step.end; op++) {
        struct gap gap = gap_before(device, op);
        if (gap.idle_ns[IDLE_HOST])
            VEC_PUSH(&device->pauses, (struct pause){.op = op, .idle_ns = gap.idle_ns[IDLE_HOST]});
    }
    VEC_SORT(&device->pauses, most_idle_first);
    device->pauses.count = MIN(device->pauses.count, MAX_PAUSES);
    site_queries queries = {0};
    VEC_EACH (pause, &device->pauses)
        find_pause_cause(device, pause, &queries);
    if (device->stalls.count)
        find_pause_cause(device, &device->stalls.longest, &queries);
    sites_resolve(&queries, device->process);
}
