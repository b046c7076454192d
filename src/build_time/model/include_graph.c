#include "build_time/model/include_graph.h"

static uint32_t add_node(struct include_graph *graph, name_id file)
{
    if (!file)
        return 0;
    uint32_t node = map_get_or_put(&graph->by_file, file, graph->nodes.count);
    if (node == graph->nodes.count)
        VEC_PUSH(&graph->nodes, (struct include_node){.file = file});
    return node;
}

static void add_edge(struct include_graph *graph, const struct include *include)
{
    uint32_t from = add_node(graph, include->from);
    uint32_t to = add_node(graph, include->to);
    VEC_PUSH(&graph->edges, (struct include_edge){from, to, include->line, include->spelling,
                                                  include->is_forced, include->is_doubtful});
}

// `seen` has the directives that another pass of the architecture has added.
static void add_pass(struct include_graph *graph, const struct profile *profile,
                     const struct compiler_pass *pass, struct map *seen)
{
    VEC_EACH (index, &pass->includes) {
        if (pass->has_all_includes != graph->is_complete || map_get(seen, *index) != MAP_ABSENT)
            continue;
        map_put(seen, *index, 0);
        add_edge(graph, &profile->includes.items[*index]);
    }
    VEC_EACH (cost, &pass->costs[ROW_HEADER]) {
        uint32_t node = add_node(graph, profile->headers.items[cost->row].name);
        graph->nodes.items[node].self_ns += cost->self_ns;
    }
}

// A snapshot in format 1 has only the include tree of the whole build. Of that, this takes the
// paths whose headers are all in the graph.
static void add_build_tree(struct include_graph *graph, const struct profile *profile)
{
    const struct branches *tree = &profile->include_tree;
    bool *is_present = memory_zeroed(tree->count, sizeof *is_present);
    for (size_t i = 0; i < tree->count; i++) {
        const struct branch *branch = &tree->items[i];
        struct include include = {.to = profile->headers.items[branch->row].name};
        if (include_graph_find(graph, include.to) == NO_INDEX)
            continue;
        if (branch->parent == NO_INDEX)
            include.is_forced = include_is_implicit(profile_text(profile, include.to));
        else if (is_present[branch->parent])
            include.from = profile->headers.items[tree->items[branch->parent].row].name;
        else
            continue;
        is_present[i] = true;
        add_edge(graph, &include);
    }
    free(is_present);
}

static struct include_graph build_graph(const struct profile *profile, const struct unit *unit,
                                        name_id arch)
{
    struct include_graph graph = {.arch = arch};
    VEC_PUSH(&graph.nodes, (struct include_node){.file = unit->source});
    map_put(&graph.by_file, unit->source, 0);
    VEC_EACH (index, &unit->passes) {
        const struct compiler_pass *pass = &profile->passes.items[*index];
        if (pass->arch == arch && pass->has_all_includes)
            graph.is_complete = true;
    }
    struct map seen = {0};
    VEC_EACH (index, &unit->passes)
        if (profile->passes.items[*index].arch == arch)
            add_pass(&graph, profile, &profile->passes.items[*index], &seen);
    map_free(&seen);
    if (graph.nodes.count > 1 && !graph.edges.count)
        add_build_tree(&graph, profile);
    return graph;
}

static void free_graph(struct include_graph *graph)
{
    VEC_FREE(&graph->nodes);
    VEC_FREE(&graph->edges);
    map_free(&graph->by_file);
}

include_graphs unit_include_graphs(const struct profile *profile, const struct unit *unit)
{
    include_graphs graphs = {0};
    VEC_EACH (entry, &unit->archs) {
        struct include_graph graph = build_graph(profile, unit, entry->arch);
        if (graph.edges.count)
            VEC_PUSH(&graphs, graph);
        else
            free_graph(&graph);
    }
    return graphs;
}

void include_graphs_free(include_graphs *graphs)
{
    VEC_EACH (graph, graphs)
        free_graph(graph);
    VEC_FREE(graphs);
}

uint32_t include_graph_find(const struct include_graph *graph, name_id file)
{
    return map_get(&graph->by_file, file);
}

// For each node, a linked list of the nodes that it includes.
struct successor {
    uint32_t node, next;
};

struct successors {
    uint32_t *first;
    VEC(struct successor) links;
};

static void add_successor(struct successors *successors, uint32_t from, uint32_t to)
{
    VEC_PUSH(&successors->links, (struct successor){to, successors->first[from]});
    successors->first[from] = (uint32_t)successors->links.count - 1;
}

static bool is_removed(const struct include_graph *graph, const struct include_edge *edge,
                       const struct map *removed)
{
    if (edge->is_forced)
        return false;
    name_id from = graph->nodes.items[edge->from].file;
    name_id to = graph->nodes.items[edge->to].file;
    return map_get(removed, map_pair(from, to)) != MAP_ABSENT ||
           map_get(removed, map_pair(NAME_NONE, to)) != MAP_ABSENT;
}

