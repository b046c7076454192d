// API calls that instantiate, launch and update graphs.
#include "graph_run/runtime/graph/exec.h"

#include <stdio.h>

#include "graph_run/runtime/check/history.h"
#include "graph_run/runtime/check/host_memory.h"
#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/graph/capture.h"
#include "graph_run/runtime/graph/order.h"
#include "graph_run/runtime/graph/user_object.h"

// The flags of an instantiation that old headers lack.
enum {
    UPLOAD = 2,
    DEVICE_LAUNCH = 4,
    USE_NODE_PRIORITY = 8,
};

static hipError_t instantiate(hipGraphExec_t *handle, hipGraph_t graph_handle,
                              unsigned long long flags, hipGraphNode_t *error_node)
{
    struct hip_graph *graph = graph_find(graph_handle);
    REQUIRE_VALID(handle && graph);
    // AMD's runtime takes one flag at most.
    REQUIRE_VALID(flags < 2 * USE_NODE_PRIORITY && (is_cuda() || !(flags & (flags - 1))));
    // Two instantiations would allocate at the same addresses.
    REQUIRE(!exec_find(graph->last_exec) || !graph_has_memory_nodes(graph), hipErrorNotSupported);
    work_list works = {0};
    struct graph_topology *topology = topology_create(graph, &works, error_node);
    if (topology) {
        struct graph_exec *exec = memory_zeroed(1, sizeof *exec);
        if (settings.checks)
            topology->order = order_create(topology);
        exec->flags = flags;
        exec->instance = history_add(topology, works.items);
        exec->plan = plan_create(topology, works.items, exec->instance.graph);
        user_objects_share(&graph->objects, &exec->objects);
        graph->last_exec = handle_create(HANDLE_EXEC, exec);
        *handle = graph->last_exec;
        queue_prepare();
    }
    VEC_FREE(&works);
    REQUIRE_VALID(topology);
    return hipSuccess;
}

EXPORT hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *handle, hipGraph_t graph,
                                               unsigned long long flags)
{
    API_CALL;
    REQUIRE_VALID(!(flags & (UPLOAD | DEVICE_LAUNCH)));
    return instantiate(handle, graph, flags, &(hipGraphNode_t){0});
}

int hiprt_hipGraphInstantiateWithParams(void **exec, void *graph, unsigned long long flags,
                                        void *upload_stream, void **error_node)
{
    API_CALL;
    if (flags & UPLOAD)
        TRY(stream_find(upload_stream, &(struct hip_stream *){0}));
    return instantiate(exec, graph, flags, error_node);
}

EXPORT hipError_t hipGraphInstantiate(hipGraphExec_t *handle, hipGraph_t graph,
                                      hipGraphNode_t *error_node, char *log, size_t log_size)
{
    API_CALL;
    hipGraphNode_t cycle_node = NULL;
    hipError_t error = instantiate(handle, graph, 0, &cycle_node);
    if (error_node)
        *error_node = cycle_node;
    if (log)
        snprintf(log, log_size, "%s", cycle_node ? "the graph has a cycle" : "");
    return error;
}

EXPORT hipError_t hipGraphExecDestroy(hipGraphExec_t handle)
{
    API_CALL;
    struct graph_exec *exec = exec_find(handle);
    REQUIRE_VALID(exec);
    handle_destroy(handle);
    history_count_destroy(&exec->instance);
    plan_release(exec->plan);
    user_objects_release(&exec->objects, exec->last_launch);
    free(exec);
    return hipSuccess;
}

EXPORT hipError_t hipGraphExecGetFlags(hipGraphExec_t handle, unsigned long long *flags)
{
    API_CALL;
    REQUIRE_VALID(exec_find(handle) && flags);
    *flags = exec_find(handle)->flags;
    return hipSuccess;
}

// --- Launching

// The graph's events must still exist, and what its previous launch allocated must have been freed.
static hipError_t check_launch(const struct graph_exec *exec)
{
    VEC_EACH (step, &exec->plan->topology->resource_steps) {
        const struct work *work = exec->plan->steps[*step].work;
        if (work->kind == HIPRT_RECORD || work->kind == HIPRT_WAIT)
            REQUIRE(handle_find(work->event, HANDLE_EVENT), hipErrorInvalidHandle);
        else if (work->kind == HIPRT_ALLOCATE)
            REQUIRE_VALID(exec->flags & hipGraphInstantiateFlagAutoFreeOnLaunch ||
                          !allocation_at(work->allocation->start).is_outstanding);
    }
    return hipSuccess;
}

