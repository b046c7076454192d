// CUDA's calls that take a node's parameters. Those for one type of node go through the generic
// ones.
#include "graph_run/runtime/cuda/cuda.h"

static const enum cudaGraphNodeType node_types[] = {
    [HIPRT_EMPTY] = cudaGraphNodeTypeEmpty,        [HIPRT_KERNEL] = cudaGraphNodeTypeKernel,
    [HIPRT_COPY] = cudaGraphNodeTypeMemcpy,        [HIPRT_FILL] = cudaGraphNodeTypeMemset,
    [HIPRT_HOST] = cudaGraphNodeTypeHost,          [HIPRT_CHILD] = cudaGraphNodeTypeGraph,
    [HIPRT_RECORD] = cudaGraphNodeTypeEventRecord, [HIPRT_WAIT] = cudaGraphNodeTypeWaitEvent,
    [HIPRT_ALLOCATE] = cudaGraphNodeTypeMemAlloc,  [HIPRT_FREE] = cudaGraphNodeTypeMemFree,
};

hipError_t hipGraphExecChildGraphNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                               hipGraph_t child);

CUDA_CALL(GraphNodeGetType)(hipGraphNode_t node, enum cudaGraphNodeType *type)
{
    API_CALL;
    enum hiprt_kind kind;
    REQUIRE_VALID(type);
    TRY(hiprt_hipGraphNodeGetType(node, &kind));
    *type = node_types[kind];
    return hipSuccess;
}

// --- Parameters in the runtime's forms

struct converted_node {
    enum hiprt_kind kind;
    void *parameters; // one of the forms, or a handle
    union node_form {
        struct hiprt_launch launch;
        struct hiprt_copy copy;
        struct hiprt_fill fill;
        struct hiprt_host_call host;
        struct hiprt_reservation reservation;
    } form;
};

static hipError_t convert(const struct cudaGraphNodeParams *params, struct converted_node *node)
{
    REQUIRE_VALID(params);
    size_t kind = 0;
    while (kind < COUNT_OF(node_types) && node_types[kind] != params->type)
        kind++;
    REQUIRE_VALID(kind < COUNT_OF(node_types));
    *node = (struct converted_node){.kind = (enum hiprt_kind)kind, .parameters = &node->form};
    const struct cudaKernelNodeParams *launch = &params->kernel;
    const struct cudaMemsetParams *fill = &params->memset;
    const struct cudaMemPoolProps *pool = &params->alloc.poolProps;
    switch (node->kind) {
    case HIPRT_KERNEL:
        node->form.launch = (struct hiprt_launch){.function = launch->func,
                                                  .grid = launch->gridDim,
                                                  .block = launch->blockDim,
                                                  .shared_bytes = launch->sharedMemBytes,
                                                  .arguments = launch->kernelParams,
                                                  .extra = launch->extra};
        break;
    case HIPRT_COPY:
        node->form.copy = cuda_copy_in(&params->memcpy.copyParams);
        break;
    case HIPRT_FILL:
        node->form.fill = (struct hiprt_fill){fill->dst,   fill->value,  fill->elementSize,
                                              fill->width, fill->height, fill->pitch};
        break;
    case HIPRT_HOST:
        node->form.host = (struct hiprt_host_call){params->host.fn, params->host.userData};
        break;
    case HIPRT_ALLOCATE:
        REQUIRE_VALID(pool->allocType == cudaMemAllocationTypePinned &&
                      pool->location.type == cudaMemLocationTypeDevice);
        node->form.reservation =
            (struct hiprt_reservation){.size = params->alloc.bytesize,
                                       .device = pool->location.id,
                                       .access_list = params->alloc.accessDescs,
                                       .access_count = params->alloc.accessDescCount};
        break;
    default: // the other types have one handle or pointer, each at the start of the union
        node->parameters = params->free.dptr;
    }
    return hipSuccess;
}

static hipError_t get_params(hipGraphNode_t node, enum hiprt_kind kind,
                             struct cudaGraphNodeParams *params)
{
    union node_form form;
    TRY(hiprt_get_node(node, kind, &form));
    const struct hiprt_launch *launch = &form.launch;
    const struct hiprt_fill *fill = &form.fill;
    if (kind == HIPRT_KERNEL)
        params->kernel = (struct cudaKernelNodeParams){
            (void *)launch->function,       launch->grid,      launch->block,
            (unsigned)launch->shared_bytes, launch->arguments, NULL};
    else if (kind == HIPRT_COPY)
        params->memcpy.copyParams = cuda_copy_out(&form.copy);
    else if (kind == HIPRT_FILL)
        params->memset = (struct cudaMemsetParams){
            fill->to, fill->pitch, fill->value, fill->element_bytes, fill->width, fill->height};
    else if (kind == HIPRT_HOST)
        params->host = (struct cudaHostNodeParams){form.host.function, form.host.data};
    else
        params->alloc = (struct cudaMemAllocNodeParams){
            .poolProps = {.allocType = cudaMemAllocationTypePinned,
                          .location = {cudaMemLocationTypeDevice, form.reservation.device}},
            .accessDescs = form.reservation.access_list,
            .accessDescCount = form.reservation.access_count,
            .bytesize = form.reservation.size,
            .dptr = form.reservation.pointer,
        };
    return hipSuccess;
}

