#include "common/base/utf8.h"
#include "common/report/shorten.h"
#include "graph_run/report/drawing.h"

enum {
    MAX_TEXT_WIDTH = 60
};

// A line of a label, after the first.
static void put_line(str text, struct arena *arena, struct buffer *out)
{
    if (text.length)
        buffer_puts(out, "\\n");
    for (const char *c =
             shorten_middle(str_from(utf8_printable(arena, text)), MAX_TEXT_WIDTH, arena);
         *c; c++) {
        if (*c == '"' || *c == '\\')
            buffer_putc(out, '\\');
        if (*c == '&')
            buffer_puts(out, "&amp;");
        else
            buffer_putc(out, *c);
    }
}

static const char *fill_of(const struct graph_node *node)
{
    str type = str_from(node->type);
    return node->is_racing || node->is_faulty     ? "#ffdfe2"
           : node->kernel                         ? "#e4ecfd"
           : STR_IS_ANY(type, "memcpy", "memset") ? "#dff5e9"
                                                  : "#eff1f5";
}

static void put_graph(const struct graph *graph, size_t number, struct arena *arena,
                      struct buffer *out)
{
    buffer_printf(out, "  subgraph cluster_%zu {\n    label=\"Graph %zu: depth %u, width %u",
                  number, number, graph->depth, graph->width);
    if (graph->instantiated_at.file)
        put_line(str_from(location_text(graph->instantiated_at, arena)), arena, out);
    buffer_puts(out, "\";\n");
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct graph_node *node = &graph->nodes.items[i];
        buffer_printf(out, "    g%zu_%zu [label=\"%zu: %s", number, i, i, node->type);
        put_line(node->kernel ? graph_node_title(node) : STR(""), arena, out);
        put_line(str_from(node->details), arena, out);
        put_line(str_from(node->made_at.file ? location_text(node->made_at, arena) : ""), arena,
                 out);
        buffer_printf(out, "\", fillcolor=\"%s\"%s];\n", fill_of(node),
                      node->is_racing || node->is_faulty ? ", color=red, penwidth=2" : "");
        VEC_EACH (next, &node->next)
            buffer_printf(out, "    g%zu_%zu -> g%zu_%u;\n", number, i, number, *next);
    }
    VEC_EACH (race, &graph->races)
        buffer_printf(out,
                      "    g%zu_%u -> g%zu_%u [xlabel=\"race\", color=red, fontcolor=red, "
                      "style=dashed, dir=none, constraint=false];\n",
                      number, race->nodes[0], number, race->nodes[1]);
    buffer_puts(out, "  }\n");
}

void drawing_put_dot(const struct outcome *outcome, struct buffer *out)
{
    struct arena arena = {0};
    buffer_puts(out, "digraph kernkit {\n  fontname=\"sans-serif\";\n"
                     "  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\"];\n");
    for (size_t i = 0; i < outcome->graphs.count; i++)
        put_graph(&outcome->graphs.items[i], i + 1, &arena, out);
    buffer_puts(out, "}\n");
    arena_free(&arena);
}
