// A small graph is drawn downwards, as boxes. A large one is drawn to the right, as dots. Either
// way a node's level says how far along it is, and across it stays near those that it depends on.
#include "common/base/path.h"
#include "common/report/html.h"
#include "common/report/shorten.h"
#include "graph_run/report/drawing.h"

enum {
    MAX_BOXES = 80,
    MAX_BOXES_ACROSS = 8,
    BOX_COLUMNS = 27,
    MARGIN = 16,
};

struct style {
    bool has_boxes;
    int length, breadth;         // of a node, along and across
    int step_along, step_across; // from one node to the next
};

static const struct style boxes = {true, 62, 216, 102, 264}, dots = {false, 11, 11, 26, 16};

struct point {
    int along, across;
};

struct picture {
    const struct graph *graph;
    const struct style *style;
    struct point *centres;
    double *pulls;  // the mean place of a node's predecessors
    bool has_lanes; // some edge passes a level, so the nodes keep to columns
    struct arena *arena;
    struct buffer out;
};

static int compare_levels(const void *a, const void *b, void *context)
{
    const struct picture *picture = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = COMPARE(picture->graph->nodes.items[first].level,
                        picture->graph->nodes.items[second].level);
    order = order ? order : COMPARE(picture->pulls[first], picture->pulls[second]);
    return order ? order : COMPARE(first, second);
}

static void place_level(struct picture *picture, index_list level, uint32_t *pull_counts)
{
    const struct style *style = picture->style;
    VEC_SORT_WITH(&level, compare_levels, picture);
    int spare = (int)(picture->graph->width - level.count) * style->step_across / 2;
    spare -= picture->has_lanes ? spare % style->step_across : 0;
    for (int i = 0; i < (int)level.count; i++) {
        const struct graph_node *node = &picture->graph->nodes.items[level.items[i]];
        struct point centre = {MARGIN + (int)node->level * style->step_along + style->length / 2,
                               MARGIN + spare + i * style->step_across + style->breadth / 2};
        picture->centres[level.items[i]] = centre;
        VEC_EACH (next, &node->next)
            picture->pulls[*next] += (centre.across - picture->pulls[*next]) / ++pull_counts[*next];
    }
}

static void place_nodes(struct picture *picture)
{
    const struct graph *graph = picture->graph;
    uint32_t *pull_counts = ARENA_ARRAY(picture->arena, uint32_t, graph->nodes.count);
    index_list ids = {0};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        VEC_PUSH(&ids, i);
        VEC_EACH (next, &graph->nodes.items[i].next)
            picture->has_lanes |= graph->nodes.items[*next].level > graph->nodes.items[i].level + 1;
    }
    VEC_SORT_WITH(&ids, compare_levels, picture);
    for (size_t first = 0, end = 0; first < ids.count; first = end) {
        while (end < ids.count && graph->nodes.items[ids.items[end]].level ==
                                      graph->nodes.items[ids.items[first]].level)
            end++;
        place_level(picture, (index_list){ids.items + first, end - first, 0}, pull_counts);
    }
    VEC_FREE(&ids);
}

static void put_point(struct picture *picture, const char *command, int along, int across)
{
    bool is_downwards = picture->style->has_boxes;
    buffer_printf(&picture->out, "%s%d %d", command, is_downwards ? across : along,
                  is_downwards ? along : across);
}

static void put_curve(struct picture *picture, struct point from, struct point to)
{
    int middle = (from.along + to.along) / 2;
    put_point(picture, "C", middle, from.across);
    put_point(picture, " ", middle, to.across);
    put_point(picture, " ", to.along, to.across);
}

// An edge that passes levels goes along the lane beside its first node, so as not to hide.
static void put_edge(struct picture *picture, struct point from, struct point to, size_t number)
{
    const struct style *style = picture->style;
    int gap = style->step_along - style->length;
    from.along += style->length / 2;
    to.along -= style->length / 2 + 2;
    buffer_puts(&picture->out, "<path class=edge d='");
    put_point(picture, "M", from.along, from.across);
    if (to.along - from.along > gap) {
        int lane =
            from.across + (to.across < from.across ? -1 : 1) *
                              (style->breadth / 2 +
                               MIN(MARGIN / 2, (style->step_across - style->breadth + 1) / 2));
        put_curve(picture, from, (struct point){from.along + gap, lane});
        from = (struct point){to.along - gap, lane};
        put_point(picture, "L", from.along, from.across);
    }
    put_curve(picture, from, to);
    buffer_putc(&picture->out, '\'');
    if (style->has_boxes)
        buffer_printf(&picture->out, " marker-end='url(#arrow%zu)'", number);
    buffer_puts(&picture->out, " />");
}

