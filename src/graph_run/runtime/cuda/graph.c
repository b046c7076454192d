// CUDA's calls for edges, captures and executable graphs. CUDA 13 gives each edge data, of which
// only the default is modelled.
#include "graph_run/runtime/graph/graph.h"

#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/cuda/cuda.h"

hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t *from,
                                   const hipGraphNode_t *to, size_t count);
hipError_t hipGraphRemoveDependencies(hipGraph_t graph, const hipGraphNode_t *from,
                                      const hipGraphNode_t *to, size_t count);
hipError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t *from, hipGraphNode_t *to,
                            size_t *count);
hipError_t hipGraphNodeGetDependencies(hipGraphNode_t node, hipGraphNode_t *nodes, size_t *count);
hipError_t hipGraphNodeGetDependentNodes(hipGraphNode_t node, hipGraphNode_t *nodes, size_t *count);
hipError_t hipGraphDestroyNode(hipGraphNode_t node);
hipError_t hipGraphExecUpdate(hipGraphExec_t exec, hipGraph_t graph, hipGraphNode_t *error_node,
                              int *result);
hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph,
                                        const hipGraphNode_t *dependencies, const void *edge_data,
                                        size_t count, int mode);
hipError_t hipStreamGetCaptureInfo_v2(hipStream_t stream, int *status, unsigned long long *id,
                                      hipGraph_t *graph, const hipGraphNode_t **dependencies,
                                      size_t *count);
hipError_t hipStreamUpdateCaptureDependencies(hipStream_t stream,
                                              const hipGraphNode_t *dependencies, size_t count,
                                              unsigned flags);

void cuda_require_plain_edges(const cudaGraphEdgeData *edges, size_t count)
{
    static const cudaGraphEdgeData plain;
    for (size_t i = 0; edges && i < count; i++)
        if (memcmp(&edges[i], &plain, sizeof plain) != 0)
            journal_refuse(
                site_of_call(true),
                "the program calls `%s` with edge data, which kernkit's runtime does not implement",
                call_name());
}

// --- Edges

CUDA_CALL(GraphAddDependencies)(hipGraph_t graph, const hipGraphNode_t *from,
                                const hipGraphNode_t *to, const cudaGraphEdgeData *edges,
                                size_t count)
{
    API_CALL;
    cuda_require_plain_edges(edges, count);
    return hipGraphAddDependencies(graph, from, to, count);
}

// Nothing can be removed from a graph that allocates or frees.
CUDA_CALL(GraphRemoveDependencies)(hipGraph_t graph, const hipGraphNode_t *from,
                                   const hipGraphNode_t *to, const cudaGraphEdgeData *edges,
                                   size_t count)
{
    API_CALL;
    REQUIRE_VALID(graph_find(graph));
    REQUIRE(!graph_has_memory_nodes(graph_find(graph)), hipErrorNotSupported);
    cuda_require_plain_edges(edges, count);
    return hipGraphRemoveDependencies(graph, from, to, count);
}

CUDA_CALL(GraphDestroyNode)(hipGraphNode_t node)
{
    API_CALL;
    REQUIRE_VALID(node_find(node));
    REQUIRE(!graph_has_memory_nodes(node_find(node)->graph), hipErrorNotSupported);
    return hipGraphDestroyNode(node);
}

// `edges` may be given only together with `nodes`.
static hipError_t list_plain_edges(const hipGraphNode_t *nodes, cudaGraphEdgeData *edges,
                                   const size_t *count)
{
    REQUIRE_VALID(count && (nodes || !edges));
    if (edges)
        memset(edges, 0, *count * sizeof *edges);
    return hipSuccess;
}

CUDA_CALL(GraphGetEdges)(hipGraph_t graph, hipGraphNode_t *from, hipGraphNode_t *to,
                         cudaGraphEdgeData *edges, size_t *count)
{
    API_CALL;
    TRY(list_plain_edges(from, edges, count));
    return hipGraphGetEdges(graph, from, to, count);
}

