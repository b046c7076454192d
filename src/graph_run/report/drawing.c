#include "graph_run/report/drawing.h"

#include "common/base/path.h"
#include "common/base/utf8.h"
#include "common/report/html.h"
#include "common/report/shorten.h"

// --- Graphviz

enum {
    MAX_LABEL_WIDTH = 60
};

// Appends a line to a label that already has one.
static void put_label_line(str text, struct arena *arena, struct buffer *out)
{
    if (text.length)
        buffer_puts(out, "\\n");
    str printable = str_from(utf8_printable(arena, text));
    for (const char *c = shorten_middle(printable, MAX_LABEL_WIDTH, arena); *c; c++) {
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
    if (node->is_racing || node->has_bad_access)
        return "#ffdfe2";
    if (node->kernel)
        return "#e4ecfd";
    if (STR_IS_ANY(str_from(node->type), "memcpy", "memset"))
        return "#dff5e9";
    return "#eff1f5";
}

static void put_cluster(const struct launch_graph *graph, size_t number, struct arena *arena,
                        struct buffer *out)
{
    buffer_printf(out, "  subgraph cluster_%zu {\n    label=\"Graph %zu: depth %u, width %u",
                  number, number, graph->depth, graph->width);
    if (graph->instantiated_at.file)
        put_label_line(str_from(location_text(graph->instantiated_at, arena)), arena, out);
    buffer_puts(out, "\";\n");
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct graph_node *node = &graph->nodes.items[i];
        buffer_printf(out, "    g%zu_%zu [label=\"%zu: %s", number, i, i, node->type);
        if (node->kernel)
            put_label_line(graph_node_title(node), arena, out);
        put_label_line(str_from(node->details), arena, out);
        put_label_line(str_from(graph_node_origin(node, arena)), arena, out);
        buffer_printf(out, "\", fillcolor=\"%s\"", fill_of(node));
        if (node->is_racing || node->has_bad_access)
            buffer_puts(out, ", color=red, penwidth=2");
        buffer_puts(out, "];\n");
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

void drawing_put_dot(const struct run_outcome *outcome, struct buffer *out)
{
    struct arena arena = {0};
    buffer_puts(out, "digraph kernkit {\n  fontname=\"sans-serif\";\n"
                     "  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\"];\n");
    for (size_t i = 0; i < outcome->graphs.count; i++)
        put_cluster(&outcome->graphs.items[i], i + 1, &arena, out);
    buffer_puts(out, "}\n");
    arena_free(&arena);
}

// --- SVG
//
// A small graph is drawn downwards, as boxes, and a large one to the right, as dots. The layout
// uses two axes: "along" follows the edges and is set by a node's level, and "across" orders the
// nodes of a level by the mean position of their predecessors (the barycentre heuristic).

enum {
    MAX_BOXES = 80,
    MAX_BOXES_ACROSS = 8,
    BOX_COLUMNS = 27,
    MARGIN = 16,
    DOT_LABEL_WIDTH = 20,
};

struct svg_style {
    bool has_boxes;
    int length, breadth;         // of a node, along and across
    int step_along, step_across; // from one node to the next
};

static const struct svg_style boxes = {
    .has_boxes = true, .length = 62, .breadth = 216, .step_along = 102, .step_across = 264};
static const struct svg_style dots = {
    .length = 11, .breadth = 11, .step_along = 26, .step_across = 16};

struct svg_point {
    int along, across;
};

struct svg_picture {
    const struct launch_graph *graph;
    size_t number;
    const struct svg_style *style;
    struct svg_point *centres;
    double *barycentres;
    bool has_lanes; // an edge skips a level, so the nodes keep to columns to leave it room
    struct arena *arena;
    struct buffer out;
};

static int compare_levels(const void *a, const void *b, void *context)
{
    const struct svg_picture *picture = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = COMPARE(picture->graph->nodes.items[first].level,
                        picture->graph->nodes.items[second].level);
    if (!order)
        order = COMPARE(picture->barycentres[first], picture->barycentres[second]);
    if (!order)
        order = COMPARE(first, second);
    return order;
}

static void place_level(struct svg_picture *picture, index_list level,
                        uint32_t *placed_predecessors)
{
    const struct svg_style *style = picture->style;
    VEC_SORT_WITH(&level, compare_levels, picture);
    int spare = (int)(picture->graph->width - level.count) * style->step_across / 2;
    if (picture->has_lanes)
        spare -= spare % style->step_across;
    for (int i = 0; i < (int)level.count; i++) {
        const struct graph_node *node = &picture->graph->nodes.items[level.items[i]];
        struct svg_point centre = {MARGIN + (int)node->level * style->step_along +
                                       style->length / 2,
                                   MARGIN + spare + i * style->step_across + style->breadth / 2};
        picture->centres[level.items[i]] = centre;
        VEC_EACH (next, &node->next) {
            double *mean = &picture->barycentres[*next];
            placed_predecessors[*next]++;
            *mean += (centre.across - *mean) / placed_predecessors[*next];
        }
    }
}

static void place_nodes(struct svg_picture *picture)
{
    const struct launch_graph *graph = picture->graph;
    uint32_t *placed_predecessors = ARENA_ARRAY(picture->arena, uint32_t, graph->nodes.count);
    index_list ids = {0};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        VEC_PUSH(&ids, i);
        VEC_EACH (next, &graph->nodes.items[i].next)
            if (graph->nodes.items[*next].level > graph->nodes.items[i].level + 1)
                picture->has_lanes = true;
    }
    VEC_SORT_WITH(&ids, compare_levels, picture);
    for (size_t first = 0, end = 0; first < ids.count; first = end) {
        while (end < ids.count && graph->nodes.items[ids.items[end]].level ==
                                      graph->nodes.items[ids.items[first]].level)
            end++;
        place_level(picture, (index_list){ids.items + first, end - first, 0}, placed_predecessors);
    }
    VEC_FREE(&ids);
}

struct svg_pixel {
    int x, y;
};

static struct svg_pixel to_pixel(const struct svg_style *style, int along, int across)
{
    if (style->has_boxes)
        return (struct svg_pixel){.x = across, .y = along};
    return (struct svg_pixel){.x = along, .y = across};
}

static void put_point(struct svg_picture *picture, const char *command, int along, int across)
{
    struct svg_pixel pixel = to_pixel(picture->style, along, across);
    buffer_printf(&picture->out, "%s%d %d", command, pixel.x, pixel.y);
}

static void put_curve(struct svg_picture *picture, struct svg_point from, struct svg_point to)
{
    int middle = (from.along + to.along) / 2;
    put_point(picture, "C", middle, from.across);
    put_point(picture, " ", middle, to.across);
    put_point(picture, " ", to.along, to.across);
}

// An edge that skips levels runs in the lane beside its first node, so that no node covers it.
static void put_edge(struct svg_picture *picture, struct svg_point from, struct svg_point to)
{
    const struct svg_style *style = picture->style;
    int gap = style->step_along - style->length;
    from.along += style->length / 2;
    to.along -= style->length / 2 + 2;
    buffer_puts(&picture->out, "<path class=edge d='");
    put_point(picture, "M", from.along, from.across);
    if (to.along - from.along > gap) {
        int clearance = MIN(MARGIN / 2, (style->step_across - style->breadth + 1) / 2);
        int offset = style->breadth / 2 + clearance;
        if (to.across < from.across)
            offset = -offset;
        int lane = from.across + offset;
        put_curve(picture, from, (struct svg_point){from.along + gap, lane});
        from = (struct svg_point){to.along - gap, lane};
        put_point(picture, "L", from.along, from.across);
    }
    put_curve(picture, from, to);
    buffer_putc(&picture->out, '\'');
    if (style->has_boxes)
        buffer_printf(&picture->out, " marker-end='url(#arrow%zu)'", picture->number);
    buffer_puts(&picture->out, " />");
}

static void put_text(struct svg_picture *picture, struct svg_point centre, int offset,
                     const char *class, const char *text)
{
    buffer_printf(&picture->out, "<text class=%s x=%d y=%d>", class, centre.across,
                  centre.along + offset);
    html_put_text(&picture->out,
                  str_from(shorten_middle(str_from(text), BOX_COLUMNS, picture->arena)));
    buffer_puts(&picture->out, "</text>");
}

const char *drawing_node_id(size_t number, size_t node, struct arena *arena)
{
    return arena_printf(arena, "graph%zu_node%zu", number, node);
}

static void put_title(struct svg_picture *picture, size_t id, const char *origin)
{
    const struct graph_node *node = &picture->graph->nodes.items[id];
    const char *const lines[] = {text_or(node->kernel, node->type), node->details, origin};
    buffer_printf(&picture->out, "<title>%zu: ", id);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        if (i && *lines[i])
            buffer_putc(&picture->out, '\n');
        html_put_text(&picture->out, str_from(lines[i]));
    }
    buffer_puts(&picture->out, "</title>");
}

