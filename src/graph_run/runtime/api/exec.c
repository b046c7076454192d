// Instantiating, launching and updating.
#include "graph_run/runtime/graph/exec.h"

#include <stdio.h>

#include "graph_run/runtime/check/history.h"
#include "graph_run/runtime/check/host_memory.h"
#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/graph/capture.h"
#include "graph_run/runtime/graph/order.h"
#include "graph_run/runtime/graph/user_object.h"

enum {
    KNOWN_FLAGS = 1 | 8, // free on launch, and use the nodes' priorities
};

static hipError_t instantiate(hipGraphExec_t *handle, hipGraph_t graph_handle,
                              unsigned long long flags, hipGraphNode_t *culprit)
{
    struct graph *graph = graph_find(graph_handle);
    EXPECT(handle && graph && !(flags & ~(unsigned long long)KNOWN_FLAGS));
    // Two instantiations would allocate at the same addresses.
    REQUIRE(!exec_find(graph->last_exec) || !graph_has_memory_nodes(graph), hipErrorNotSupported);
    work_list works = {0};
    struct shape *shape = shape_create(graph, &works, culprit);
    if (shape) {
        struct exec *exec = memory_zeroed(1, sizeof *exec);
        shape->order = settings.checks ? order_create(shape) : NULL;
        exec->flags = flags;
        exec->instance = history_add(shape, works.items);
        exec->plan = plan_create(shape, works.items, exec->instance.graph);
        user_objects_share(&graph->objects, &exec->objects);
        *handle = graph->last_exec = handle_create(HANDLE_EXEC, exec);
        queue_prepare();
    }
    VEC_FREE(&works);
    EXPECT(shape);
    return hipSuccess;
}

EXPORT hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *handle, hipGraph_t graph,
                                               unsigned long long flags)
{
    API_CALL;
    return instantiate(handle, graph, flags, &(hipGraphNode_t){0});
}

EXPORT hipError_t hipGraphInstantiate(hipGraphExec_t *handle, hipGraph_t graph,
                                      hipGraphNode_t *error_node, char *log, size_t log_size)
{
    API_CALL;
    hipGraphNode_t culprit = NULL;
    hipError_t error = instantiate(handle, graph, 0, &culprit);
    if (error_node)
        *error_node = culprit;
    if (log)
        snprintf(log, log_size, "%s", culprit ? "the graph has a cycle" : "");
    return error;
}

EXPORT hipError_t hipGraphExecDestroy(hipGraphExec_t handle)
{
    API_CALL;
    struct exec *exec = exec_find(handle);
    EXPECT(exec);
    handle_destroy(handle);
    history_count_end(&exec->instance);
    plan_release(exec->plan);
    user_objects_release(&exec->objects, exec->last_launch);
    free(exec);
    return hipSuccess;
}

EXPORT hipError_t hipGraphExecGetFlags(hipGraphExec_t handle, unsigned long long *flags)
{
    API_CALL;
    EXPECT(exec_find(handle) && flags);
    *flags = exec_find(handle)->flags;
    return hipSuccess;
}

// --- Launching

// Its events must exist, and what it allocated last time must have been freed.
static hipError_t check_launch(const struct exec *exec)
{
    VEC_EACH (step, &exec->plan->shape->special) {
        const struct work *work = exec->plan->steps[*step].work;
        if (work->kind == HIPRT_RECORD || work->kind == HIPRT_WAIT)
            REQUIRE(handle_find(work->event, HANDLE_EVENT), hipErrorInvalidHandle);
        else if (work->kind == HIPRT_ALLOCATE)
            EXPECT(exec->flags & hipGraphInstantiateFlagAutoFreeOnLaunch ||
                   !allocation_at(work->allocation->start).is_outstanding);
    }
    return hipSuccess;
}

// A launch on a capturing stream becomes a child graph.
static hipError_t capture_launch(const struct exec *exec, struct stream *stream)
{
    struct graph *child = exec_as_graph(exec);
    hipError_t error = graph_has_memory_nodes(child)
                           ? capture_invalidate(stream->capture, hipErrorStreamCaptureUnsupported,
                                                "launches a graph that allocates or frees")
                           : capture_add(stream, work_create(HIPRT_CHILD, 0, NULL), child);
    graph_destroy(child);
    return error;
}

