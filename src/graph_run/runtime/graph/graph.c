#include "graph_run/runtime/graph/graph.h"

#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/graph/user_object.h"

struct hip_graph *graph_create(void)
{
    struct hip_graph *graph = memory_zeroed(1, sizeof *graph);
    graph->handle = handle_create(HANDLE_GRAPH, graph);
    return graph;
}

struct hip_graph *graph_find(hipGraph_t handle)
{
    return handle_find(handle, HANDLE_GRAPH);
}

struct hip_node *node_find(hipGraphNode_t handle)
{
    return handle_find(handle, HANDLE_NODE);
}

struct hip_node *node_of_kind(hipGraphNode_t handle, enum hiprt_kind kind)
{
    struct hip_node *node = node_find(handle);
    if (!node || node->work->kind != kind)
        return NULL;
    return node;
}

bool graph_has_nodes(const struct hip_graph *graph, const hipGraphNode_t *handles, size_t count)
{
    if (count > graph->nodes.count || (count && !handles))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct hip_node *node = node_find(handles[i]);
        if (!node || node->graph != graph)
            return false;
        node->mark = 0;
    }
    for (size_t i = 0; i < count; i++) {
        struct hip_node *node = node_find(handles[i]);
        if (node->mark)
            return false;
        node->mark = 1;
    }
    return true;
}

bool graph_has_memory_nodes(const struct hip_graph *graph)
{
    VEC_EACH (node, &graph->nodes)
        if ((*node)->work->kind == HIPRT_ALLOCATE || (*node)->work->kind == HIPRT_FREE)
            return true;
    return false;
}

void node_set_child(struct hip_node *node, const struct hip_graph *child)
{
    struct hip_graph *old = node->child;
    node->child = graph_clone(child);
    node->child->is_child = true;
    if (old)
        graph_destroy(old);
}

struct hip_node *graph_add(struct hip_graph *graph, struct work *work,
                           const struct hip_graph *child, const hipGraphNode_t *dependencies,
                           size_t count)
{
    struct hip_node *node = memory_alloc(sizeof *node);
    *node =
        (struct hip_node){.handle = handle_create(HANDLE_NODE, node), .graph = graph, .work = work};
    if (child)
        node_set_child(node, child);
    VEC_PUSH(&graph->nodes, node);
    for (size_t i = 0; i < count; i++)
        if (node_find(dependencies[i]))
            edge_add(node_find(dependencies[i]), node);
    return node;
}

struct hip_graph *graph_clone(const struct hip_graph *graph)
{
    struct hip_graph *clone = graph_create();
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        struct hip_node *node = graph->nodes.items[i];
        struct hip_node *copy = graph_add(clone, work_retain(node->work), node->child, NULL, 0);
        copy->original = node->handle;
        node->mark = i;
    }
    for (size_t i = 0; i < graph->nodes.count; i++)
        VEC_EACH (dependency, &graph->nodes.items[i]->dependencies)
            edge_add(clone->nodes.items[(*dependency)->mark], clone->nodes.items[i]);
    user_objects_share(&graph->objects, &clone->objects);
    return clone;
}

static void free_node(struct hip_node *node)
{
    if (node->child)
        graph_destroy(node->child);
    handle_destroy(node->handle);
    work_release(node->work);
    VEC_FREE(&node->dependencies);
    VEC_FREE(&node->dependents);
    free(node);
}

void graph_destroy(struct hip_graph *graph)
{
    graph->is_child = false;
    if (graph->is_capturing)
        return;
    VEC_EACH (node, &graph->nodes)
        free_node(*node);
    VEC_FREE(&graph->nodes);
    handle_destroy(graph->handle);
    user_objects_release(&graph->objects, (struct queue_ticket){0});
    free(graph);
}

static void remove_from(node_list *list, const struct hip_node *node)
{
    size_t kept = 0;
    VEC_EACH (item, list)
        if (*item != node)
            list->items[kept++] = *item;
    list->count = kept;
}

void node_destroy(struct hip_node *node)
{
    VEC_EACH (dependency, &node->dependencies)
        remove_from(&(*dependency)->dependents, node);
    VEC_EACH (dependent, &node->dependents)
        remove_from(&(*dependent)->dependencies, node);
    remove_from(&node->graph->nodes, node);
    free_node(node);
}

static bool has_node(const node_list *list, const struct hip_node *node)
{
    VEC_EACH (item, list)
        if (*item == node)
            return true;
    return false;
}

// Both ends list the edge, so search the shorter list.
bool edge_exists(const struct hip_node *from, const struct hip_node *to)
{
    if (from->dependents.count < to->dependencies.count)
        return has_node(&from->dependents, to);
    return has_node(&to->dependencies, from);
}

void edge_add(struct hip_node *from, struct hip_node *to)
{
    VEC_PUSH(&from->dependents, to);
    VEC_PUSH(&to->dependencies, from);
}

void edge_remove(struct hip_node *from, struct hip_node *to)
{
    remove_from(&from->dependents, to);
    remove_from(&to->dependencies, from);
}