// A dot is labelled only if it has a finding.
static void put_node(struct svg_picture *picture, size_t id)
{
    const struct graph_node *node = &picture->graph->nodes.items[id];
    const struct svg_style *style = picture->style;
    struct arena *arena = picture->arena;
    struct svg_point centre = picture->centres[id];
    const char *origin = graph_node_origin(node, arena);
    buffer_puts(&picture->out, "<g class='node ");
    if (node->is_racing)
        buffer_puts(&picture->out, "racing ");
    else if (node->has_bad_access)
        buffer_puts(&picture->out, "faulty ");
    html_put_text(&picture->out, str_from(node->type));
    buffer_printf(&picture->out, "' id=%s>", drawing_node_id(picture->number, id, arena));
    put_title(picture, id, origin);
    struct svg_pixel corner =
        to_pixel(style, centre.along - style->length / 2, centre.across - style->breadth / 2);
    buffer_printf(&picture->out, "<rect x=%d y=%d width=%d height=%d rx=7 />", corner.x, corner.y,
                  style->breadth, style->length);
    if (style->has_boxes) {
        put_text(picture, centre, -11, "name",
                 arena_printf(arena, "%zu %.*s", id, STR_ARG(graph_node_title(node))));
        put_text(picture, centre, 6, "detail", node->details);
        put_text(picture, centre, 21, "detail", arena_copy(arena, path_name(str_from(origin))));
    } else if (node->is_racing || node->has_bad_access) {
        buffer_printf(&picture->out, "<text class=id x=%d y=%d>%zu</text>",
                      corner.x + style->length + 3, corner.y + style->breadth - 1, id);
    }
    buffer_puts(&picture->out, "</g>");
}