static struct successors find_successors(const struct include_graph *graph,
                                         const struct include_change *change)
{
    struct successors successors = {.first = memory_zeroed(graph->nodes.count, sizeof(uint32_t))};
    for (size_t i = 0; i < graph->nodes.count; i++)
        successors.first[i] = NO_INDEX;
    struct map removed = {0};
    VEC_EACH (ref, &change->removed)
        map_put(&removed, map_pair(ref->from, ref->to), 0);
    VEC_EACH (edge, &graph->edges)
        if (!is_removed(graph, edge, &removed))
            add_successor(&successors, edge->from, edge->to);
    map_free(&removed);
    VEC_EACH (ref, &change->added) {
        uint32_t from = include_graph_find(graph, ref->from);
        uint32_t to = include_graph_find(graph, ref->to);
        if (from != NO_INDEX && to != NO_INDEX)
            add_successor(&successors, from, to);
    }
    return successors;
}

// The nodes that the source reaches, breadth first. `parents` gets the node that led to each, or
// NO_INDEX. The caller frees the list.
static index_list search_breadth_first(const struct include_graph *graph,
                                       const struct include_change *change, uint32_t *parents)
{
    static const struct include_change no_change;
    struct successors successors = find_successors(graph, change ? change : &no_change);
    for (size_t i = 0; i < graph->nodes.count; i++)
        parents[i] = NO_INDEX;
    index_list queue = {0};
    parents[0] = 0;
    VEC_PUSH(&queue, 0);
    for (size_t i = 0; i < queue.count; i++) {
        for (uint32_t link = successors.first[queue.items[i]]; link < successors.links.count;
             link = successors.links.items[link].next) {
            uint32_t node = successors.links.items[link].node;
            if (parents[node] != NO_INDEX)
                continue;
            parents[node] = queue.items[i];
            VEC_PUSH(&queue, node);
        }
    }
    VEC_FREE(&successors.links);
    free(successors.first);
    return queue;
}

bool *include_graph_reached(const struct include_graph *graph, const struct include_change *change)
{
    uint32_t *parents = memory_zeroed(graph->nodes.count, sizeof *parents);
    bool *reached = memory_zeroed(graph->nodes.count, sizeof *reached);
    index_list order = search_breadth_first(graph, change, parents);
    VEC_EACH (node, &order)
        reached[*node] = true;
    VEC_FREE(&order);
    free(parents);
    return reached;
}

// Turns the tree of a breadth-first search into the dominator tree. A node's parent moves up to
// the common ancestor of all its includers, until none moves.
static void find_dominators(const struct include_graph *graph, const index_list *order,
                            uint32_t *parents)
{
    uint32_t *ranks = memory_zeroed(graph->nodes.count, sizeof *ranks);
    for (uint32_t i = 0; i < order->count; i++)
        ranks[order->items[i]] = i;
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        VEC_EACH (edge, &graph->edges) {
            if (parents[edge->from] == NO_INDEX)
                continue;
            uint32_t ancestor = parents[edge->to], other = edge->from;
            while (ancestor != other) {
                if (ranks[ancestor] > ranks[other])
                    ancestor = parents[ancestor];
                else
                    other = parents[other];
            }
            has_moved |= ancestor != parents[edge->to];
            parents[edge->to] = ancestor;
        }
    }
    free(ranks);
}

// A header takes with it those that it dominates.
int64_t *include_graph_savings(const struct include_graph *graph)
{
    uint32_t *parents = memory_zeroed(graph->nodes.count, sizeof *parents);
    int64_t *saved_ns = memory_zeroed(graph->nodes.count, sizeof *saved_ns);
    index_list order = search_breadth_first(graph, NULL, parents);
    find_dominators(graph, &order, parents);
    for (size_t i = order.count; i-- > 1;) {
        uint32_t node = order.items[i];
        saved_ns[node] += graph->nodes.items[node].self_ns;
        saved_ns[parents[node]] += saved_ns[node];
    }
    saved_ns[0] = 0;
    VEC_EACH (edge, &graph->edges)
        if (edge->is_forced && parents[edge->from] != NO_INDEX)
            saved_ns[edge->to] = 0;
    VEC_FREE(&order);
    free(parents);
    return saved_ns;
}

int64_t include_graph_saved_ns(const struct include_graph *graph,
                               const struct include_change *change)
{
    bool *before = include_graph_reached(graph, NULL);
    bool *after = include_graph_reached(graph, change);
    int64_t saved_ns = 0;
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (before[i] && !after[i])
            saved_ns += graph->nodes.items[i].self_ns;
    free(before);
    free(after);
    return saved_ns;
}

int64_t includes_saved_ns(const struct profile *profile, const struct unit *unit,
                          const struct include_change *change)
{
    include_graphs graphs = unit_include_graphs(profile, unit);
    int64_t saved_ns = 0;
    VEC_EACH (graph, &graphs)
        saved_ns += include_graph_saved_ns(graph, change);
    include_graphs_free(&graphs);
    return saved_ns;
}
