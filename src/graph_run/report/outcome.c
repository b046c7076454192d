#include "graph_run/report/outcome.h"

#include <inttypes.h>

size_t outcome_count(const struct outcome *outcome, enum severity severity)
{
    size_t count = 0;
    VEC_EACH (item, &outcome->findings)
        count += item->finding.severity == severity;
    return count;
}

void outcome_free(struct outcome *outcome)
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

void graph_measure(struct graph *graph)
{
    uint32_t *waits = memory_zeroed(graph->nodes.count, sizeof *waits);
    uint32_t *sizes = memory_zeroed(graph->nodes.count, sizeof *sizes);
    index_list ready = {0};
    VEC_EACH (node, &graph->nodes)
        VEC_EACH (next, &node->next)
            waits[*next]++;
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (!waits[i])
            VEC_PUSH(&ready, i);
    while (ready.count) {
        const struct graph_node *node = &graph->nodes.items[ready.items[--ready.count]];
        sizes[node->level]++;
        graph->depth = MAX(graph->depth, node->level + 1);
        graph->width = MAX(graph->width, sizes[node->level]);
        VEC_EACH (next, &node->next) {
            uint32_t *level = &graph->nodes.items[*next].level;
            *level = MAX(*level, node->level + 1);
            if (!--waits[*next])
                VEC_PUSH(&ready, *next);
        }
    }
    VEC_FREE(&ready);
    free(waits);
    free(sizes);
}

str graph_node_title(const struct graph_node *node)
{
    return node->kernel ? kernel_without_parameters(str_from(node->kernel)) : str_from(node->type);
}

str kernel_without_parameters(str name)
{
    int depth = 0;
    for (size_t i = name.length; str_ends(name, ")") && i--;) {
        depth += (name.data[i] == ')') - (name.data[i] == '(');
        if (!depth)
            return str_take(name, i);
    }
    return name;
}

const char *location_text(struct location location, struct arena *arena)
{
    return location.file ? arena_printf(arena, "%s:%" PRId64, location.file, location.line)
                         : "an unknown line";
}
