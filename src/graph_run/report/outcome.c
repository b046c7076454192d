#include "graph_run/report/outcome.h"

#include <inttypes.h>

size_t outcome_count(const struct run_outcome *outcome, enum severity severity)
{
    size_t count = 0;
    VEC_EACH (item, &outcome->findings)
        if (item->finding.severity == severity)
            count++;
    return count;
}

void outcome_free(struct run_outcome *outcome)
{
    VEC_EACH (graph, &outcome->graphs) {
        VEC_EACH (node, &graph->nodes)
            VEC_FREE(&node->next);
        VEC_FREE(&graph->nodes);
        VEC_FREE(&graph->races);
    }
    VEC_EACH (item, &outcome->findings)
        VEC_FREE(&item->locations);
    VEC_FREE(&outcome->graphs);
    VEC_FREE(&outcome->findings);
    arena_free(&outcome->arena);
}

// Visits the nodes in topological order.
void graph_measure(struct launch_graph *graph)
{
    uint32_t *in_degrees = memory_zeroed(graph->nodes.count, sizeof *in_degrees);
    uint32_t *level_sizes = memory_zeroed(graph->nodes.count, sizeof *level_sizes);
    index_list ready = {0};
    VEC_EACH (node, &graph->nodes)
        VEC_EACH (next, &node->next)
            in_degrees[*next]++;
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (!in_degrees[i])
            VEC_PUSH(&ready, i);
    while (ready.count) {
        const struct graph_node *node = &graph->nodes.items[*VEC_LAST(&ready)];
        ready.count--;
        level_sizes[node->level]++;
        graph->depth = MAX(graph->depth, node->level + 1);
        graph->width = MAX(graph->width, level_sizes[node->level]);
        VEC_EACH (next, &node->next) {
            uint32_t *level = &graph->nodes.items[*next].level;
            *level = MAX(*level, node->level + 1);
            in_degrees[*next]--;
            if (!in_degrees[*next])
                VEC_PUSH(&ready, *next);
        }
    }
    VEC_FREE(&ready);
    free(in_degrees);
    free(level_sizes);
}

str graph_node_title(const struct graph_node *node)
{
    if (node->kernel)
        return kernel_without_parameters(str_from(node->kernel));
    return str_from(node->type);
}

str kernel_without_parameters(str name)
{
    if (!str_ends(name, ")"))
        return name;
    int depth = 0;
    for (size_t end = name.length; end > 0; end--) {
        if (name.data[end - 1] == ')')
            depth++;
        else if (name.data[end - 1] == '(')
            depth--;
        if (depth == 0)
            return str_take(name, end - 1);
    }
    return name;
}

const char *location_text(struct source_location location, struct arena *arena)
{
    if (!location.file)
        return "an unknown line";
    return arena_printf(arena, "%s:%" PRId64, location.file, location.line);
}

const char *graph_node_origin(const struct graph_node *node, struct arena *arena)
{
    if (!node->created_at.file)
        return "";
    return location_text(node->created_at, arena);
}
