#include "graph_run/runtime/graph/topology.h"

#include "graph_run/runtime/graph/order.h"

struct topology_edge {
    uint32_t from, to;
};

struct topology_builder {
    struct graph_topology *topology;
    work_list *works;
    VEC(struct topology_edge) edges;
};

static uint32_t add_step(struct topology_builder *builder, hipGraphNode_t node, struct work *work)
{
    uint32_t step = (uint32_t)builder->topology->steps.count;
    VEC_PUSH(&builder->topology->steps, (struct topology_step){.node = node, .end = step});
    VEC_PUSH(builder->works, work);
    if (node)
        map_put(&builder->topology->step_ids, (uintptr_t)node, step);
    return step;
}

static void add_edge(struct topology_builder *builder, uint32_t from, uint32_t to)
{
    VEC_PUSH(&builder->edges, (struct topology_edge){from, to});
    builder->topology->steps.items[from].successor_count++;
    builder->topology->steps.items[to].predecessor_count++;
}

// Adds the graph's nodes after the step `start`, and then an end step.
static void splice(struct topology_builder *builder, const struct hip_graph *graph, uint32_t start)
{
    VEC_EACH (node, &graph->nodes) {
        (*node)->mark = add_step(builder, (*node)->handle, (*node)->work);
        if ((*node)->child)
            splice(builder, (*node)->child, (*node)->mark);
    }
    uint32_t end = add_step(builder, NULL, NULL);
    struct topology_step *steps = builder->topology->steps.items;
    steps[start].end = end;
    if (!graph->nodes.count)
        add_edge(builder, start, end);
    VEC_EACH (node, &graph->nodes) {
        if (!(*node)->dependencies.count)
            add_edge(builder, start, (*node)->mark);
        VEC_EACH (dependency, &(*node)->dependencies)
            add_edge(builder, steps[(*dependency)->mark].end, (*node)->mark);
        if (!(*node)->dependents.count)
            add_edge(builder, steps[(*node)->mark].end, end);
    }
}

static void list_successors(const struct topology_builder *builder)
{
    struct graph_topology *topology = builder->topology;
    VEC_RESERVE(&topology->successors, builder->edges.count);
    VEC_EACH (step, &topology->steps) {
        step->first_successor = (uint32_t)topology->successors.count;
        topology->successors.count += step->successor_count;
        step->successor_count = 0;
    }
    VEC_EACH (edge, &builder->edges) {
        struct topology_step *from = &topology->steps.items[edge->from];
        topology->successors.items[from->first_successor + from->successor_count] = edge->to;
        from->successor_count++;
    }
}

// Sorts the steps topologically. Returns a node that is in or after a cycle, or null.
static hipGraphNode_t sort_steps(struct graph_topology *topology)
{
    uint32_t *seen = memory_zeroed(topology->steps.count, sizeof *seen);
    VEC_PUSH(&topology->sorted, 0);
    for (size_t next = 0; next < topology->sorted.count; next++) {
        uint32_t step = topology->sorted.items[next];
        const uint32_t *successors = topology_successors(topology, step);
        for (uint32_t i = 0; i < topology->steps.items[step].successor_count; i++) {
            uint32_t successor = successors[i];
            seen[successor]++;
            if (seen[successor] == topology->steps.items[successor].predecessor_count)
                VEC_PUSH(&topology->sorted, successor);
        }
    }
    hipGraphNode_t error_node = NULL;
    for (size_t i = 0; !error_node && i < topology->steps.count; i++)
        if (seen[i] < topology->steps.items[i].predecessor_count)
            error_node = topology->steps.items[i].node;
    free(seen);
    return error_node;
}

struct graph_topology *topology_create(const struct hip_graph *graph, work_list *works,
                                       hipGraphNode_t *error_node)
{
    struct graph_topology *topology = memory_zeroed(1, sizeof *topology);
    struct topology_builder builder = {.topology = topology, .works = works};
    topology->references = 1;
    uint32_t start = add_step(&builder, NULL, NULL);
    splice(&builder, graph, start);
    list_successors(&builder);
    VEC_FREE(&builder.edges);
    *error_node = sort_steps(topology);
    if (*error_node) {
        topology_release(topology);
        return NULL;
    }
    VEC_EACH (step, &topology->sorted)
        if (works->items[*step] && works->items[*step]->kind >= HIPRT_RECORD)
            VEC_PUSH(&topology->resource_steps, *step);
    return topology;
}

void topology_release(struct graph_topology *topology)
{
    if (--topology->references)
        return;
    VEC_FREE(&topology->steps);
    VEC_FREE(&topology->successors);
    VEC_FREE(&topology->sorted);
    VEC_FREE(&topology->resource_steps);
    map_free(&topology->step_ids);
    order_free(topology->order);
    free(topology);
}
