#include "build_time/model/ranking.h"

struct order {
    const struct names *names;
    enum measure measure;
};

static int64_t measure_of(const struct profile_row *row, enum measure measure)
{
    const int64_t values[] = {row->self_ns, row->total_ns, row->count};
    return values[measure];
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const struct profile_row *first = *(const struct profile_row *const *)a,
                             *second = *(const struct profile_row *const *)b;
    const struct order *order = context;
    int result = COMPARE(measure_of(second, order->measure), measure_of(first, order->measure));
    for (enum measure other = MEASURE_SELF; !result && other <= MEASURE_COUNT; other++)
        result = COMPARE(measure_of(second, other), measure_of(first, other));
    return result ? result : names_compare(order->names, first->name, second->name);
}

// Candidates gather until there are twice as many as wanted; then the better half sets the bar that
// later rows must clear. Most of a few hundred thousand rows cost one comparison.
static struct ranking rank_some(const struct profile_rows *rows,
                                bool (*wanted)(const struct profile_rows *,
                                               const struct profile_row *),
                                struct order order, size_t limit, struct arena *arena)
{
    limit = limit ? MIN(limit, rows->count) : rows->count;
    const struct profile_row **best = ARENA_ARRAY(arena, const struct profile_row *, limit * 2);
    size_t count = 0;
    bool has_bar = false;
    for (size_t i = 0; i < rows->count; i++) {
        const struct profile_row *row = &rows->items[i];
        if (has_bar && compare_rows((const void *)&row, (const void *)&best[limit - 1], &order) > 0)
            continue;
        if (wanted && !wanted(rows, row))
            continue;
        best[count++] = row;
        if (count == limit * 2) {
            qsort_r((void *)best, count, sizeof *best, compare_rows, &order);
            count = limit;
            has_bar = true;
        }
    }
    qsort_r((void *)best, count, sizeof *best, compare_rows, &order);
    return (struct ranking){best, MIN(count, limit)};
}

struct ranking rank_rows(const struct profile *profile, const struct profile_rows *rows,
                         enum measure measure, size_t limit, struct arena *arena)
{
    return rank_some(rows, NULL, (struct order){profile->names, measure}, limit, arena);
}

static bool heads_a_chain(const struct profile_rows *templates, const struct profile_row *row)
{
    if (row->longest_parent == NO_INDEX)
        return true;
    const struct profile_row *parent = &templates->items[row->longest_parent];
    return parent == row || row->total_ns > parent->total_ns ||
           row->total_ns < parent->total_ns / 4 * 3;
}

struct ranking rank_template_chains(const struct profile *profile, size_t limit,
                                    struct arena *arena)
{
    return rank_some(&profile->templates, heads_a_chain,
                     (struct order){profile->names, MEASURE_TOTAL}, limit, arena);
}

static int compare_units(const void *a, const void *b)
{
    const struct unit *first = *(const struct unit *const *)a,
                      *second = *(const struct unit *const *)b;
    int order = COMPARE(second->times.total_ns, first->times.total_ns);
    return order ? order : strcmp(first->name, second->name);
}

const struct unit **rank_units(const struct profile *profile, struct arena *arena)
{
    const struct unit **units = ARENA_ARRAY(arena, const struct unit *, profile->units.count);
    for (size_t i = 0; i < profile->units.count; i++)
        units[i] = &profile->units.items[i];
    qsort((void *)units, profile->units.count, sizeof *units, compare_units);
    return units;
}

static bool is_commoner(const struct profile *profile, const struct branch *a,
                        const struct branch *b)
{
    if (a->count != b->count || a->total_ns != b->total_ns)
        return a->count != b->count ? a->count > b->count : a->total_ns > b->total_ns;
    while (a->row == b->row) {
        if (a->parent == NO_INDEX || b->parent == NO_INDEX)
            return a->parent == NO_INDEX;
        a = &profile->include_tree.items[a->parent];
        b = &profile->include_tree.items[b->parent];
    }
    const struct profile_row *headers = profile->headers.items;
    return names_compare(profile->names, headers[a->row].name, headers[b->row].name) < 0;
}

