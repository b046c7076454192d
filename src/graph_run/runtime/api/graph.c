// Whole graphs, their edges, and questions about their structure.
#include "graph_run/runtime/graph/graph.h"

#include "common/base/file.h"

EXPORT hipError_t hipGraphCreate(hipGraph_t *handle, unsigned flags)
{
    API_CALL;
    EXPECT(handle && !flags);
    *handle = graph_create()->handle;
    return hipSuccess;
}

EXPORT hipError_t hipGraphDestroy(hipGraph_t handle)
{
    API_CALL;
    struct graph *graph = graph_find(handle);
    EXPECT(graph && !graph->is_owned);
    graph_destroy(graph);
    return hipSuccess;
}

EXPORT hipError_t hipGraphClone(hipGraph_t *clone, hipGraph_t handle)
{
    API_CALL;
    const struct graph *graph = graph_find(handle);
    EXPECT(clone && graph);
    REQUIRE(!graph_has_memory_nodes(graph), hipErrorNotSupported);
    *clone = graph_clone(graph)->handle;
    return hipSuccess;
}

EXPORT hipError_t hipGraphNodeFindInClone(hipGraphNode_t *found, hipGraphNode_t original,
                                          hipGraph_t handle)
{
    API_CALL;
    const struct graph *clone = graph_find(handle);
    EXPECT(found && node_find(original) && clone);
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
    const struct graph *graph = graph_find(handle);
    EXPECT(graph && path);
    struct buffer text = {0};
    struct error ignored;
    graph_put_dot(graph, flags, &text);
    bool is_written = file_write(path, buffer_str(&text), &ignored);
    buffer_free(&text);
    REQUIRE(is_written, hipErrorOperatingSystem);
    return hipSuccess;
}

// --- Edges

// Adds or removes all of them, or none.
static hipError_t change_edges(hipGraph_t handle, const hipGraphNode_t *from,
                               const hipGraphNode_t *to, size_t count, bool adds)
{
    const struct graph *graph = graph_find(handle);
    EXPECT(graph && (!count || (from && to)));
    for (size_t i = 0; i < count; i++) {
        struct node *first = node_find(from[i]), *second = node_find(to[i]);
        if (first && second && first != second && first->graph == graph && second->graph == graph &&
            edge_exists(first, second) != adds) {
            (adds ? edge_add : edge_remove)(first, second);
            continue;
        }
        while (i--)
            (adds ? edge_remove : edge_add)(node_find(from[i]), node_find(to[i]));
        return fail(hipErrorInvalidValue);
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

// With no array, gives the count. Otherwise fills the `*count` places, the spare ones with null.
static void give_list(const node_list *list, hipGraphNode_t *handles, size_t *count)
{
    for (size_t i = 0; handles && i < *count; i++)
        handles[i] = i < list->count ? list->items[i]->handle : NULL;
    *count = handles ? MIN(*count, list->count) : list->count;
}

EXPORT hipError_t hipGraphGetNodes(hipGraph_t handle, hipGraphNode_t *nodes, size_t *count)
{
    API_CALL;
    const struct graph *graph = graph_find(handle);
    EXPECT(graph && count);
    give_list(&graph->nodes, nodes, count);
    return hipSuccess;
}

EXPORT hipError_t hipGraphGetRootNodes(hipGraph_t handle, hipGraphNode_t *nodes, size_t *count)
{
    API_CALL;
    const struct graph *graph = graph_find(handle);
    EXPECT(graph && count);
    node_list roots = {0};
    VEC_EACH (node, &graph->nodes)
        if (!(*node)->dependencies.count)
            VEC_PUSH(&roots, *node);
    give_list(&roots, nodes, count);
    VEC_FREE(&roots);
    return hipSuccess;
}

EXPORT hipError_t hipGraphGetEdges(hipGraph_t handle, hipGraphNode_t *from, hipGraphNode_t *to,
                                   size_t *count)
{
    API_CALL;
    const struct graph *graph = graph_find(handle);
    EXPECT(graph && count && !from == !to);
    node_list starts = {0}, ends = {0};
    VEC_EACH (node, &graph->nodes) {
        VEC_EACH (dependent, &(*node)->dependents) {
            VEC_PUSH(&starts, *node);
            VEC_PUSH(&ends, *dependent);
        }
    }
    give_list(&starts, from, &(size_t){*count});
    give_list(&ends, to, count);
    VEC_FREE(&starts);
    VEC_FREE(&ends);
    return hipSuccess;
}

EXPORT hipError_t hipGraphNodeGetDependencies(hipGraphNode_t handle, hipGraphNode_t *nodes,
                                              size_t *count)
{
    API_CALL;
    const struct node *node = node_find(handle);
    EXPECT(node && count);
    give_list(&node->dependencies, nodes, count);
    return hipSuccess;
}

EXPORT hipError_t hipGraphNodeGetDependentNodes(hipGraphNode_t handle, hipGraphNode_t *nodes,
                                                size_t *count)
{
    API_CALL;
    const struct node *node = node_find(handle);
    EXPECT(node && count);
    give_list(&node->dependents, nodes, count);
    return hipSuccess;
}
