#include "graph_run/runtime/check/race.h"

#include "graph_run/runtime/check/describe.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/graph/order.h"
#include "graph_run/runtime/graph/plan.h"

enum {
    ACCESS_KINDS = (HIPRT_WRITE | HIPRT_ATOMIC) + 1,
    CHAINS_TRIED = 16,
    MAX_RACES = 1000, // that one launch keeps
};

// The first byte on which two steps conflict. The earlier step comes first.
struct race {
    const struct touch *touches[2];
    uintptr_t address;
};

struct search {
    const struct order *order;
    VEC(struct race) races;
    struct map race_ids;
    VEC(const struct touch *) open[ACCESS_KINDS]; // those that reach the place of the sweep
};

static bool conflict(unsigned a, unsigned b)
{
    return (a | b) & HIPRT_WRITE && !(a & b & HIPRT_ATOMIC);
}

// The first byte that both have, or 0.
static uintptr_t first_in_common(const struct touch *a, const struct touch *b)
{
    uintptr_t low = MAX(a->low, b->low), page = low / TOUCH_PAGE * TOUCH_PAGE;
    if (!a->bits && !b->bits)
        return low;
    size_t start = low - page, end = MIN(a->high, b->high) - page;
    for (size_t word = start / 64; word * 64 < end; word++) {
        uint64_t common = touch_mask(word, start, end) & (a->bits ? a->bits[word] : UINT64_MAX) &
                          (b->bits ? b->bits[word] : UINT64_MAX);
        if (common)
            return page + word * 64 + (uintptr_t)__builtin_ctzll(common);
    }
    return 0;
}

// Of two views of one pair's race, the better has the lower address, and then more writes.
static bool is_better(const struct race *a, const struct race *b)
{
    if (a->address != b->address)
        return a->address < b->address;
    for (size_t i = 0; i < 2; i++) {
        const struct touch *ours = a->touches[i], *theirs = b->touches[i];
        if (ours->kind != theirs->kind)
            return (ours->kind ^ HIPRT_ATOMIC) > (theirs->kind ^ HIPRT_ATOMIC);
        if (ours->code != theirs->code)
            return (uintptr_t)ours->code < (uintptr_t)theirs->code;
    }
    return false;
}

static void consider(struct search *search, const struct touch *a, const struct touch *b)
{
    uintptr_t address = order_has_path(search->order, a->step, b->step) ? 0 : first_in_common(a, b);
    if (!address || search->races.count == MAX_RACES)
        return;
    struct race race = {{a->step < b->step ? a : b, a->step < b->step ? b : a}, address};
    uint32_t id =
        map_get_or_put(&search->race_ids, map_pair(race.touches[0]->step, race.touches[1]->step),
                       search->races.count);
    if (id == search->races.count)
        VEC_PUSH(&search->races, race);
    else if (is_better(&race, &search->races.items[id]))
        search->races.items[id] = race;
}

static bool precedes(const struct order *order, const struct touch *a, const struct touch *b)
{
    return order_rank(order, a->step) <= order_rank(order, b->step) &&
           order_has_path(order, a->step, b->step);
}

// Touches that follow each other along a path are chained, so that one test clears them all.
static void sweep(struct search *search, struct touch *touch)
{
    for (unsigned kind = 0; kind < ACCESS_KINDS; kind++) {
        if (!conflict(kind, touch->kind))
            continue;
        size_t kept = 0;
        VEC_EACH (chain, &search->open[kind]) {
            if ((*chain)->high <= touch->low)
                continue;
            search->open[kind].items[kept++] = *chain;
            for (const struct touch *other = *chain;
                 other && !precedes(search->order, other, touch); other = other->earlier)
                consider(search, other, touch);
        }
        search->open[kind].count = kept;
    }
    size_t count = search->open[touch->kind].count;
    for (size_t i = count; i > count - MIN(count, CHAINS_TRIED); i--) {
        const struct touch **chain = &search->open[touch->kind].items[i - 1];
        if ((*chain)->high == touch->high && precedes(search->order, *chain, touch)) {
            touch->earlier = *chain;
            *chain = touch;
            return;
        }
    }
    VEC_PUSH(&search->open[touch->kind], touch);
}

static void report(const struct plan *plan, const struct race *race)
{
    const struct touch *const *touches = race->touches;
    struct entry entry = {RULE_RACE, .graph = plan->number,
                          .steps = {touches[0]->step, touches[1]->step}, .step_count = 2};
    if (!journal_wants(RULE_RACE, key_mix(plan->number, map_pair(entry.steps[0], entry.steps[1]))))
        return;
    buffer_printf(&entry.text, "Nodes %u and %u have no path between them, and both touch ",
                  entry.steps[0] - 1, entry.steps[1] - 1);
    describe_place(race->address, &entry.text);
    for (size_t i = 0; i < 2; i++) {
        const struct task *task = &plan->steps[touches[i]->step].task;
        site_id site = touches[i]->code ? site_at(touches[i]->code) : NO_SITE;
        buffer_puts(&entry.text, ". ");
        describe_task(task, &entry.text);
        buffer_printf(&entry.text, " %s it", describe_deed(task->work, touches[i]->kind));
        if (site)
            buffer_printf(&entry.text, " at " SITE, site);
        entry.site = site ? site : task->work->site;
    }
    buffer_puts(&entry.text, ". Add an edge between them.");
    journal_write_finding(&entry);
}

static int compare_touches(const void *a, const void *b, void *order)
{
    const struct touch *first = a, *second = b;
    return first->low != second->low
               ? COMPARE(first->low, second->low)
               : COMPARE(order_rank(order, first->step), order_rank(order, second->step));
}

static int compare_races(const void *a, const void *b)
{
    const struct touch *const *first = ((const struct race *)a)->touches;
    const struct touch *const *second = ((const struct race *)b)->touches;
    return COMPARE(map_pair(first[0]->step, first[1]->step),
                   map_pair(second[0]->step, second[1]->step));
}

void report_races(struct plan *plan)
{
    struct access_log *log = &plan->access_log;
    struct search search = {.order = plan->shape->order};
    VEC_SORT_WITH(&log->touches, compare_touches, search.order);
    VEC_EACH (touch, &log->touches)
        sweep(&search, touch);
    VEC_SORT(&search.races, compare_races);
    VEC_EACH (race, &search.races)
        report(plan, race);
    VEC_EACH (touch, &log->touches)
        free(touch->bits);
    log->touches.count = 0;
    for (size_t i = 0; i < ACCESS_KINDS; i++)
        VEC_FREE(&search.open[i]);
    VEC_FREE(&search.races);
    map_free(&search.race_ids);
}
