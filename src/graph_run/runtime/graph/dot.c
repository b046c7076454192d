// Writes a graph in Graphviz's DOT language, for hipGraphDebugDotPrint.
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/graph/graph.h"

static void put_label(const struct hip_node *node, size_t number, bool has_details,
                      struct buffer *out)
{
    struct buffer text = {0};
    buffer_printf(&text, "%zu: %s", number, work_kind_name(node->work->kind));
    if (node->work->kind == HIPRT_KERNEL) {
        buffer_putc(&text, '\n');
        journal_put_readable_name(str_from(node->work->kernel.code->name), &text);
    }
    if (has_details) {
        buffer_putc(&text, '\n');
        work_put_details(node->work, &text);
    }
    str label = str_trim(buffer_str(&text));
    for (size_t i = 0; i < label.length; i++) {
        char c = label.data[i];
        if (c == '"' || c == '\\' || c == '\n')
            buffer_putc(out, '\\');
        if (c == '\n')
            c = 'n';
        buffer_putc(out, c);
    }
    buffer_free(&text);
}

// A child graph is a cluster, with a dashed line from its node.
static void put_nodes(const struct hip_graph *graph, bool has_details, uint32_t *count,
                      struct buffer *out)
{
    VEC_EACH (item, &graph->nodes) {
        struct hip_node *node = *item;
        node->mark = *count;
        (*count)++;
        buffer_printf(out, "  n%u [label=\"", node->mark);
        put_label(node, (size_t)(item - graph->nodes.items), has_details, out);
        buffer_puts(out, "\"];\n");
        if (!node->child)
            continue;
        buffer_printf(out, "  subgraph cluster_%u {\n", node->mark);
        put_nodes(node->child, has_details, count, out);
        buffer_puts(out, "  }\n");
        VEC_EACH (inner, &node->child->nodes)
            if (!(*inner)->dependencies.count)
                buffer_printf(out, "  n%u -> n%u [style=dashed];\n", node->mark, (*inner)->mark);
    }
    VEC_EACH (node, &graph->nodes)
        VEC_EACH (dependent, &(*node)->dependents)
            buffer_printf(out, "  n%u -> n%u;\n", (*node)->mark, (*dependent)->mark);
}

void graph_put_dot(const struct hip_graph *graph, bool has_details, struct buffer *out)
{
    uint32_t count = 0;
    buffer_puts(out, "digraph hip {\n  node [shape=box, style=rounded];\n");
    put_nodes(graph, has_details, &count, out);
    buffer_puts(out, "}\n");
}
