#include "graph_run/runtime/check/race.h"

#include "graph_run/runtime/check/describe.h"
#include "graph_run/runtime/check/escape.h"
#include "graph_run/runtime/check/launch_trace.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/graph/order.h"
#include "graph_run/runtime/graph/plan.h"

enum {
    ACCESS_KINDS = HIPRT_ACCESS_KIND + 1,
    MAX_CHAINS_TRIED = 16,
    MAX_RACES = 1000, // per launch
};

// The first byte on which two steps conflict. The earlier step comes first.
struct race {
    const struct access_range *ranges[2];
    uintptr_t address;
};

struct race_search {
    const struct step_order *order;
    VEC(struct race) races;
    struct map race_ids;
    VEC(const struct access_range *)
    open[ACCESS_KINDS]; // the chains that reach the sweep's address, by kind
};

static bool kinds_conflict(unsigned a, unsigned b)
{
    return (a | b) & HIPRT_WRITE && !(a & b & HIPRT_ATOMIC);
}

uintptr_t first_common_byte(const struct access_range *a, const struct access_range *b)
{
    uintptr_t low = MAX(a->low, b->low), page = low / BITMAP_PAGE * BITMAP_PAGE;
    if (!a->bits && !b->bits)
        return low;
    size_t start = low - page, end = MIN(a->high, b->high) - page;
    for (size_t word = start / 64; word * 64 < end; word++) {
        uint64_t common = bitmap_mask(word, start, end);
        if (a->bits)
            common &= a->bits[word];
        if (b->bits)
            common &= b->bits[word];
        if (common)
            return page + word * 64 + (uintptr_t)__builtin_ctzll(common);
    }
    return 0;
}

// Picks which conflict between two steps to report: the lowest address, then plain accesses before
// atomic ones and writes before reads. That makes the finding the same on every run.
static bool is_better(const struct race *a, const struct race *b)
{
    if (a->address != b->address)
        return a->address < b->address;
    for (size_t i = 0; i < 2; i++) {
        const struct access_range *ours = a->ranges[i], *theirs = b->ranges[i];
        if (ours->kind != theirs->kind)
            return (ours->kind ^ HIPRT_ATOMIC) > (theirs->kind ^ HIPRT_ATOMIC);
        if (ours->code != theirs->code)
            return (uintptr_t)ours->code < (uintptr_t)theirs->code;
    }
    return false;
}

static void add_if_race(struct race_search *search, const struct access_range *a,
                        const struct access_range *b)
{
    if (order_has_path(search->order, a->step, b->step) || search->races.count == MAX_RACES)
        return;
    uintptr_t address = first_common_byte(a, b);
    if (!address)
        return;
    struct race race = {{a, b}, address};
    if (a->step > b->step)
        race = (struct race){{b, a}, address};
    uint32_t id =
        map_get_or_put(&search->race_ids, map_pair(race.ranges[0]->step, race.ranges[1]->step),
                       search->races.count);
    if (id == search->races.count)
        VEC_PUSH(&search->races, race);
    else if (is_better(&race, &search->races.items[id]))
        search->races.items[id] = race;
}

static bool precedes(const struct step_order *order, const struct access_range *a,
                     const struct access_range *b)
{
    return order_rank(order, a->step) <= order_rank(order, b->step) &&
           order_has_path(order, a->step, b->step);
}

// Compares a range with the open ones that it overlaps, and then adds it to them. Ranges whose
// steps follow each other on a path are chained, so that one test rules out the rest of a chain.
static void sweep(struct race_search *search, struct access_range *range)
{
    for (unsigned kind = 0; kind < ACCESS_KINDS; kind++) {
        if (!kinds_conflict(kind, range->kind))
            continue;
        size_t kept = 0;
        VEC_EACH (chain, &search->open[kind]) {
            if ((*chain)->high <= range->low)
                continue;
            search->open[kind].items[kept++] = *chain;
            for (const struct access_range *other = *chain;
                 other && !precedes(search->order, other, range); other = other->earlier)
                add_if_race(search, other, range);
        }
        search->open[kind].count = kept;
    }
    size_t count = search->open[range->kind].count;
    for (size_t i = count; i > count - MIN(count, MAX_CHAINS_TRIED); i--) {
        const struct access_range **chain = &search->open[range->kind].items[i - 1];
        if ((*chain)->high == range->high && precedes(search->order, *chain, range)) {
            range->earlier = *chain;
            *chain = range;
            return;
        }
    }
    VEC_PUSH(&search->open[range->kind], range);
}

static void report_race(const struct launch_plan *plan, const struct race *race)
{
    const struct access_range *const *ranges = race->ranges;
    struct journal_finding finding = {.rule = RULE_RACE,
                                      .graph = plan->number,
                                      .steps = {ranges[0]->step, ranges[1]->step},
                                      .step_count = 2};
    if (!journal_should_report(RULE_RACE,
                               key_mix(plan->number, map_pair(finding.steps[0], finding.steps[1]))))
        return;
    buffer_printf(&finding.text, "Nodes %u and %u have no path between them, and both touch ",
                  finding.steps[0] - 1, finding.steps[1] - 1);
    describe_address(race->address, &finding.text);
    for (size_t i = 0; i < 2; i++) {
        const struct pool_task *task = &plan->steps[ranges[i]->step].task;
        site_id site = NO_SITE;
        if (ranges[i]->code)
            site = site_at(ranges[i]->code);
        buffer_puts(&finding.text, ". ");
        describe_task(task, &finding.text);
        buffer_printf(&finding.text, " %s it", describe_access(task->work, ranges[i]->kind));
        if (site)
            buffer_printf(&finding.text, " at " SITE, site);
        finding.site = site ? site : task->work->site;
    }
    buffer_puts(&finding.text, ". Add an edge between them.");
    journal_write_finding(&finding);
}

static int compare_ranges(const void *a, const void *b, void *order)
{
    const struct access_range *first = a, *second = b;
    if (first->low != second->low)
        return COMPARE(first->low, second->low);
    return COMPARE(order_rank(order, first->step), order_rank(order, second->step));
}

static int compare_races(const void *a, const void *b)
{
    const struct access_range *const *first = ((const struct race *)a)->ranges;
    const struct access_range *const *second = ((const struct race *)b)->ranges;
    return COMPARE(map_pair(first[0]->step, first[1]->step),
                   map_pair(second[0]->step, second[1]->step));
}

void report_races(struct launch_plan *plan)
{
    struct access_log *log = &plan->access_log;
    struct race_search search = {.order = plan->topology->order};
    VEC_SORT_WITH(&log->ranges, compare_ranges, search.order);
    report_escapes(plan);
    VEC_EACH (range, &log->ranges)
        sweep(&search, range);
    VEC_SORT(&search.races, compare_races);
    VEC_EACH (race, &search.races)
        report_race(plan, race);
    launch_trace_end_graph(plan, search.races.count);
    VEC_EACH (range, &log->ranges)
        free(range->bits);
    log->ranges.count = 0;
    for (size_t i = 0; i < ACCESS_KINDS; i++)
        VEC_FREE(&search.open[i]);
    VEC_FREE(&search.races);
    map_free(&search.race_ids);
}