// AMD's runtime does not capture a launch: on a capturing stream too, the graph runs at once.
// CUDA forbids that.
EXPORT hipError_t hipGraphLaunch(hipGraphExec_t handle, hipStream_t stream_handle)
{
    API_CALL;
    struct graph_exec *exec = exec_find(handle);
    struct hip_stream *stream;
    REQUIRE_VALID(exec);
    TRY(capture_find_usable(stream_handle, &stream));
    TRY(check_launch(exec));
    if (stream->capture && is_cuda())
        return capture_invalidate(stream->capture, hipErrorStreamCaptureUnsupported,
                                  "launches a graph on the stream that is capturing");
    if (stream->capture) {
        stream->capture->has_launched_graph = true;
        report_uncaptured_launch(stream->capture);
    }
    VEC_EACH (step, &exec->plan->topology->resource_steps) {
        const struct work *work = exec->plan->steps[*step].work;
        if (work->kind >= HIPRT_ALLOCATE)
            allocation_set_outstanding(work->allocation, work->kind == HIPRT_ALLOCATE);
    }
    history_count_launch(&exec->instance);
    host_memory_check_stack();
    struct queue_item *launch = plan_launch(exec->plan);
    task_wait_for(&launch->task, exec->last_launch);
    exec->last_launch = stream_add(stream, launch);
    if (exec->plan->pageable_count)
        ticket_wait(exec->last_launch);
    return hipSuccess;
}

// There is nothing to upload, so this only validates its arguments.
EXPORT hipError_t hipGraphUpload(hipGraphExec_t handle, hipStream_t stream_handle)
{
    API_CALL;
    struct hip_stream *stream;
    REQUIRE_VALID(exec_find(handle));
    return stream_find(stream_handle, &stream);
}

// --- Updating

EXPORT hipError_t hipGraphExecUpdate(hipGraphExec_t handle, hipGraph_t graph_handle,
                                     hipGraphNode_t *error_node, int *result)
{
    API_CALL;
    struct graph_exec *exec = exec_find(handle);
    const struct hip_graph *graph = graph_find(graph_handle);
    REQUIRE_VALID(exec && graph && error_node && result);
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
    struct graph_exec *exec = exec_find(handle);
    const struct hip_graph *child = graph_find(child_handle);
    uint32_t step = exec_step(exec, node, HIPRT_CHILD);
    REQUIRE_VALID(child && step != NO_INDEX);
    hipGraphNode_t error_node;
    int result = exec_update(exec, step, child, &error_node);
    REQUIRE_VALID(result == hipGraphExecUpdateSuccess);
    return hipSuccess;
}

// Only kernel, memcpy and memset nodes can be disabled.
static uint32_t switchable_step(hipGraphExec_t exec, hipGraphNode_t handle)
{
    const struct hip_node *node = node_find(handle);
    if (!node || node->work->kind < HIPRT_KERNEL || node->work->kind > HIPRT_FILL)
        return NO_INDEX;
    return exec_step(exec_find(exec), handle, node->work->kind);
}

EXPORT hipError_t hipGraphNodeSetEnabled(hipGraphExec_t exec, hipGraphNode_t node,
                                         unsigned is_enabled)
{
    API_CALL;
    uint32_t step = switchable_step(exec, node);
    REQUIRE_VALID(step != NO_INDEX);
    plan_set_enabled(plan_make_writable(&exec_find(exec)->plan), step, is_enabled);
    return hipSuccess;
}

EXPORT hipError_t hipGraphNodeGetEnabled(hipGraphExec_t exec, hipGraphNode_t node,
                                         unsigned *is_enabled)
{
    API_CALL;
    uint32_t step = switchable_step(exec, node);
    REQUIRE_VALID(step != NO_INDEX && is_enabled);
    *is_enabled = !exec_find(exec)->plan->steps[step].is_disabled;
    return hipSuccess;
}
