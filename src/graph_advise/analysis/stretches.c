// The parts of the shown step that can be captured as they are, and the host's long pauses.
#include "graph_advise/analysis/stages.h"

enum {
    MAX_PAUSES = 20
};

static bool can_capture(const struct assessment *device, uint32_t op)
{
    return !device->ops[op].is_in_graph && !device->costs[op].is_blocking &&
           !device->costs[op].changes_shape;
}

static struct op_stretch take_stretch(const struct assessment *device, uint32_t first)
{
    struct op_stretch stretch = {.slice = {first, first}, .times = 1};
    for (uint32_t op = first; op < device->step.end && can_capture(device, op); op++) {
        const struct op_cost *cost = &device->costs[op];
        if (op > first && cost->first_blocking_call < cost[1].first_blocking_call)
            break;
        stretch.slice.end++;
        stretch.gpu_ns += cost->busy_ns;
        stretch.idle_ns += gap_before(device, op).idle_ns[IDLE_LAUNCH];
    }
    return stretch;
}

static int longest_first(const void *a, const void *b)
{
    const struct op_stretch *first = a, *second = b;
    int order = COMPARE(slice_length(second->slice), slice_length(first->slice));
    return order ? order : COMPARE(first->slice.first, second->slice.first);
}

void stretches_gather(struct assessment *device)
{
    struct map places = {0};
    for (uint32_t op = device->step.first; op < device->step.end;) {
        struct op_stretch stretch = take_stretch(device, op);
        op = MAX(stretch.slice.end, op + 1);
        if (!slice_length(stretch.slice))
            continue;
        size_t place =
            map_get_or_put(&places, slice_content(device, stretch.slice), device->stretches.count);
        if (place == device->stretches.count) {
            VEC_PUSH(&device->stretches, stretch);
            continue;
        }
        device->stretches.items[place].times++;
        device->stretches.items[place].gpu_ns += stretch.gpu_ns;
        device->stretches.items[place].idle_ns += stretch.idle_ns;
    }
    map_free(&places);
    VEC_SORT(&device->stretches, longest_first);

    site_queries queries = {0};
    sites_ask(&queries, device, device->step, &device->step_site);
    VEC_EACH (stretch, &device->stretches)
        sites_ask(&queries, device, stretch->slice, &stretch->site);
    sites_answer(&queries, device->process);
}

// Asks what the host is in for the middle half of the GPU's gap.
static void blame(const struct assessment *device, struct pause *pause, site_queries *queries)
{
    const struct host_call *call = assessment_call(device, pause->op),
                           *last = pause->op ? assessment_call(device, pause->op - 1) : NULL;
    if (!call)
        return;
    const struct gpu_process *process = device->process;
    int64_t end_ns = device->ops[pause->op].start_ns, start_ns = end_ns - pause->idle_ns;
    int64_t quarter_ns = pause->idle_ns / 4;
    VEC_PUSH(queries, (struct site_query){start_ns + quarter_ns, end_ns - quarter_ns, call->thread,
                                          &pause->site});
    for (const struct host_call *other = last ? MIN(last, call) : call;
         other < process->calls.items + process->calls.count && other->start_ns < end_ns; other++) {
        bool is_overhead = other->role == CALL_OVERHEAD;
        if ((is_overhead || (other->thread == call->thread && !pause->call)) &&
            MIN(other->end_ns, end_ns) - MAX(other->start_ns, start_ns) > 2 * quarter_ns) {
            pause->call = other->name;
            pause->is_overhead = is_overhead;
        }
    }
}

static int most_idle_first(const void *a, const void *b)
{
    const struct pause *first = a, *second = b;
    int order = COMPARE(second->idle_ns, first->idle_ns);
    return order ? order : COMPARE(first->op, second->op);
}

void pauses_gather(struct assessment *device)
{
    for (uint32_t op = device->step.first; op < device->step.end; op++) {
        struct gap gap = gap_before(device, op);
        if (gap.idle_ns[IDLE_HOST])
            VEC_PUSH(&device->pauses, (struct pause){.op = op,

                                                     .idle_ns = gap.idle_ns[IDLE_HOST]});
    }
    VEC_SORT(&device->pauses, most_idle_first);
    device->pauses.count = MIN(device->pauses.count, MAX_PAUSES);
    site_queries queries = {0};
    VEC_EACH (pause, &device->pauses)
        blame(device, pause, &queries);
    if (device->stalls)
        blame(device, &device->stall, &queries);
    sites_answer(&queries, device->process);
}
