#include "graph_run/runtime/graph/order.h"

struct place {
    uint32_t rank;    // in the sorted order
    uint32_t section; // the rank of the last waist up to it
    size_t row;       // where its bits start: one for each earlier step of the section
};

struct order {
    struct place *places;
    uint64_t *ancestors;
};

// A step is a waist if each earlier one leads to it or to a step before it, and each later one
// follows it or a step after it.
static bool *find_waists(const struct shape *shape, const struct place *places)
{
    size_t count = shape->steps.count;
    bool *is_waist = memory_zeroed(count, sizeof *is_waist);
    uint32_t *latest_predecessor = memory_zeroed(count, sizeof *latest_predecessor), furthest = 0;
    for (uint32_t rank = 0; rank < count; rank++) {
        uint32_t step = shape->sorted.items[rank], nearest = UINT32_MAX;
        is_waist[rank] = furthest <= rank;
        for (uint32_t i = 0; i < shape->steps.items[step].successor_count; i++) {
            uint32_t next = places[shape_successors(shape, step)[i]].rank;
            nearest = MIN(nearest, next);
            latest_predecessor[next] = rank;
        }
        furthest = MAX(furthest, nearest);
    }
    for (uint32_t rank = (uint32_t)count, earliest = UINT32_MAX; rank--;) {
        is_waist[rank] &= earliest >= rank;
        earliest = MIN(earliest, latest_predecessor[rank]);
    }
    free(latest_predecessor);
    return is_waist;
}

static size_t word_count(const struct place *place)
{
    return (place->rank - place->section + 63) / 64;
}

static void pass_on_ancestors(struct order *order, const struct shape *shape, uint32_t step)
{
    const struct place *from = &order->places[step];
    for (uint32_t i = 0; i < shape->steps.items[step].successor_count; i++) {
        const struct place *to = &order->places[shape_successors(shape, step)[i]];
        if (to->section != from->section)
            continue;
        for (size_t word = 0; word < word_count(from); word++)
            order->ancestors[to->row + word] |= order->ancestors[from->row + word];
        uint32_t bit = from->rank - from->section;
        order->ancestors[to->row + bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

struct order *order_create(const struct shape *shape)
{
    struct order *order = memory_alloc(sizeof *order);
    order->places = memory_zeroed(shape->steps.count, sizeof *order->places);
    for (uint32_t rank = 0; rank < shape->sorted.count; rank++)
        order->places[shape->sorted.items[rank]].rank = rank;
    bool *is_waist = find_waists(shape, order->places);
    size_t words = 0;
    uint32_t section = 0;
    VEC_EACH (step, &shape->sorted) {
        struct place *place = &order->places[*step];
        place->section = section = is_waist[place->rank] ? place->rank : section;
        place->row = words;
        words += word_count(place);
    }
    free(is_waist);
    order->ancestors = memory_zeroed(words, sizeof *order->ancestors);
    VEC_EACH (step, &shape->sorted)
        if (order_has_rival(order, *step))
            pass_on_ancestors(order, shape, *step);
    return order;
}

void order_free(struct order *order)
{
    if (!order)
        return;
    free(order->places);
    free(order->ancestors);
    free(order);
}

bool order_has_rival(const struct order *order, uint32_t step)
{
    return order->places[step].section != order->places[step].rank;
}

uint32_t order_rank(const struct order *order, uint32_t step)
{
    return order->places[step].rank;
}

bool order_has_path(const struct order *order, uint32_t a, uint32_t b)
{
    if (a == b || order->places[a].section != order->places[b].section ||
        !order_has_rival(order, a) || !order_has_rival(order, b))
        return true;
    bool is_forwards = order->places[a].rank < order->places[b].rank;
    const struct place *from = &order->places[is_forwards ? a : b];
    const struct place *to = &order->places[is_forwards ? b : a];
    uint32_t bit = from->rank - from->section;
    return order->ancestors[to->row + bit / 64] >> bit % 64 & 1;
}
