// A graph as the program builds it: nodes in the order of their making, and edges.
#pragma once

#include "graph_run/runtime/core/stream.h"

typedef VEC(struct node *) node_list;
typedef VEC(struct user_object *) user_object_list;

struct node {
    hipGraphNode_t handle;
    hipGraphNode_t original; // of a clone's node
    struct graph *graph;
    struct work *work;
    struct graph *child; // its own copy
    node_list dependencies, dependents;
    uint32_t mark; // for whoever walks the graph
};

struct graph {
    hipGraph_t handle;
    node_list nodes;
    user_object_list objects; // once for each reference
    hipGraphExec_t last_exec;
    bool is_owned; // by a node or a capture, so that the program cannot destroy it
};

struct graph *graph_create(void);
struct graph *graph_clone(const struct graph *graph);
void graph_destroy(struct graph *graph);

// Null unless the handle is a live one.
struct graph *graph_find(hipGraph_t handle);
struct node *node_find(hipGraphNode_t handle);

// The same, for a node of one kind.
struct node *node_of_kind(hipGraphNode_t handle, enum hiprt_kind kind);

// Whether they are all nodes of the graph, and all differ.
bool graph_has_nodes(const struct graph *graph, const hipGraphNode_t *handles, size_t count);

bool graph_has_memory_nodes(const struct graph *graph);

// Takes over the reference to `work`. It copies `child`, which is null for other nodes.
struct node *graph_add(struct graph *graph, struct work *work, const struct graph *child,
                       const hipGraphNode_t *dependencies, size_t count);
void node_destroy(struct node *node);

bool edge_exists(const struct node *from, const struct node *to);
void edge_add(struct node *from, struct node *to);
void edge_remove(struct node *from, struct node *to);

// Appends the graph in Graphviz's language.
void graph_put_dot(const struct graph *graph, bool has_details, struct buffer *out);
