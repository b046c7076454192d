// API calls for whole graphs, their edges, and queries about their structure.
#include "graph_run/runtime/graph/graph.h"

#include "common/base/file.h"

EXPORT hipError_t hipGraphCreate(hipGraph_t *handle, unsigned flags)
{
    API_CALL;
    REQUIRE_VALID(handle && !flags);
    *handle = graph_create()->handle;
    return hipSuccess;
}

EXPORT hipError_t hipGraphDestroy(hipGraph_t handle)
{
    API_CALL;
    struct hip_graph *graph = graph_find(handle);
    REQUIRE_VALID(graph && !graph->is_child && !graph->is_capturing);
    graph_destroy(graph);
    return hipSuccess;
}

EXPORT hipError_t hipGraphClone(hipGraph_t *clone, hipGraph_t handle)
{
    API_CALL;
    const struct hip_graph *graph = graph_find(handle);
    REQUIRE_VALID(clone && graph);
    REQUIRE(!graph_has_memory_nodes(graph), hipErrorNotSupported);
    *clone = graph_clone(graph)->handle;
    return hipSuccess;
}

EXPORT hipError_t hipGraphNodeFindInClone(hipGraphNode_t *found, hipGraphNode_t original,
                                          hipGraph_t handle)
{
    API_CALL;
    const struct hip_graph *clone = graph_find(handle);
    REQUIRE_VALID(found && node_find(original) && clone);
    VEC_EACH (node, &clone->nodes) {
        if ((*node)->original == original) {
            *found = (*node)->handle;
            return hipSuccess;
        }
    }
    return fail(hipErrorInvalidValue);
}

EXPORT hipError_t hipGraphDebugDotPrint(hipGraph_t handle, const char *path, unsigned flags)
{
    API_CALL;
    const struct hip_graph *graph = graph_find(handle);
    REQUIRE_VALID(graph && path);
    struct buffer text = {0};
    struct error ignored;
    graph_put_dot(graph, flags, &text);
    bool is_written = file_write(path, buffer_str(&text), &ignored);
    buffer_free(&text);
    REQUIRE(is_written, hipErrorOperatingSystem);
    return hipSuccess;
}

// --- Edges

static void set_edge(struct hip_node *from, struct hip_node *to, bool should_exist)
{
    if (should_exist)
        edge_add(from, to);
    else
        edge_remove(from, to);
}

static bool can_link(const struct hip_graph *graph, const struct hip_node *from,
                     const struct hip_node *to)
{
    return from && to && from != to && from->graph == graph && to->graph == graph;
}

// Adds or removes all of the edges, or none.
static hipError_t change_edges(hipGraph_t handle, const hipGraphNode_t *from,
                               const hipGraphNode_t *to, size_t count, bool adds)
{
    const struct hip_graph *graph = graph_find(handle);
    REQUIRE_VALID(graph && (!count || (from && to)));
    for (size_t i = 0; i < count; i++) {
        struct hip_node *first = node_find(from[i]);
        struct hip_node *second = node_find(to[i]);
        if (!can_link(graph, first, second) || edge_exists(first, second) == adds) {
            for (size_t done = i; done--;)
                set_edge(node_find(from[done]), node_find(to[done]), !adds);
            return fail(hipErrorInvalidValue);
        }
        set_edge(first, second, adds);
    }
    return hipSuccess;
}

EXPORT hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t *from,
                                          const hipGraphNode_t *to, size_t count)
{
    API_CALL;
    return change_edges(graph, from, to, count, true);
}

EXPORT hipError_t hipGraphRemoveDependencies(hipGraph_t graph, const hipGraphNode_t *from,
                                             const hipGraphNode_t *to, size_t count)
{
    API_CALL;
    return change_edges(graph, from, to, count, false);
}

// --- Lists

// With a null array, sets only the count. Otherwise fills all `*count` elements, padding with null.
static void copy_out_nodes(const node_list *list, hipGraphNode_t *handles, size_t *count)
{
    if (!handles) {
        *count = list->count;
        return;
    }
    for (size_t i = 0; i < *count; i++)
        handles[i] = i < list->count ? list->items[i]->handle : NULL;
    *count = MIN(*count, list->count);
}

EXPORT hipError_t hipGraphGetNodes(hipGraph_t handle, hipGraphNode_t *nodes, size_t *count)
{
    API_CALL;
    const struct hip_graph *graph = graph_find(handle);
    REQUIRE_VALID(graph && count);
    copy_out_nodes(&graph->nodes, nodes, count);
    return hipSuccess;
}

EXPORT hipError_t hipGraphGetRootNodes(hipGraph_t handle, hipGraphNode_t *nodes, size_t *count)
{
    API_CALL;
    const struct hip_graph *graph = graph_find(handle);
    REQUIRE_VALID(graph && count);
    node_list roots = {0};
    VEC_EACH (node, &graph->nodes)
        if (!(*node)->dependencies.count)
            VEC_PUSH(&roots, *node);
    copy_out_nodes(&roots, nodes, count);
    VEC_FREE(&roots);
    return hipSuccess;
}

EXPORT hipError_t hipGraphGetEdges(hipGraph_t handle, hipGraphNode_t *from, hipGraphNode_t *to,
                                   size_t *count)
{
    API_CALL;
    const struct hip_graph *graph = graph_find(handle);
    REQUIRE_VALID(graph && count && !from == !to);
    node_list starts = {0}, ends = {0};
    VEC_EACH (node, &graph->nodes) {
        VEC_EACH (dependent, &(*node)->dependents) {
            VEC_PUSH(&starts, *node);
            VEC_PUSH(&ends, *dependent);
        }
    }
    copy_out_nodes(&starts, from, &(size_t){*count});
    copy_out_nodes(&ends, to, count);
    VEC_FREE(&starts);
    VEC_FREE(&ends);
    return hipSuccess;
}

EXPORT hipError_t hipGraphNodeGetDependencies(hipGraphNode_t handle, hipGraphNode_t *nodes,
                                              size_t *count)
{
    API_CALL;
    const struct hip_node *node = node_find(handle);
    REQUIRE_VALID(node && count);
    copy_out_nodes(&node->dependencies, nodes, count);
    return hipSuccess;
}

EXPORT hipError_t hipGraphNodeGetDependentNodes(hipGraphNode_t handle, hipGraphNode_t *nodes,
                                                size_t *count)
{
    API_CALL;
    const struct hip_node *node = node_find(handle);
    REQUIRE_VALID(node && count);
    copy_out_nodes(&node->dependents, nodes, count);
    return hipSuccess;
}