struct include_chains *rank_chains(const struct profile *profile, struct arena *arena)
{
    struct include_chains *chains =
        ARENA_ARRAY(arena, struct include_chains, profile->headers.count);
    VEC_EACH (inclusion, &profile->include_tree) {
        const struct branch **best = chains[inclusion->row].best, *moving = inclusion;
        for (size_t i = 0; i < CHAINS_KEPT && moving; i++) {
            const struct branch *holder = best[i];
            if (!holder || is_commoner(profile, moving, holder)) {
                best[i] = moving;
                moving = holder;
            }
        }
    }
    return chains;
}

void chain_headers(const struct profile *profile, const struct branch *inclusion,
                   string_list *headers)
{
    headers->count = 0;
    while (inclusion->parent != NO_INDEX) {
        inclusion = &profile->include_tree.items[inclusion->parent];
        VEC_PUSH(headers, profile_text(profile, profile->headers.items[inclusion->row].name).data);
    }
    for (size_t i = 0; i < headers->count / 2; i++) {
        const char *outer = headers->items[headers->count - 1 - i];
        headers->items[headers->count - 1 - i] = headers->items[i];
        headers->items[i] = outer;
    }
}

struct forest {
    const struct names *names;
    const struct branches *tree;
    const struct profile_rows *rows;
};

// The roots come last.
static int compare_siblings(const void *a, const void *b, void *context)
{
    const struct forest *forest = context;
    const struct branch *first = &forest->tree->items[*(const uint32_t *)a],
                        *second = &forest->tree->items[*(const uint32_t *)b];
    int order = COMPARE(first->parent, second->parent);
    order = order ? order : COMPARE(second->total_ns, first->total_ns);
    return order ? order
                 : names_compare(forest->names, forest->rows->items[first->row].name,
                                 forest->rows->items[second->row].name);
}

uint32_t *rank_branches(const struct profile *profile, const struct branches *tree,
                        const struct profile_rows *rows, struct arena *arena)
{
    index_list siblings = {0}, open = {0};
    for (uint32_t i = 0; i < tree->count; i++)
        VEC_PUSH(&siblings, i);
    VEC_SORT_WITH(&siblings, compare_siblings, (&(struct forest){profile->names, tree, rows}));
    // For each branch, where its children end among the siblings.
    uint32_t *ends = memory_zeroed(tree->count, sizeof *ends);
    for (size_t i = siblings.count; i-- > 0;) {
        uint32_t parent = tree->items[siblings.items[i]].parent;
        if (parent == NO_INDEX)
            VEC_PUSH(&open, siblings.items[i]);
        else
            ends[parent] = MAX(ends[parent], (uint32_t)i + 1);
    }
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, tree->count);
    for (size_t count = 0; open.count; count++) {
        uint32_t index = order[count] = open.items[--open.count];
        for (size_t i = ends[index]; i && tree->items[siblings.items[i - 1]].parent == index; i--)
            VEC_PUSH(&open, siblings.items[i - 1]);
    }
    free(ends);
    VEC_FREE(&siblings);
    VEC_FREE(&open);
    return order;
}

static double median_family_count(const struct profile *profile)
{
    struct arena arena = {0};
    struct ranking ranking = rank_rows(profile, &profile->families, MEASURE_COUNT, 0, &arena);
    int64_t middle_two = ranking.count ? ranking.rows[(ranking.count - 1) / 2]->count +
                                             ranking.rows[ranking.count / 2]->count
                                       : 0;
    arena_free(&arena);
    return (double)middle_two / 2;
}

struct statistics profile_statistics(const struct profile *profile)
{
    struct statistics statistics = {
        .mean_instantiation_ns =
            profile->times.instantiation_ns / MAX(profile->times.instantiations, 1),
        .median_family_count = median_family_count(profile),
    };
    VEC_EACH (unit, &profile->units)
        statistics.passes += (int64_t)unit->archs.count;
    VEC_EACH (link, &profile->links)
        statistics.link_ns += link->total_ns;
    VEC_EACH (row, &profile->templates)
        statistics.repeated_ns += row->self_ns - row->self_ns / row->passes;
    VEC_EACH (command, &profile->commands)
        if (!statistics.peak_memory_command ||
            command->peak_memory_bytes > statistics.peak_memory_command->peak_memory_bytes)
            statistics.peak_memory_command = command;
    return statistics;
}
