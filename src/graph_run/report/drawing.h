// Pictures of graphs. Racing nodes are red and joined by a dashed line.
#pragma once

#include "graph_run/report/outcome.h"

enum {
    MAX_DRAWN_NODES = 5000
};

// For document_graph, with a legend. `number` makes its ids unique in the page.
const char *drawing_svg(const struct launch_graph *graph, size_t number, struct arena *arena);
const char *drawing_node_id(size_t number, size_t node, struct arena *arena);

// All graphs as one document for Graphviz, each a cluster.
void drawing_put_dot(const struct run_outcome *outcome, struct buffer *out);
