#include "graph_run/runtime/graph/order.h"

struct step_position {
    uint32_t rank;    // in the topological order
    uint32_t section; // the rank of the latest cut at or before it
    size_t row;       // its first word in `ancestors`: a bit per earlier step of the section
};

struct step_order {
    struct step_position *positions;
    uint64_t *ancestors;
};

// A step is a cut if each earlier step has an edge to it or to a step before it, and each later
// step has an edge from it or from a step after it. Returns a flag for each rank.
static bool *find_cuts(const struct graph_topology *topology, const struct step_position *positions)
{
    size_t count = topology->steps.count;
    bool *is_cut = memory_zeroed(count, sizeof *is_cut);
    uint32_t *latest_predecessor = memory_zeroed(count, sizeof *latest_predecessor);
    uint32_t furthest = 0;
    for (uint32_t rank = 0; rank < count; rank++) {
        uint32_t step = topology->sorted.items[rank], nearest = UINT32_MAX;
        is_cut[rank] = furthest <= rank;
        for (uint32_t i = 0; i < topology->steps.items[step].successor_count; i++) {
            uint32_t next = positions[topology_successors(topology, step)[i]].rank;
            nearest = MIN(nearest, next);
            latest_predecessor[next] = rank;
        }
        furthest = MAX(furthest, nearest);
    }
    uint32_t earliest = UINT32_MAX;
    for (uint32_t rank = (uint32_t)count; rank--;) {
        if (earliest < rank)
            is_cut[rank] = false;
        earliest = MIN(earliest, latest_predecessor[rank]);
    }
    free(latest_predecessor);
    return is_cut;
}

static size_t word_count(const struct step_position *position)
{
    return (position->rank - position->section + 63) / 64;
}

static void propagate_ancestors(struct step_order *order, const struct graph_topology *topology,
                                uint32_t step)
{
    const struct step_position *from = &order->positions[step];
    for (uint32_t i = 0; i < topology->steps.items[step].successor_count; i++) {
        const struct step_position *to = &order->positions[topology_successors(topology, step)[i]];
        if (to->section != from->section)
            continue;
        for (size_t word = 0; word < word_count(from); word++)
            order->ancestors[to->row + word] |= order->ancestors[from->row + word];
        uint32_t bit = from->rank - from->section;
        order->ancestors[to->row + bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

struct step_order *order_create(const struct graph_topology *topology)
{
    struct step_order *order = memory_alloc(sizeof *order);
    order->positions = memory_zeroed(topology->steps.count, sizeof *order->positions);
    for (uint32_t rank = 0; rank < topology->sorted.count; rank++)
        order->positions[topology->sorted.items[rank]].rank = rank;
    bool *is_cut = find_cuts(topology, order->positions);
    size_t words = 0;
    uint32_t section = 0;
    VEC_EACH (step, &topology->sorted) {
        struct step_position *position = &order->positions[*step];
        if (is_cut[position->rank])
            section = position->rank;
        position->section = section;
        position->row = words;
        words += word_count(position);
    }
    free(is_cut);
    order->ancestors = memory_zeroed(words, sizeof *order->ancestors);
    VEC_EACH (step, &topology->sorted)
        if (order_is_concurrent(order, *step))
            propagate_ancestors(order, topology, *step);
    return order;
}

void order_free(struct step_order *order)
{
    if (!order)
        return;
    free(order->positions);
    free(order->ancestors);
    free(order);
}

bool order_is_concurrent(const struct step_order *order, uint32_t step)
{
    return order->positions[step].section != order->positions[step].rank;
}

uint32_t order_rank(const struct step_order *order, uint32_t step)
{
    return order->positions[step].rank;
}

bool order_has_path(const struct step_order *order, uint32_t a, uint32_t b)
{
    if (a == b || order->positions[a].section != order->positions[b].section ||
        !order_is_concurrent(order, a) || !order_is_concurrent(order, b))
        return true;
    const struct step_position *from = &order->positions[a], *to = &order->positions[b];
    if (from->rank > to->rank) {
        from = &order->positions[b];
        to = &order->positions[a];
    }
    uint32_t bit = from->rank - from->section;
    return order->ancestors[to->row + bit / 64] >> bit % 64 & 1;
}