static void put_legend(const struct launch_graph *graph, struct buffer *out)
{
    static const char *const entries[][2] = {
        {"kernel", "kernel"}, {"memcpy", "copy or fill"}, {"host", "memory or host"},
        {"other", "other"},   {"edge", "dependency"},
    };
    buffer_puts(out, "<div class=legend>");
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        buffer_printf(out, "<span><i class='key %s'></i>%s</span>", entries[i][0], entries[i][1]);
    bool has_finding = false;
    VEC_EACH (node, &graph->nodes)
        has_finding |= node->is_racing || node->has_bad_access;
    if (has_finding)
        buffer_puts(out, "<span><i class='key faulty'></i>race or bad access</span>");
    if (graph->races.count)
        buffer_puts(out, "<span><i class='key unordered'></i>these two race</span>");
    buffer_puts(out, "</div>");
}

const char *drawing_svg(const struct launch_graph *graph, size_t number, struct arena *arena)
{
    size_t count = graph->nodes.count;
    bool is_small = count <= MAX_BOXES && graph->width <= MAX_BOXES_ACROSS;
    const struct svg_style *style = is_small ? &boxes : &dots;
    struct svg_picture picture = {.graph = graph,
                                  .number = number,
                                  .style = style,
                                  .centres = ARENA_ARRAY(arena, struct svg_point, count),
                                  .barycentres = ARENA_ARRAY(arena, double, count),
                                  .arena = arena};
    place_nodes(&picture);
    int along = 2 * MARGIN + ((int)graph->depth - 1) * style->step_along + style->length;
    int across = 2 * MARGIN + ((int)graph->width - 1) * style->step_across + style->breadth;
    if (!is_small)
        along += DOT_LABEL_WIDTH;
    struct svg_pixel size = to_pixel(style, along, across);
    put_legend(graph, &picture.out);
    buffer_printf(&picture.out,
                  "<div class=viewport tabindex=0><svg role=img aria-label='Graph %zu' "
                  "viewBox='0 0 %d %d' style='--width:%dpx'>"
                  "<marker id=arrow%zu markerWidth=6 markerHeight=6 refX=5 refY=3 orient=auto>"
                  "<path d='M0 0L6 3L0 6z' /></marker>",
                  number, size.x, size.y, size.x, number);
    for (size_t i = 0; i < count; i++)
        VEC_EACH (next, &graph->nodes.items[i].next)
            put_edge(&picture, picture.centres[i], picture.centres[*next]);
    VEC_EACH (race, &graph->races) {
        struct svg_point from = picture.centres[race->nodes[0]],
                         to = picture.centres[race->nodes[1]];
        buffer_printf(&picture.out, "<path class=race data-nodes='%u %u' d='", race->nodes[0],
                      race->nodes[1]);
        put_point(&picture, "M", from.along, from.across);
        put_point(&picture, "L", to.along, to.across);
        buffer_puts(&picture.out, "' />");
    }
    for (size_t i = 0; i < count; i++)
        put_node(&picture, i);
    buffer_puts(&picture.out, "</svg></div>");
    return buffer_finish(&picture.out, arena);
}
