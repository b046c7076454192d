#include "graph_run/runtime/graph/exec.h"

#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/core/transfer.h"

enum {
    ATTRIBUTES_CHANGED = 8, // a result of an update that only CUDA has
};

struct graph_exec *exec_find(hipGraphExec_t handle)
{
    return handle_find(handle, HANDLE_EXEC);
}

uint32_t exec_step(const struct graph_exec *exec, hipGraphNode_t node, enum hiprt_kind kind)
{
    if (!exec || !node_find(node))
        return NO_INDEX;
    uint32_t step = map_get(&exec->plan->topology->step_ids, (uintptr_t)node);
    if (step == NO_INDEX || exec->plan->steps[step].work->kind != kind)
        return NO_INDEX;
    return step;
}

static bool is_flat(struct hiprt_extent extent)
{
    return extent.height == 1 && extent.depth == 1;
}

static bool changes_device(const struct memory_region *old, const struct memory_region *new)
{
    struct allocation a = allocation_at(old->start), b = allocation_at(new->start);
    return a.memory == HIPRT_MEMORY_DEVICE && b.memory == HIPRT_MEMORY_DEVICE &&
           a.device != b.device;
}

// What CUDA forbids beyond AMD's runtime. Both have one kind.
static bool breaks_cuda_rule(const struct work *old, const struct work *new)
{
    if (old->kind == HIPRT_KERNEL)
        return !old->kernel.launch.attributes.cooperative !=
               !new->kernel.launch.attributes.cooperative;
    if (old->kind == HIPRT_COPY)
        return changes_device(&old->copy.to, &new->copy.to) ||
               changes_device(&old->copy.from, &new->copy.from);
    if (old->kind != HIPRT_FILL)
        return false;
    const struct hiprt_fill *a = &old->fill.params, *b = &new->fill.params;
    if (a->height != b->height || changes_device(&old->fill.to, &new->fill.to))
        return true;
    return a->height > 1 &&
           (a->width != b->width || a->pitch != b->pitch || a->element_bytes != b->element_bytes);
}

// Whether `new` may replace `old`, as a hipGraphExecUpdateResult.
static int check_replacement(const struct work *old, const struct work *new)
{
    if (!old || !new)
        return old == new ? hipGraphExecUpdateSuccess : hipGraphExecUpdateErrorTopologyChanged;
    if (old->kind != new->kind)
        return hipGraphExecUpdateErrorNodeTypeChanged;
    if (old->kind == HIPRT_COPY && !copy_has_same_direction(&old->copy, &new->copy))
        return hipGraphExecUpdateErrorParametersChanged;
    if (is_cuda() && breaks_cuda_rule(old, new))
        return old->kind == HIPRT_KERNEL ? ATTRIBUTES_CHANGED
                                         : hipGraphExecUpdateErrorParametersChanged;
    return hipGraphExecUpdateSuccess;
}

// The calls that set one copy node need its very `kind`, even where that is hipMemcpyDefault.
// CUDA's need both copies to have one dimension instead.
static bool can_set_copy(const struct copy_work *old, const struct copy_work *new)
{
    if (is_cuda())
        return is_flat(old->extent) && is_flat(new->extent);
    return old->params.kind == new->params.kind;
}

static bool can_set_fill(const struct fill_work *old, const struct fill_work *new)
{
    if (changes_device(&old->to, &new->to))
        return false;
    return new->extent.height == 1 ||
           (old->extent.width == new->extent.width && old->extent.height == new->extent.height);
}

static bool can_set(const struct work *old, const struct work *new)
{
    if (new->kind == HIPRT_FILL && !can_set_fill(&old->fill, &new->fill))
        return false;
    if (new->kind == HIPRT_COPY && !can_set_copy(&old->copy, &new->copy))
        return false;
    return check_replacement(old, new) == hipGraphExecUpdateSuccess;
}

hipError_t exec_set_work(struct graph_exec *exec, uint32_t step, struct work *work)
{
    bool is_compatible = can_set(exec->plan->steps[step].work, work);
    if (is_compatible) {
        work_prepare_for_graph(work);
        plan_set_work(plan_make_writable(&exec->plan), step, work);
    }
    work_release(work);
    REQUIRE_VALID(is_compatible);
    return hipSuccess;
}

static int check_update(const struct work *old, const struct work *new)
{
    int result = check_replacement(old, new);
    if (result == hipGraphExecUpdateSuccess && new && new->kind == HIPRT_KERNEL &&
        old->device != new->device)
        return hipGraphExecUpdateErrorUnsupportedFunctionChange;
    return result;
}

// Pairs each step of `new` with one of `old`, by walking both along their edges in order.
static int match_steps(const struct launch_plan *old, uint32_t start,
                       const struct graph_topology *new, const work_list *works, uint32_t *matches,
                       hipGraphNode_t *error_node)
{
    const struct graph_topology *topology = old->topology;
    if (topology->steps.items[start].end - start + 1 != new->steps.count)
        return hipGraphExecUpdateErrorTopologyChanged;
    matches[0] = start;
    // If the graphs differ in their roots, the last root is the one to blame.
    uint32_t last_root = topology_successors(new, 0)[new->steps.items[0].successor_count - 1];
    *error_node = new->steps.items[last_root].node;
    VEC_EACH (id, &new->sorted) {
        const struct topology_step *old_step = &topology->steps.items[matches[*id]];
        const struct topology_step *new_step = &new->steps.items[*id];
        if (new_step->node)
            *error_node = new_step->node;
        if (*id) {
            int result = check_update(old->steps[matches[*id]].work, works->items[*id]);
            if (result != hipGraphExecUpdateSuccess)
                return result;
        }
        if ((*id && old_step->predecessor_count != new_step->predecessor_count) ||
            (new_step->successor_count && old_step->successor_count != new_step->successor_count))
            return hipGraphExecUpdateErrorTopologyChanged;
        for (uint32_t i = 0; i < new_step->successor_count; i++) {
            uint32_t *match = &matches[topology_successors(new, *id)[i]];
            uint32_t old_successor = topology_successors(topology, matches[*id])[i];
            if ((*match && *match != old_successor) ||
                old_successor > topology->steps.items[start].end)
                return hipGraphExecUpdateErrorTopologyChanged;
            *match = old_successor;
        }
    }
    *error_node = NULL;
    return hipGraphExecUpdateSuccess;
}

int exec_update(struct graph_exec *exec, uint32_t start, const struct hip_graph *graph,
                hipGraphNode_t *error_node)
{
    work_list works = {0};
    struct graph_topology *topology = topology_create(graph, &works, error_node);
    if (!topology) {
        VEC_FREE(&works);
        return hipGraphExecUpdateErrorTopologyChanged;
    }
    uint32_t *matches = memory_zeroed(works.count, sizeof *matches);
    int result = match_steps(exec->plan, start, topology, &works, matches, error_node);
    if (result == hipGraphExecUpdateSuccess)
        for (size_t i = 1; i < works.count; i++)
            plan_set_work(plan_make_writable(&exec->plan), matches[i], works.items[i]);
    topology_release(topology);
    free(matches);
    VEC_FREE(&works);
    return result;
}
