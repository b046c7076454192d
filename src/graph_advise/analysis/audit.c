// How the graphs that are already in use are used.
#include "graph_advise/analysis/stages.h"

static void count_launch(struct assessment *device, struct slice launch, struct map *contents,
                         sample_list *nodes, sample_list *durations)
{
    struct graph_audit *audit = &device->graphs;
    const struct host_call *call = assessment_call(device, launch.first);
    bool is_opaque = device->ops[launch.first].kind == OP_REPLAY;
    audit->launches++;
    audit->hides_nodes |= is_opaque;
    audit->tiny_launches += !is_opaque && slice_length(launch) < MIN_USEFUL_NODES;
    map_put(contents, slice_content(device, launch), 0);
    VEC_PUSH(nodes, slice_length(launch));
    if (call)
        VEC_PUSH(durations, call->end_ns - call->start_ns);
}

static void audit_ops(struct assessment *device)
{
    struct graph_audit *audit = &device->graphs;
    struct map contents = {0};
    sample_list nodes = {0}, durations = {0};
    EACH_MEASURED_STEP (step, device) {
        for (uint32_t i = step->slice.first, first = i; i < step->slice.end; i++) {
            bool is_in_graph = device->ops[i].is_in_graph;
            *(is_in_graph ? &audit->ops : &audit->eager_ops) += 1;
            *(is_in_graph ? &audit->gpu_ns : &audit->eager_gpu_ns) += device->costs[i].busy_ns;
            first = op_begins_launch(device, i) ? i : first;
            if (is_in_graph && (i + 1 == step->slice.end || op_begins_launch(device, i + 1)))
                count_launch(device, (struct slice){first, i + 1}, &contents, &nodes, &durations);
        }
    }
    audit->distinct = (int64_t)contents.count;
    audit->median_nodes = median_take(&nodes);
    audit->median_launch_ns = median_take(&durations);
    map_free(&contents);
    VEC_FREE(&nodes);
    VEC_FREE(&durations);
}

// A launch after the last one whose work was recorded is not empty: the trace ended first.
static void audit_calls(struct assessment *device)
{
    struct graph_audit *audit = &device->graphs;
    sample_list durations = {0};
    int64_t open_captures = 0, unconfirmed = 0;
    bool shows_graphs = false;
    VEC_EACH (call, &device->process->calls) {
        open_captures += call->role == CALL_BEGIN_CAPTURE;
        open_captures -= call->role == CALL_END_CAPTURE && open_captures;
        audit->captured_launches += open_captures && call->role == CALL_LAUNCH && !call->has_ops;
        unconfirmed += call->role == CALL_GRAPH_LAUNCH && !call->has_ops && !open_captures;
        shows_graphs |= call->role == CALL_GRAPH_LAUNCH && call->has_ops;
        if (call->has_ops) {
            audit->empty_launches += unconfirmed;
            unconfirmed = 0;
        }
        if (call->role == CALL_INSTANTIATE)
            VEC_PUSH(&durations, call->end_ns - call->start_ns);
    }
    audit->empty_launches += shows_graphs ? 0 : unconfirmed;
    audit->instantiations = (int64_t)durations.count;
    audit->instantiate_ns = median_take(&durations);
    VEC_FREE(&durations);
}

static void count_instantiating_steps(struct assessment *device)
{
    const struct host_call *calls = device->process->calls.items;
    uint32_t next = 0;
    EACH_MEASURED_STEP (step, device) {
        uint32_t before = step->slice.first ? device->ops[step->slice.first - 1].call : NO_INDEX,
                 last = device->ops[step->slice.end - 1].call;
        bool instantiates = false;
        if (before == NO_INDEX || last == NO_INDEX)
            continue;
        for (next = MAX(next, before); next < last; next++)
            instantiates |= calls[next].role == CALL_INSTANTIATE;
        device->graphs.instantiating_steps += instantiates;
    }
}

void graphs_audit(struct assessment *device)
{
    audit_ops(device);
    audit_calls(device);
    if (device->is_repeating)
        count_instantiating_steps(device);
}
