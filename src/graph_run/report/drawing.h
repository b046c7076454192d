// Pictures of graphs. Racing nodes are red and joined by a dashed line.
#pragma once

#include "graph_run/report/outcome.h"

enum {
    DRAWING_MOST_NODES = 5000
};

// For an HTML page with web/launch_graph.css. `number` keeps its ids apart from other pictures'.
const char *drawing_svg(const struct graph *graph, size_t number, struct arena *arena);

// All graphs as one document for Graphviz, each a cluster.
void drawing_put_dot(const struct outcome *outcome, struct buffer *out);
