#include "graph_run/runtime/graph/exec.h"

#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/core/transfer.h"
#include "graph_run/runtime/graph/user_object.h"

struct exec *exec_find(hipGraphExec_t handle)
{
    return handle_find(handle, HANDLE_EXEC);
}

uint32_t exec_step(const struct exec *exec, hipGraphNode_t node, enum hiprt_kind kind)
{
    uint32_t step =
        exec && node_find(node) ? map_get(&exec->plan->shape->step_ids, (uintptr_t)node) : NO_INDEX;
    return step != NO_INDEX && exec->plan->steps[step].work->kind == kind ? step : NO_INDEX;
}

static int compare_work(const struct work *old, const struct work *new)
{
    if (!old || !new)
        return old == new ? hipGraphExecUpdateSuccess : hipGraphExecUpdateErrorTopologyChanged;
    if (old->kind != new->kind)
        return hipGraphExecUpdateErrorNodeTypeChanged;
    if (old->kind == HIPRT_COPY && !copy_has_same_direction(&old->copy, &new->copy))
        return hipGraphExecUpdateErrorParametersChanged;
    return hipGraphExecUpdateSuccess;
}

hipError_t exec_set_work(hipGraphExec_t handle, hipGraphNode_t node, struct work *work)
{
    struct exec *exec = exec_find(handle);
    uint32_t step = exec_step(exec, node, work->kind);
    bool fits = step != NO_INDEX && !compare_work(exec->plan->steps[step].work, work);
    if (fits) {
        work_enter_graph(work);
        plan_set_work(plan_for_change(&exec->plan), step, work);
    }
    work_release(work);
    EXPECT(fits);
    return hipSuccess;
}

// Pairs each step of `new` with one of `old`, by walking both along their edges in order.
static int pair(const struct plan *old, uint32_t start, const struct shape *new,
                const work_list *works, uint32_t *partners, hipGraphNode_t *culprit)
{
    const struct shape *shape = old->shape;
    if (shape->steps.items[start].end - start + 1 != new->steps.count)
        return hipGraphExecUpdateErrorTopologyChanged;
    partners[0] = start;
    VEC_EACH (id, &new->sorted) {
        const struct shape_step *ours = &shape->steps.items[partners[*id]];
        const struct shape_step *theirs = &new->steps.items[*id];
        *culprit = theirs->node ? theirs->node : *culprit;
        int result = *id ? compare_work(old->steps[partners[*id]].work, works->items[*id]) : 0;
        if (result)
            return result;
        if ((*id && ours->predecessor_count != theirs->predecessor_count) ||
            (theirs->successor_count && ours->successor_count != theirs->successor_count))
            return hipGraphExecUpdateErrorTopologyChanged;
        for (uint32_t i = 0; i < theirs->successor_count; i++) {
            uint32_t *partner = &partners[shape_successors(new, *id)[i]];
            uint32_t wanted = shape_successors(shape, partners[*id])[i];
            if ((*partner && *partner != wanted) || wanted > shape->steps.items[start].end)
                return hipGraphExecUpdateErrorTopologyChanged;
            *partner = wanted;
        }
    }
    *culprit = NULL;
    return hipGraphExecUpdateSuccess;
}

int exec_update(struct exec *exec, uint32_t start, const struct graph *graph,
                hipGraphNode_t *culprit)
{
    work_list works = {0};
    struct shape *shape = shape_create(graph, &works, culprit);
    uint32_t *partners = memory_zeroed(works.count, sizeof *partners);
    int result = shape ? pair(exec->plan, start, shape, &works, partners, culprit)
                       : hipGraphExecUpdateErrorTopologyChanged;
    for (size_t i = 1; !result && i < works.count; i++)
        plan_set_work(plan_for_change(&exec->plan), partners[i], works.items[i]);
    if (shape)
        shape_release(shape);
    free(partners);
    VEC_FREE(&works);
    return result;
}

struct graph *exec_as_graph(const struct exec *exec)
{
    const struct plan *plan = exec->plan;
    struct graph *graph = graph_create();
    uint32_t end = (uint32_t)plan->shape->steps.count - 1;
    for (uint32_t i = 1; i < end; i++) {
        const struct step *step = &plan->steps[i];
        bool does_nothing = !step->work || step->is_disabled || step->work->kind == HIPRT_CHILD;
        graph_add(graph, does_nothing ? work_create(HIPRT_EMPTY, 0, NULL) : work_retain(step->work),
                  NULL, NULL, 0);
    }
    for (uint32_t i = 1; i < end; i++)
        for (uint32_t j = 0; j < plan->steps[i].successor_count; j++)
            if (plan->steps[i].successors[j] != end)
                edge_add(graph->nodes.items[i - 1],
                         graph->nodes.items[plan->steps[i].successors[j] - 1]);
    user_objects_share(&exec->objects, &graph->objects);
    return graph;
}
