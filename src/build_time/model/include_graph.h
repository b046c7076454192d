// Which file includes which in one unit, and what the unit would save if that changed. A header
// is paid for as long as any path reaches it.
#pragma once

#include "build_time/model/profile.h"

struct include_node {
    name_id file;
    int64_t self_ns; // in all passes of the architecture, with what it instantiates
};

struct include_edge {
    uint32_t from, to; // nodes
    uint32_t line;     // of the #include in `from`; 0 if unknown
    name_id spelling;  // <a.h> or "a.h"; NAME_NONE if unknown
    bool is_forced;    // by the compiler or by -include
    bool is_doubtful;  // it is under an #if that may not have run
};

// What one architecture of a unit includes. Node 0 is the source file.
struct include_graph {
    name_id arch;
    // It has the directives that include guards skipped. A trace alone shows only the first
    // inclusion of each header, so savings from an incomplete graph are upper bounds.
    bool is_complete;
    VEC(struct include_node) nodes;
    VEC(struct include_edge) edges; // those of one includer are in the order of their lines
    struct map by_file;
};

typedef VEC(struct include_graph) include_graphs;

// Every directive in `from` that names `to`. To remove it from any file, leave `from` NAME_NONE.
struct include_ref {
    name_id from, to;
};

// A forced include cannot be removed. An added one counts only in a graph that has both files.
struct include_change {
    VEC(struct include_ref) removed, added;
};

// One for each architecture of which the includes are known.
include_graphs unit_include_graphs(const struct profile *profile, const struct unit *unit);
void include_graphs_free(include_graphs *graphs);

// The node of a file, or NO_INDEX.
uint32_t include_graph_find(const struct include_graph *graph, name_id file);

// For each node, whether the source reaches it after the change, which may be null. The caller
// frees the result.
bool *include_graph_reached(const struct include_graph *graph, const struct include_change *change);

// The time of the headers that the change leaves unreached.
int64_t include_graph_saved_ns(const struct include_graph *graph,
                               const struct include_change *change);

// For each node, the same for a change that removes it from every file. The caller frees the
// result.
int64_t *include_graph_savings(const struct include_graph *graph);

// include_graph_saved_ns over all graphs of a unit.
int64_t includes_saved_ns(const struct profile *profile, const struct unit *unit,
                          const struct include_change *change);
