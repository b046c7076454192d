// When the GPU is idle, and why. A gap is the host's doing for as long as the launch that ends it
// has not returned.
#include "graph_advise/analysis/stages.h"

enum {
    // Work that is ready on the GPU starts within tens of microseconds.
    MAX_LATENCY_NS = 100 * NS_PER_US
};

static int by_start(const void *a, const void *b, void *context)
{
    const struct gpu_op *ops = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = COMPARE(ops[first].start_ns, ops[second].start_ns);
    return order ? order : COMPARE(first, second);
}

void idle_sweep(struct assessment *device)
{
    index_list order = {0};
    bool is_sorted = true;
    for (uint32_t i = 0; i < device->op_count; i++) {
        VEC_PUSH(&order, i);
        is_sorted &= !i || device->ops[i - 1].start_ns <= device->ops[i].start_ns;
    }
    if (!is_sorted)
        VEC_SORT_WITH(&order, by_start, device->ops);
    device->costs = memory_zeroed(device->op_count + 1, sizeof *device->costs);
    int64_t free_ns = order.count ? device->ops[order.items[0]].start_ns : 0;
    VEC_EACH (index, &order) {
        const struct gpu_op *op = &device->ops[*index];
        struct op_cost *cost = &device->costs[*index];
        cost->idle_ns = MIN(MAX(op->start_ns - free_ns, 0), MAX_DURATION_NS);
        cost->busy_ns = MAX(op->end_ns - MAX(free_ns, op->start_ns), 0);
        free_ns = MAX(free_ns, op->end_ns);
        device->busy_ns += cost->busy_ns;
        device->kernels += op->kind == OP_KERNEL;
        device->launched += op->call != NO_INDEX;
    }
    VEC_FREE(&order);
}

bool op_begins_launch(const struct assessment *device, uint32_t op)
{
    const struct gpu_op *ops = device->ops;
    return !op || !ops[op].is_in_graph || !ops[op - 1].is_in_graph || !ops[op].correlation ||
           ops[op].correlation != ops[op - 1].correlation;
}

uint64_t slice_content(const struct assessment *device, struct slice slice)
{
    uint64_t sum = 0;
    for (uint32_t i = slice.first; i < slice.end; i++)
        sum += period_mix(device->ops[i].name);
    return sum >> 1;
}

int64_t slice_period_ns(const struct assessment *device, struct slice slice)
{
    int64_t sum_ns = 0;
    for (uint32_t i = slice.first; i < slice.end; i++)
        sum_ns += device->costs[i].busy_ns + device->costs[i].idle_ns;
    return sum_ns;
}

// From one step's last graph to the next step's first, there is nothing left to capture.
static bool is_long_pause(const struct assessment *device, uint32_t op, int64_t host_ns)
{
    if (!device->costs[op].begins_step)
        return host_ns > device->long_pause_ns;
    return host_ns > device->long_turn_ns ||
           (op && device->ops[op].is_in_graph && device->ops[op - 1].is_in_graph &&
            host_ns > MAX_LATENCY_NS);
}

// Without launch records only its length tells what a gap is.
static struct gap guess_gap(const struct assessment *device, uint32_t op)
{
    int64_t idle_ns = device->costs[op].idle_ns;
    struct gap gap = {0};
    if (device->launched) {
        gap.idle_ns[idle_ns > MAX_LATENCY_NS ? IDLE_DEVICE : IDLE_LAUNCH] = idle_ns;
        return gap;
    }
    gap.host_ns = idle_ns;
    gap.is_long = is_long_pause(device, op, idle_ns);
    gap.idle_ns[gap.is_long ? IDLE_HOST : IDLE_LAUNCH] = idle_ns;
    return gap;
}

// A thread that serves several GPUs is issuing between two launches to one of them, not pausing.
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

static void follow_host(const struct assessment *device, uint32_t op, struct gap *gap)
{
    const struct host_call *call = assessment_call(device, op),
                           *last = op ? assessment_call(device, op - 1) : NULL;
    // Counted from the last launch's start if that is a blocker, whose time is taken off below.
    int64_t host_ns = !last || last == call               ? 0
                      : device->costs[op - 1].is_blocking ? call->start_ns - last->start_ns
                                                          : call->start_ns - last->end_ns;
    for (uint32_t i = device->costs[op].first_blocking_call;
         i < device->costs[op + 1].first_blocking_call; i++) {
        const struct blocking_call *blocking = &device->blocking_calls.items[i];
        bool waits = blocking->kind <= BLOCKER_BLOCKING_COPY;
        gap->has_blocker = true;
        gap->has_wait |= waits;
        gap->blocked_ns += waits ? 0 : blocking->host_ns;
        host_ns -= blocking->host_ns;
    }
    if (last && last + 1 < call)
        host_ns = MIN(host_ns, longest_time_without_launch(last, call));
    gap->host_ns = MIN(MAX(host_ns, 0), MAX_DURATION_NS);
}

struct gap gap_before(const struct assessment *device, uint32_t op)
{
    const struct op_cost *cost = &device->costs[op];
    const struct host_call *call = assessment_call(device, op);
    struct gap gap = {0};
    if (cost->is_left_out || !op_begins_launch(device, op)) {
        gap.idle_ns[IDLE_DEVICE] = cost->idle_ns;
        return gap;
    }
    if (!call)
        return guess_gap(device, op);
    follow_host(device, op, &gap);
    int64_t start_ns = device->ops[op].start_ns;
    int64_t latency_ns = MIN(MAX(start_ns - call->end_ns, 0), cost->idle_ns);
    int64_t late_ns = cost->idle_ns - latency_ns;
    int64_t in_call_ns = MIN(MAX(MIN(call->end_ns, start_ns) - call->start_ns, 0), late_ns);
    gap.own_idle_ns = cost->is_blocking ? in_call_ns : 0;
    gap.host_ns += in_call_ns - gap.own_idle_ns;
    gap.is_long = is_long_pause(device, op, gap.host_ns);

    int64_t blocked_ns = MIN(gap.own_idle_ns + gap.blocked_ns, late_ns);
    enum idle cause = gap.is_long ? IDLE_HOST : gap.has_wait ? IDLE_BLOCKER : IDLE_LAUNCH;
    gap.idle_ns[IDLE_BLOCKER] = blocked_ns;
    gap.idle_ns[cause] += late_ns - blocked_ns;
    cause = late_ns ? cause : IDLE_LAUNCH;
    // A driver may hand launches over in batches. That is part of issuing, and has the same bound.
    bool is_held = latency_ns > MAX_LATENCY_NS && start_ns - call->end_ns > MAX_ISSUE_NS;
    gap.idle_ns[is_held ? IDLE_DEVICE : cause] += latency_ns;
    return gap;
}
