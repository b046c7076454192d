#include "graph_run/runtime/graph/graph.h"

#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/graph/user_object.h"

struct graph *graph_create(void)
{
    struct graph *graph = memory_zeroed(1, sizeof *graph);
    graph->handle = handle_create(HANDLE_GRAPH, graph);
    return graph;
}

struct graph *graph_find(hipGraph_t handle)
{
    return handle_find(handle, HANDLE_GRAPH);
}

struct node *node_find(hipGraphNode_t handle)
{
    return handle_find(handle, HANDLE_NODE);
}

struct node *node_of_kind(hipGraphNode_t handle, enum hiprt_kind kind)
{
    struct node *node = node_find(handle);
    return node && node->work->kind == kind ? node : NULL;
}

bool graph_has_nodes(const struct graph *graph, const hipGraphNode_t *handles, size_t count)
{
    if (count > graph->nodes.count || (count && !handles))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct node *node = node_find(handles[i]);
        if (!node || node->graph != graph)
            return false;
        node->mark = 0;
    }
    for (size_t i = 0; i < count; i++)
        if (node_find(handles[i])->mark++)
            return false;
    return true;
}

bool graph_has_memory_nodes(const struct graph *graph)
{
    VEC_EACH (node, &graph->nodes)
        if ((*node)->work->kind == HIPRT_ALLOCATE || (*node)->work->kind == HIPRT_FREE)
            return true;
    return false;
}

struct node *graph_add(struct graph *graph, struct work *work, const struct graph *child,
                       const hipGraphNode_t *dependencies, size_t count)
{
    struct node *node = memory_alloc(sizeof *node);
    *node = (struct node){.handle = handle_create(HANDLE_NODE, node), .graph = graph, .work = work};
    if (child) {
        node->child = graph_clone(child);
        node->child->is_owned = true;
    }
    VEC_PUSH(&graph->nodes, node);
    for (size_t i = 0; i < count; i++)
        if (node_find(dependencies[i]))
            edge_add(node_find(dependencies[i]), node);
    return node;
}

struct graph *graph_clone(const struct graph *graph)
{
    struct graph *clone = graph_create();
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        graph_add(clone, work_retain(node->work), node->child, NULL, 0)->original = node->handle;
        node->mark = i;
    }
    VEC_EACH (node, &clone->nodes)
        VEC_EACH (dependency, &graph->nodes.items[node - clone->nodes.items]->dependencies)
            edge_add(clone->nodes.items[(*dependency)->mark], *node);
    user_objects_share(&graph->objects, &clone->objects);
    return clone;
}

static void free_node(struct node *node)
{
    if (node->child)
        graph_destroy(node->child);
    handle_destroy(node->handle);
    work_release(node->work);
    VEC_FREE(&node->dependencies);
    VEC_FREE(&node->dependents);
    free(node);
}

void graph_destroy(struct graph *graph)
{
    VEC_EACH (node, &graph->nodes)
        free_node(*node);
    VEC_FREE(&graph->nodes);
    handle_destroy(graph->handle);
    user_objects_release(&graph->objects, (struct ticket){0});
    free(graph);
}

static void remove_from(node_list *list, const struct node *node)
{
    size_t kept = 0;
    VEC_EACH (item, list)
        if (*item != node)
            list->items[kept++] = *item;
    list->count = kept;
}

void node_destroy(struct node *node)
{
    VEC_EACH (dependency, &node->dependencies)
        remove_from(&(*dependency)->dependents, node);
    VEC_EACH (dependent, &node->dependents)
        remove_from(&(*dependent)->dependencies, node);
    remove_from(&node->graph->nodes, node);
    free_node(node);
}

bool edge_exists(const struct node *from, const struct node *to)
{
    bool forwards = from->dependents.count < to->dependencies.count;
    VEC_EACH (node, forwards ? &from->dependents : &to->dependencies)
        if (*node == (forwards ? to : from))
            return true;
    return false;
}

void edge_add(struct node *from, struct node *to)
{
    VEC_PUSH(&from->dependents, to);
    VEC_PUSH(&to->dependencies, from);
}

void edge_remove(struct node *from, struct node *to)
{
    remove_from(&from->dependents, to);
    remove_from(&to->dependencies, from);
}
