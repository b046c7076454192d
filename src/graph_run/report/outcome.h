// The result of one `graph run`: the graphs that the program instantiated, and the findings.
#pragma once

#include "common/report/finding.h"

struct source_location {
    const char *file; // null if unknown
    int64_t line;
};

struct graph_node {
    const char *type, *details;
    const char *kernel; // demangled, or null
    struct source_location created_at;
    index_list next;
    uint32_t level; // how many nodes are on the longest path before it
    bool is_racing, has_bad_access;
};

struct graph_race {
    uint32_t nodes[2];
};

// A child graph's nodes lie between a child-graph node and a child-graph-end node.
struct launch_graph {
    struct source_location instantiated_at;
    VEC(struct graph_node) nodes;
    VEC(struct graph_race) races;
    uint32_t depth, width; // how many levels, and the most nodes on one
    bool has_counts;       // false if the process crashed
    int64_t instantiations, launches, updates;
};

struct graph_finding {
    struct finding finding;
    uint32_t graph; // its index among the graphs, or NO_INDEX
    uint32_t nodes[2];
    size_t node_count;
    VEC(struct source_location) locations; // all that the message names
};

struct run_outcome {
    struct arena arena;
    const char *program;
    bool was_checked;
    int status;           // the program's own
    size_t process_count; // that loaded the runtime
    VEC(struct launch_graph) graphs;
    VEC(struct graph_finding) findings; // the most severe first
};

size_t outcome_count(const struct run_outcome *outcome, enum severity severity);
void outcome_free(struct run_outcome *outcome);

// Sets the levels of the nodes, and the graph's depth and width.
void graph_measure(struct launch_graph *graph);

// A kernel's name without its parameters, or else the node's type.
str graph_node_title(const struct graph_node *node);
// "FILE:LINE" of the call that created the node, or "".
const char *graph_node_origin(const struct graph_node *node, struct arena *arena);

str kernel_without_parameters(str name);

// "FILE:LINE", or "an unknown line".
const char *location_text(struct source_location location, struct arena *arena);
