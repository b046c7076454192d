// Part of layouts.c: the types and the parameters of nodes.

static struct hiprt_launch launch_in(const hipKernelNodeParams *launch)
{
    dim3 grid = launch->gridDim, block = launch->blockDim;
    return (struct hiprt_launch){
        launch->func,           {grid.x, grid.y, grid.z}, {block.x, block.y, block.z},
        launch->sharedMemBytes, launch->kernelParams,     launch->extra};
}

static hipKernelNodeParams launch_out(const struct hiprt_launch *launch)
{
    return (hipKernelNodeParams){
        .func = (void *)launch->function,
        .gridDim = {launch->grid.x, launch->grid.y, launch->grid.z},
        .blockDim = {launch->block.x, launch->block.y, launch->block.z},
        .sharedMemBytes = (unsigned)launch->shared_bytes,
        .kernelParams = launch->arguments,
    };
}

static struct hiprt_fill fill_in(const hipMemsetParams *fill)
{
    return (struct hiprt_fill){fill->dst,   fill->value,  fill->elementSize,
                               fill->width, fill->height, fill->pitch};
}

static hipMemsetParams fill_out(const struct hiprt_fill *fill)
{
    return (hipMemsetParams){.dst = fill->to,
                             .value = fill->value,
                             .elementSize = fill->element_bytes,
                             .width = fill->width,
                             .height = fill->height,
                             .pitch = fill->pitch};
}

static struct hiprt_host_call host_call_in(const hipHostNodeParams *call)
{
    return (struct hiprt_host_call){call->fn, call->userData};
}

static hipHostNodeParams host_call_out(const struct hiprt_host_call *call)
{
    return (hipHostNodeParams){.fn = call->function, .userData = call->data};
}

// The four calls that each of these kinds of node has. HIP forgot a `const` in one.
#define NODE_CALLS(Name, kind, Parameters, ExecParameters, form)                                   \
    CALL hipGraphAdd##Name##Node(hipGraphNode_t *node, hipGraph_t graph,                           \
                                 const hipGraphNode_t *dependencies, size_t count,                 \
                                 const Parameters *given)                                          \
    {                                                                                              \
        return hiprt_add_node(__func__, node, graph, dependencies, count, kind,                    \
                              IN(hiprt_##form, form##_in, given));                                 \
    }                                                                                              \
    CALL hipGraph##Name##NodeGetParams(hipGraphNode_t node, Parameters *wanted)                    \
    {                                                                                              \
        struct hiprt_##form found;                                                                 \
        hipError_t error = hiprt_get_node(node, kind, wanted ? &found : NULL);                     \
        if (!error)                                                                                \
            *wanted = form##_out(&found);                                                          \
        return error;                                                                              \
    }                                                                                              \
    CALL hipGraph##Name##NodeSetParams(hipGraphNode_t node, const Parameters *given)               \
    {                                                                                              \
        return hiprt_set_node(__func__, node, kind, IN(hiprt_##form, form##_in, given));           \
    }                                                                                              \
    CALL hipGraphExec##Name##NodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,               \
                                           ExecParameters *given)                                  \
    {                                                                                              \
        return hiprt_set_exec_node(__func__, exec, node, kind,                                     \
                                   IN(hiprt_##form, form##_in, given));                            \
    }

NODE_CALLS(Kernel, HIPRT_KERNEL, hipKernelNodeParams, const hipKernelNodeParams, launch)
NODE_CALLS(Memcpy, HIPRT_COPY, hipMemcpy3DParms, hipMemcpy3DParms, copy)
NODE_CALLS(Memset, HIPRT_FILL, hipMemsetParams, const hipMemsetParams, fill)
NODE_CALLS(Host, HIPRT_HOST, hipHostNodeParams, const hipHostNodeParams, host_call)

CALL hipGraphAddMemAllocNode(hipGraphNode_t *node, hipGraph_t graph,
                             const hipGraphNode_t *dependencies, size_t count,
                             hipMemAllocNodeParams *given)
{
    if (!given || given->poolProps.allocType != hipMemAllocationTypePinned ||
        given->poolProps.location.type != hipMemLocationTypeDevice)
        return hiprt_fail(hipErrorInvalidValue);
    struct hiprt_reservation wanted = {given->bytesize, given->poolProps.location.id, NULL};
    hipError_t error =
        hiprt_add_node(__func__, node, graph, dependencies, count, HIPRT_ALLOCATE, &wanted);
    given->dptr = wanted.pointer;
    return error;
}

CALL hipGraphMemAllocNodeGetParams(hipGraphNode_t node, hipMemAllocNodeParams *wanted)
{
    struct hiprt_reservation found;
    hipError_t error = hiprt_get_node(node, HIPRT_ALLOCATE, wanted ? &found : NULL);
    if (!error)
        *wanted = (hipMemAllocNodeParams){
            .poolProps = {.allocType = hipMemAllocationTypePinned,
                          .location = {.type = hipMemLocationTypeDevice, .id = found.device}},
            .bytesize = found.size,
            .dptr = found.pointer,
        };
    return error;
}

#define HIP_TYPE(kind, type, name) type,

CALL hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType *type)
{
    enum hiprt_kind kind;
    hipError_t error = hiprt_hipGraphNodeGetType(node, type ? &kind : NULL);
    if (!error)
        *type = (hipGraphNodeType[]){HIPRT_KINDS(HIP_TYPE)}[kind];
    return error;
}

// ROCm 6.1 added calls that take the parameters of any node.
#if KERNKIT_HIP_RELEASE >= 601
CALL hipGraphAddNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *after,
                     size_t count, hipGraphNodeParams *given)
{
    switch (given ? given->type : hipGraphNodeTypeCount) {
    case hipGraphNodeTypeKernel:
        return hipGraphAddKernelNode(node, graph, after, count, &given->kernel);
    case hipGraphNodeTypeMemcpy:
        return hipGraphAddMemcpyNode(node, graph, after, count, &given->memcpy.copyParams);
    case hipGraphNodeTypeMemset:
        return hipGraphAddMemsetNode(node, graph, after, count, &given->memset);
    case hipGraphNodeTypeHost:
        return hipGraphAddHostNode(node, graph, after, count, &given->host);
    case hipGraphNodeTypeGraph:
        return hipGraphAddChildGraphNode(node, graph, after, count, given->graph.graph);
    case hipGraphNodeTypeEmpty:
        return hipGraphAddEmptyNode(node, graph, after, count);
    case hipGraphNodeTypeWaitEvent:
        return hipGraphAddEventWaitNode(node, graph, after, count, given->eventWait.event);
    case hipGraphNodeTypeEventRecord:
        return hipGraphAddEventRecordNode(node, graph, after, count, given->eventRecord.event);
    case hipGraphNodeTypeMemAlloc:
        return hipGraphAddMemAllocNode(node, graph, after, count, &given->alloc);
    case hipGraphNodeTypeMemFree:
        return hipGraphAddMemFreeNode(node, graph, after, count, given->free.dptr);
    default:
        return hiprt_fail(hipErrorInvalidValue);
    }
}
#endif
