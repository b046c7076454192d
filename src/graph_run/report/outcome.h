// What a program did with its graphs, and what was wrong with it.
#pragma once

#include "common/report/finding.h"

struct location {
    const char *file; // null if unknown
    int64_t line;
};

struct graph_node {
    const char *type, *details;
    const char *kernel; // demangled, or null
    struct location made_at;
    index_list next;
    uint32_t level; // how many nodes are on the longest path before it
    bool is_racing, is_faulty;
};

struct graph_race {
    uint32_t nodes[2];
};

// A child graph's nodes stand between one of the type child-graph and one of child-graph-end.
struct graph {
    struct location instantiated_at;
    VEC(struct graph_node) nodes;
    VEC(struct graph_race) races;
    uint32_t depth, width; // how many levels, and the most nodes on one
    bool has_counts;       // not if the process crashed
    int64_t instantiations, launches, updates;
};

struct graph_finding {
    struct finding finding;
    uint32_t graph; // its place among the graphs, or NO_INDEX
    uint32_t nodes[2];
    size_t node_count;
    VEC(struct location) locations; // all that the message names
};

struct outcome {
    struct arena arena;
    const char *program;
    bool was_checked;
    int status;           // the program's own
    size_t process_count; // that loaded the runtime
    VEC(struct graph) graphs;
    VEC(struct graph_finding) findings; // the gravest first
};

size_t outcome_count(const struct outcome *outcome, enum severity severity);
void outcome_free(struct outcome *outcome);

// Sets the levels of the nodes, and the graph's depth and width.
void graph_measure(struct graph *graph);

// A kernel's name without its parameters, or else the node's type.
str graph_node_title(const struct graph_node *node);
str kernel_without_parameters(str name);

// "FILE:LINE", or "an unknown line".
const char *location_text(struct location location, struct arena *arena);