static void put_text(struct picture *picture, struct point centre, int offset, const char *class,
                     const char *text)
{
    buffer_printf(&picture->out, "<text class=%s x=%d y=%d>", class, centre.across,
                  centre.along + offset);
    html_put_text(&picture->out,
                  str_from(shorten_middle(str_from(text), BOX_COLUMNS, picture->arena)));
    buffer_puts(&picture->out, "</text>");
}

static void put_node(struct picture *picture, size_t id)
{
    const struct graph_node *node = &picture->graph->nodes.items[id];
    const struct style *style = picture->style;
    struct arena *arena = picture->arena;
    struct point centre = picture->centres[id];
    const char *place = node->made_at.file ? location_text(node->made_at, arena) : "";
    buffer_printf(&picture->out, "<g class='node %s",
                  node->is_racing   ? "racing "
                  : node->is_faulty ? "faulty "
                                    : "");
    html_put_text(&picture->out, str_from(node->type));
    buffer_puts(&picture->out, "'><title>");
    html_put_text(&picture->out, str_from(arena_printf(arena, "%zu: %s\n%s\n%s", id,
                                                       node->kernel ? node->kernel : node->type,
                                                       node->details, place)));
    int along = centre.along - style->length / 2, across = centre.across - style->breadth / 2;
    buffer_printf(&picture->out, "</title><rect x=%d y=%d width=%d height=%d rx=7 />",
                  style->has_boxes ? across : along, style->has_boxes ? along : across,
                  style->breadth, style->length);
    if (style->has_boxes) {
        put_text(picture, centre, -11, "name",
                 arena_printf(arena, "%zu %.*s", id, STR_ARG(graph_node_title(node))));
        put_text(picture, centre, 6, "detail", node->details);
        put_text(picture, centre, 21, "detail", arena_copy(arena, path_name(str_from(place))));
    }
    buffer_puts(&picture->out, "</g>");
}

const char *drawing_svg(const struct graph *graph, size_t number, struct arena *arena)
{
    size_t count = graph->nodes.count;
    const struct style *style =
        count <= MAX_BOXES && graph->width <= MAX_BOXES_ACROSS ? &boxes : &dots;
    struct picture picture = {graph, style, ARENA_ARRAY(arena, struct point, count),
                              ARENA_ARRAY(arena, double, count), .arena = arena};
    place_nodes(&picture);
    int along = 2 * MARGIN + ((int)graph->depth - 1) * style->step_along + style->length;
    int across = 2 * MARGIN + ((int)graph->width - 1) * style->step_across + style->breadth;
    buffer_printf(&picture.out,
                  "<div class=launch-graph><svg role=img aria-label='Graph %zu' width=%d height=%d>"
                  "<marker id=arrow%zu markerWidth=6 markerHeight=6 refX=5 refY=3 orient=auto>"
                  "<path d='M0 0L6 3L0 6z' /></marker>",
                  number, style->has_boxes ? across : along, style->has_boxes ? along : across,
                  number);
    for (size_t i = 0; i < count; i++)
        VEC_EACH (next, &graph->nodes.items[i].next)
            put_edge(&picture, picture.centres[i], picture.centres[*next], number);
    VEC_EACH (race, &graph->races) {
        struct point from = picture.centres[race->nodes[0]], to = picture.centres[race->nodes[1]];
        put_point(&picture, "<path class=race d='M", from.along, from.across);
        put_point(&picture, "L", to.along, to.across);
        buffer_puts(&picture.out, "' />");
    }
    for (size_t i = 0; i < count; i++)
        put_node(&picture, i);
    buffer_puts(&picture.out, "</svg></div>");
    return buffer_finish(&picture.out, arena);
}