// --- The generic calls

CUDA_CALL(GraphAddNode)(hipGraphNode_t *handle, hipGraph_t graph,
                        const hipGraphNode_t *dependencies, const cudaGraphEdgeData *edges,
                        size_t count, struct cudaGraphNodeParams *params)
{
    API_CALL;
    struct converted_node node;
    cuda_require_plain_edges(edges, count);
    TRY(convert(params, &node));
    TRY(hiprt_add_node(__func__, (void *)handle, graph, (const void *)dependencies, count,
                       node.kind, node.parameters));
    if (node.kind == HIPRT_ALLOCATE)
        params->alloc.dptr = node.form.reservation.pointer;
    return hipSuccess;
}

CUDA_CALL(GraphNodeSetParams)(hipGraphNode_t handle, const struct cudaGraphNodeParams *params)
{
    API_CALL;
    struct converted_node node;
    TRY(convert(params, &node));
    REQUIRE(node.kind < HIPRT_ALLOCATE, hipErrorNotSupported);
    return hiprt_set_node(__func__, handle, node.kind, node.parameters);
}

CUDA_CALL(GraphExecNodeSetParams)(hipGraphExec_t exec, hipGraphNode_t handle,
                                  const struct cudaGraphNodeParams *params)
{
    API_CALL;
    struct converted_node node;
    TRY(convert(params, &node));
    REQUIRE(node.kind < HIPRT_ALLOCATE, hipErrorNotSupported);
    if (node.kind == HIPRT_CHILD)
        return hipGraphExecChildGraphNodeSetParams(exec, handle, node.parameters);
    return hiprt_set_exec_node(__func__, exec, handle, node.kind, node.parameters);
}

// --- The calls for each type. `member` is its part of cudaGraphNodeParams.

#define GENERIC(kind, member)                                                                      \
    &(struct cudaGraphNodeParams)                                                                  \
    {                                                                                              \
        .type = node_types[kind], .member = *params                                                \
    }

#define GETTER(Type, kind, Parameters, member)                                                     \
    CUDA_CALL(Graph##Type##NodeGetParams)(hipGraphNode_t node, struct Parameters * params)         \
    {                                                                                              \
        API_CALL;                                                                                  \
        struct cudaGraphNodeParams generic;                                                        \
        REQUIRE_VALID(params);                                                                     \
        TRY(get_params(node, kind, &generic));                                                     \
        *params = generic.member;                                                                  \
        return hipSuccess;                                                                         \
    }

#define NODE_CALLS(Type, kind, Parameters, member)                                                 \
    GETTER(Type, kind, Parameters, member)                                                         \
    CUDA_CALL(GraphAdd##Type##Node)(hipGraphNode_t * node, hipGraph_t graph,                       \
                                    const hipGraphNode_t *dependencies, size_t count,              \
                                    const struct Parameters *params)                               \
    {                                                                                              \
        API_CALL;                                                                                  \
        REQUIRE_VALID(params);                                                                     \
        return hiprt_cudaGraphAddNode(node, graph, dependencies, NULL, count,                      \
                                      GENERIC(kind, member));                                      \
    }                                                                                              \
    CUDA_CALL(Graph##Type##NodeSetParams)(hipGraphNode_t node, const struct Parameters *params)    \
    {                                                                                              \
        API_CALL;                                                                                  \
        REQUIRE_VALID(params);                                                                     \
        return hiprt_cudaGraphNodeSetParams(node, GENERIC(kind, member));                          \
    }                                                                                              \
    CUDA_CALL(GraphExec##Type##NodeSetParams)(hipGraphExec_t exec, hipGraphNode_t node,            \
                                              const struct Parameters *params)                     \
    {                                                                                              \
        API_CALL;                                                                                  \
        REQUIRE_VALID(params);                                                                     \
        return hiprt_cudaGraphExecNodeSetParams(exec, node, GENERIC(kind, member));                \
    }

NODE_CALLS(Kernel, HIPRT_KERNEL, cudaKernelNodeParams, kernel)
NODE_CALLS(Memcpy, HIPRT_COPY, cudaMemcpy3DParms, memcpy.copyParams)
NODE_CALLS(Memset, HIPRT_FILL, cudaMemsetParams, memset)
NODE_CALLS(Host, HIPRT_HOST, cudaHostNodeParams, host)
GETTER(MemAlloc, HIPRT_ALLOCATE, cudaMemAllocNodeParams, alloc)

CUDA_CALL(GraphAddMemAllocNode)(hipGraphNode_t *node, hipGraph_t graph,
                                const hipGraphNode_t *dependencies, size_t count,
                                struct cudaMemAllocNodeParams *params)
{
    API_CALL;
    REQUIRE_VALID(params);
    struct cudaGraphNodeParams *generic = GENERIC(HIPRT_ALLOCATE, alloc);
    TRY(hiprt_cudaGraphAddNode(node, graph, dependencies, NULL, count, generic));
    params->dptr = generic->alloc.dptr;
    return hipSuccess;
}