CUDA_CALL(GraphNodeGetDependencies)(hipGraphNode_t node, hipGraphNode_t *nodes,
                                    cudaGraphEdgeData *edges, size_t *count)
{
    API_CALL;
    TRY(list_plain_edges(nodes, edges, count));
    return hipGraphNodeGetDependencies(node, nodes, count);
}

CUDA_CALL(GraphNodeGetDependentNodes)(hipGraphNode_t node, hipGraphNode_t *nodes,
                                      cudaGraphEdgeData *edges, size_t *count)
{
    API_CALL;
    TRY(list_plain_edges(nodes, edges, count));
    return hipGraphNodeGetDependentNodes(node, nodes, count);
}

// --- Captures

CUDA_CALL(StreamBeginCaptureToGraph)(hipStream_t stream, hipGraph_t graph,
                                     const hipGraphNode_t *dependencies,
                                     const cudaGraphEdgeData *edges, size_t count, int mode)
{
    API_CALL;
    cuda_require_plain_edges(edges, count);
    return hipStreamBeginCaptureToGraph(stream, graph, dependencies, NULL, count, mode);
}

CUDA_CALL(StreamGetCaptureInfo)(hipStream_t stream, int *status, unsigned long long *id,
                                hipGraph_t *graph, const hipGraphNode_t **dependencies,
                                const cudaGraphEdgeData **edges, size_t *count)
{
    // A list that has been handed out may still be read, so an outgrown one is never freed.
    static struct arena arena;
    static const cudaGraphEdgeData *plain_edges;
    static size_t capacity;
    API_CALL;
    size_t length = 0;
    REQUIRE_VALID(dependencies || !edges);
    TRY(hipStreamGetCaptureInfo_v2(stream, status, id, graph, dependencies, &length));
    if (edges && length > capacity) {
        capacity = 2 * length;
        plain_edges = ARENA_ARRAY(&arena, cudaGraphEdgeData, capacity);
    }
    if (edges)
        *edges = plain_edges;
    if (count)
        *count = length;
    return hipSuccess;
}

CUDA_CALL(StreamUpdateCaptureDependencies)(hipStream_t stream, const hipGraphNode_t *dependencies,
                                           const cudaGraphEdgeData *edges, size_t count,
                                           unsigned flags)
{
    API_CALL;
    cuda_require_plain_edges(edges, count);
    return hipStreamUpdateCaptureDependencies(stream, dependencies, count, flags);
}

// --- Executable graphs

CUDA_CALL(GraphInstantiateWithParams)(hipGraphExec_t *exec, hipGraph_t graph,
                                      cudaGraphInstantiateParams *params)
{
    API_CALL;
    REQUIRE_VALID(params);
    hipGraphNode_t node = NULL;
    hipError_t error = hiprt_hipGraphInstantiateWithParams(exec, graph, params->flags,
                                                           params->uploadStream, &node);
    params->errNode_out = node;
    params->result_out = cudaGraphInstantiateSuccess;
    if (error)
        params->result_out =
            node ? cudaGraphInstantiateInvalidStructure : cudaGraphInstantiateError;
    return error;
}

CUDA_CALL(GraphExecUpdate_v1)(hipGraphExec_t exec, hipGraph_t graph, hipGraphNode_t *node_out,
                              int *result_out)
{
    API_CALL;
    hipGraphNode_t node = NULL;
    int result = cudaGraphExecUpdateError;
    hipError_t error = hipGraphExecUpdate(exec, graph, &node, &result);
    if (node_out)
        *node_out = node;
    if (result_out)
        *result_out = result;
    return error;
}

CUDA_CALL(GraphExecUpdate)(hipGraphExec_t exec, hipGraph_t graph,
                           cudaGraphExecUpdateResultInfo *info)
{
    API_CALL;
    hipGraphNode_t node;
    int result;
    hipError_t error = hiprt_cudaGraphExecUpdate_v1(exec, graph, &node, &result);
    if (info)
        *info = (cudaGraphExecUpdateResultInfo){(enum cudaGraphExecUpdateResult)result, node, NULL};
    return error;
}