EXPORT hipError_t hipGraphLaunch(hipGraphExec_t handle, hipStream_t stream_handle)
{
    API_CALL;
    struct exec *exec = exec_find(handle);
    struct stream *stream;
    EXPECT(exec);
    TRY(stream_find(stream_handle, &stream));
    if (stream->capture)
        return capture_launch(exec, stream);
    TRY(check_launch(exec));
    VEC_EACH (step, &exec->plan->shape->special) {
        const struct work *work = exec->plan->steps[*step].work;
        if (work->kind >= HIPRT_ALLOCATE)
            allocation_set_outstanding(work->allocation, work->kind == HIPRT_ALLOCATE);
    }
    history_count_launch(&exec->instance);
    host_memory_look_at_stack();
    struct item *launch = plan_launch(exec->plan);
    task_wait_for(&launch->task, exec->last_launch);
    exec->last_launch = stream_add(stream, launch);
    if (exec->plan->pageable_count)
        ticket_wait(exec->last_launch);
    return hipSuccess;
}

// Instantiating has done all that there is to do.
EXPORT hipError_t hipGraphUpload(hipGraphExec_t handle, hipStream_t stream_handle)
{
    API_CALL;
    struct stream *stream;
    EXPECT(exec_find(handle));
    return stream_find(stream_handle, &stream);
}

// --- Updating

EXPORT hipError_t hipGraphExecUpdate(hipGraphExec_t handle, hipGraph_t graph_handle,
                                     hipGraphNode_t *error_node, int *result)
{
    API_CALL;
    struct exec *exec = exec_find(handle);
    const struct graph *graph = graph_find(graph_handle);
    EXPECT(exec && graph && error_node && result);
    *result = exec_update(exec, 0, graph, error_node);
    REQUIRE(*result == hipGraphExecUpdateSuccess, hipErrorGraphExecUpdateFailure);
    user_objects_release(&exec->objects, exec->last_launch);
    user_objects_share(&graph->objects, &exec->objects);
    history_count_update(&exec->instance);
    return hipSuccess;
}

EXPORT hipError_t hipGraphExecChildGraphNodeSetParams(hipGraphExec_t handle, hipGraphNode_t node,
                                                      hipGraph_t child_handle)
{
    API_CALL;
    struct exec *exec = exec_find(handle);
    const struct graph *child = graph_find(child_handle);
    uint32_t step = exec_step(exec, node, HIPRT_CHILD);
    EXPECT(child && step != NO_INDEX);
    EXPECT(exec_update(exec, step, child, &(hipGraphNode_t){0}) == hipGraphExecUpdateSuccess);
    return hipSuccess;
}

// Only a kernel, a copy or a fill can be turned off.
static uint32_t switchable_step(hipGraphExec_t exec, hipGraphNode_t handle)
{
    const struct node *node = node_find(handle);
    return node && node->work->kind >= HIPRT_KERNEL && node->work->kind <= HIPRT_FILL
               ? exec_step(exec_find(exec), handle, node->work->kind)
               : NO_INDEX;
}

EXPORT hipError_t hipGraphNodeSetEnabled(hipGraphExec_t exec, hipGraphNode_t node,
                                         unsigned is_enabled)
{
    API_CALL;
    uint32_t step = switchable_step(exec, node);
    EXPECT(step != NO_INDEX);
    plan_set_enabled(plan_for_change(&exec_find(exec)->plan), step, is_enabled);
    return hipSuccess;
}

EXPORT hipError_t hipGraphNodeGetEnabled(hipGraphExec_t exec, hipGraphNode_t node,
                                         unsigned *is_enabled)
{
    API_CALL;
    uint32_t step = switchable_step(exec, node);
    EXPECT(step != NO_INDEX && is_enabled);
    *is_enabled = !exec_find(exec)->plan->steps[step].is_disabled;
    return hipSuccess;
}
