// Audits the graphs that the program already uses: their share of the work, size and upkeep.
#include "graph_advise/analysis/stages.h"

struct launch_samples {
    struct map distinct; // the hashes of the graphs
    sample_list nodes, durations;
};

static void count_launch(const struct assessment *device, struct slice launch,
                         struct launch_samples *samples, struct graph_audit *audit)
{
    audit->launches++;
    if (device->ops[launch.first].kind == OP_REPLAY)
        audit->hides_nodes = true;
    else if (slice_length(launch) < MIN_USEFUL_NODES)
        audit->tiny_launches++;
    map_put(&samples->distinct, slice_hash(device, launch), 0);
    VEC_PUSH(&samples->nodes, slice_length(launch));
    const struct host_call *call = assessment_call(device, launch.first);
    if (call)
        VEC_PUSH(&samples->durations, call->end_ns - call->start_ns);
}

static void audit_step(const struct assessment *device, struct slice step,
                       struct launch_samples *samples, struct graph_audit *audit)
{
    uint32_t launch_first = step.first;
    for (uint32_t i = step.first; i < step.end; i++) {
        if (!device->ops[i].is_in_graph) {
            audit->eager_ops++;
            audit->eager_gpu_ns += device->costs[i].busy_ns;
            continue;
        }
        audit->ops++;
        audit->gpu_ns += device->costs[i].busy_ns;
        if (op_begins_launch(device, i))
            launch_first = i;
        if (i + 1 == step.end || op_begins_launch(device, i + 1))
            count_launch(device, (struct slice){launch_first, i + 1}, samples, audit);
    }
}

static void audit_ops(const struct assessment *device, struct graph_audit *audit)
{
    struct launch_samples samples = {0};
    EACH_MEASURED_STEP (step, device)
        audit_step(device, step->slice, &samples, audit);
    audit->distinct = (int64_t)samples.distinct.count;
    audit->median_nodes = median_take(&samples.nodes);
    audit->median_launch_ns = median_take(&samples.durations);
    map_free(&samples.distinct);
    VEC_FREE(&samples.nodes);
    VEC_FREE(&samples.durations);
}

// A graph launch with no operations is empty only if a later call has some, or no graph launch has
// any. Otherwise the trace may have ended before its work ran.
static void audit_calls(const struct gpu_process *process, struct graph_audit *audit)
{
    sample_list durations = {0};
    int64_t open_captures = 0, possibly_empty = 0;
    bool shows_graphs = false;
    VEC_EACH (call, &process->calls) {
        switch (call->role) {
        case CALL_BEGIN_CAPTURE:
            open_captures++;
            break;
        case CALL_END_CAPTURE:
            open_captures = MAX(open_captures - 1, 0);
            break;
        case CALL_LAUNCH:
            if (open_captures && !call->has_ops)
                audit->captured_launches++;
            break;
        case CALL_GRAPH_LAUNCH:
            if (call->has_ops)
                shows_graphs = true;
            else if (!open_captures)
                possibly_empty++;
            break;
        case CALL_INSTANTIATE:
            VEC_PUSH(&durations, call->end_ns - call->start_ns);
            break;
        default:
            break;
        }
        if (call->has_ops) {
            audit->empty_launches += possibly_empty;
            possibly_empty = 0;
        }
    }
    if (!shows_graphs)
        audit->empty_launches += possibly_empty;
    audit->instantiations = (int64_t)durations.count;
    audit->instantiate_ns = median_take(&durations);
    VEC_FREE(&durations);
}

static int64_t count_instantiating_steps(const struct assessment *device)
{
    const struct host_call *calls = device->process->calls.items;
    int64_t count = 0;
    uint32_t next = 0;
    EACH_MEASURED_STEP (step, device) {
        if (!step->slice.first)
            continue;
        uint32_t before = device->ops[step->slice.first - 1].call;
        uint32_t last = device->ops[step->slice.end - 1].call;
        if (before == NO_INDEX || last == NO_INDEX)
            continue;
        bool instantiates = false;
        for (next = MAX(next, before); next < last; next++)
            if (calls[next].role == CALL_INSTANTIATE)
                instantiates = true;
        if (instantiates)
            count++;
    }
    return count;
}

struct graph_audit audit_graphs(const struct assessment *device)
{
    struct graph_audit audit = {0};
    audit_ops(device, &audit);
    audit_calls(device->process, &audit);
    if (device->is_repeating)
        audit.instantiating_steps = count_instantiating_steps(device);
    return audit;
}
