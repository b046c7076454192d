#include "graph_run/runtime/graph/shape.h"

#include "graph_run/runtime/graph/order.h"

struct edge {
    uint32_t from, to;
};

struct builder {
    struct shape *shape;
    work_list *works;
    VEC(struct edge) edges;
};

static uint32_t add_step(struct builder *builder, hipGraphNode_t node, struct work *work)
{
    uint32_t step = (uint32_t)builder->shape->steps.count;
    VEC_PUSH(&builder->shape->steps, (struct shape_step){.node = node, .end = step});
    VEC_PUSH(builder->works, work);
    if (node)
        map_put(&builder->shape->step_ids, (uintptr_t)node, step);
    return step;
}

static void add_edge(struct builder *builder, uint32_t from, uint32_t to)
{
    VEC_PUSH(&builder->edges, (struct edge){from, to});
    builder->shape->steps.items[from].successor_count++;
    builder->shape->steps.items[to].predecessor_count++;
}

// Adds the nodes and an end after `start`.
static void splice(struct builder *builder, const struct graph *graph, uint32_t start)
{
    VEC_EACH (node, &graph->nodes) {
        (*node)->mark = add_step(builder, (*node)->handle, (*node)->work);
        if ((*node)->child)
            splice(builder, (*node)->child, (*node)->mark);
    }
    uint32_t end = add_step(builder, NULL, NULL);
    struct shape_step *steps = builder->shape->steps.items;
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

static void list_successors(const struct builder *builder)
{
    struct shape *shape = builder->shape;
    VEC_RESERVE(&shape->successors, builder->edges.count);
    VEC_EACH (step, &shape->steps) {
        step->first_successor = (uint32_t)shape->successors.count;
        shape->successors.count += step->successor_count;
        step->successor_count = 0;
    }
    VEC_EACH (edge, &builder->edges) {
        struct shape_step *from = &shape->steps.items[edge->from];
        shape->successors.items[from->first_successor + from->successor_count++] = edge->to;
    }
}

// Returns a node that a cycle keeps out, or null.
static hipGraphNode_t sort(struct shape *shape)
{
    uint32_t *seen = memory_zeroed(shape->steps.count, sizeof *seen);
    VEC_PUSH(&shape->sorted, 0);
    for (size_t next = 0; next < shape->sorted.count; next++) {
        uint32_t step = shape->sorted.items[next];
        const uint32_t *successors = shape_successors(shape, step);
        for (uint32_t i = 0; i < shape->steps.items[step].successor_count; i++)
            if (++seen[successors[i]] == shape->steps.items[successors[i]].predecessor_count)
                VEC_PUSH(&shape->sorted, successors[i]);
    }
    hipGraphNode_t culprit = NULL;
    for (size_t i = 0; !culprit && i < shape->steps.count; i++)
        if (seen[i] < shape->steps.items[i].predecessor_count)
            culprit = shape->steps.items[i].node;
    free(seen);
    return culprit;
}

struct shape *shape_create(const struct graph *graph, work_list *works, hipGraphNode_t *culprit)
{
    struct shape *shape = memory_zeroed(1, sizeof *shape);
    struct builder builder = {.shape = shape, .works = works};
    shape->references = 1;
    splice(&builder, graph, add_step(&builder, NULL, NULL));
    list_successors(&builder);
    VEC_FREE(&builder.edges);
    *culprit = sort(shape);
    if (*culprit) {
        shape_release(shape);
        return NULL;
    }
    VEC_EACH (step, &shape->sorted)
        if (works->items[*step] && works->items[*step]->kind >= HIPRT_RECORD)
            VEC_PUSH(&shape->special, *step);
    return shape;
}

void shape_release(struct shape *shape)
{
    if (--shape->references)
        return;
    VEC_FREE(&shape->steps);
    VEC_FREE(&shape->successors);
    VEC_FREE(&shape->sorted);
    VEC_FREE(&shape->special);
    map_free(&shape->step_ids);
    order_free(shape->order);
    free(shape);
}
