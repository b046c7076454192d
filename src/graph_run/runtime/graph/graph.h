// A graph as the program builds it: nodes in creation order, and edges.
#pragma once

#include "graph_run/runtime/core/stream.h"

typedef VEC(struct hip_node *) node_list;

// References to a user object. It is a handle, since the program may end the object early.
struct user_reference {
    void *handle;
    size_t count;
};

typedef VEC(struct user_reference) user_object_list;

struct hip_node {
    hipGraphNode_t handle;
    hipGraphNode_t original; // in a clone, the node that this was copied from
    struct hip_graph *graph;
    struct work *work;
    struct hip_graph *child; // of a child-graph node: an owned copy
    node_list dependencies, dependents;
    uint32_t mark; // scratch space for traversals
};

struct hip_graph {
    hipGraph_t handle;
    node_list nodes;
    user_object_list objects;
    hipGraphExec_t last_exec;
    bool is_child, is_capturing; // the program cannot destroy such a graph
};

struct hip_graph *graph_create(void);
struct hip_graph *graph_clone(const struct hip_graph *graph);

// A child graph that a stream is capturing into only loses its parent.
void graph_destroy(struct hip_graph *graph);

// Each returns null unless the handle is live.
struct hip_graph *graph_find(hipGraph_t handle);
struct hip_node *node_find(hipGraphNode_t handle);

// Like node_find, but the node must also be of that kind.
struct hip_node *node_of_kind(hipGraphNode_t handle, enum hiprt_kind kind);

// Whether the handles are distinct nodes of the graph.
bool graph_has_nodes(const struct hip_graph *graph, const hipGraphNode_t *handles, size_t count);

bool graph_has_memory_nodes(const struct hip_graph *graph);

// Takes over the reference to `work`. It copies `child`, which is null for other nodes.
struct hip_node *graph_add(struct hip_graph *graph, struct work *work,
                           const struct hip_graph *child, const hipGraphNode_t *dependencies,
                           size_t count);

// Gives a child-graph node a copy of `child`, in place of the graph that it has.
void node_set_child(struct hip_node *node, const struct hip_graph *child);
void node_destroy(struct hip_node *node);

bool edge_exists(const struct hip_node *from, const struct hip_node *to);
void edge_add(struct hip_node *from, struct hip_node *to);
void edge_remove(struct hip_node *from, struct hip_node *to);

// Appends the graph in Graphviz's DOT language.
void graph_put_dot(const struct hip_graph *graph, bool has_details, struct buffer *out);
