#include "build_time/model/ranking.h"

struct row_order {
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
    const struct profile_row *first = *(const struct profile_row *const *)a;
    const struct profile_row *second = *(const struct profile_row *const *)b;
    const struct row_order *order = context;
    int result = COMPARE(measure_of(second, order->measure), measure_of(first, order->measure));
    for (enum measure other = MEASURE_SELF; !result && other <= MEASURE_COUNT; other++)
        result = COMPARE(measure_of(second, other), measure_of(first, other));
    if (result)
        return result;
    return names_compare(order->names, first->name, second->name);
}

typedef bool row_filter(const struct profile_rows *rows, const struct profile_row *row);

// A partial sort. Whenever there are twice as many candidates as wanted, the worse half is dropped,
// and the last one kept is the cutoff for later rows. Most rows then cost one comparison.
static struct ranking rank_filtered(const struct profile_rows *rows, row_filter *filter,
                                    struct row_order order, size_t limit, struct arena *arena)
{
    if (!limit || limit > rows->count)
        limit = rows->count;
    const struct profile_row **best = ARENA_ARRAY(arena, const struct profile_row *, limit * 2);
    size_t count = 0;
    bool has_cutoff = false;
    for (size_t i = 0; i < rows->count; i++) {
        const struct profile_row *row = &rows->items[i];
        if (has_cutoff &&
            compare_rows((const void *)&row, (const void *)&best[limit - 1], &order) > 0)
            continue;
        if (filter && !filter(rows, row))
            continue;
        best[count++] = row;
        if (count == limit * 2) {
            qsort_r((void *)best, count, sizeof *best, compare_rows, &order);
            count = limit;
            has_cutoff = true;
        }
    }
    qsort_r((void *)best, count, sizeof *best, compare_rows, &order);
    return (struct ranking){best, MIN(count, limit)};
}

struct ranking rank_rows(const struct profile *profile, const struct profile_rows *rows,
                         enum measure measure, size_t limit, struct arena *arena)
{
    return rank_filtered(rows, NULL, (struct row_order){profile->names, measure}, limit, arena);
}

bool template_starts_a_chain(const struct profile_rows *templates, const struct profile_row *row)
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
    return rank_filtered(&profile->templates, template_starts_a_chain,
                         (struct row_order){profile->names, MEASURE_TOTAL}, limit, arena);
}

static int compare_units(const void *a, const void *b)
{
    const struct unit *first = *(const struct unit *const *)a;
    const struct unit *second = *(const struct unit *const *)b;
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

static bool is_more_common(const struct profile *profile, const struct branch *a,
                           const struct branch *b)
{
    if (a->count != b->count)
        return a->count > b->count;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns;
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
        // An insertion sort into the header's few slots.
        const struct branch **best = chains[inclusion->row].best;
        const struct branch *moving = inclusion;
        for (size_t i = 0; i < CHAINS_KEPT && moving; i++) {
            const struct branch *displaced = best[i];
            if (!displaced || is_more_common(profile, moving, displaced)) {
                best[i] = moving;
                moving = displaced;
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

struct sibling_order {
    const struct names *names;
    const struct branches *tree;
    const struct profile_rows *rows;
};

// Groups branches by parent, with the roots last.
static int compare_siblings(const void *a, const void *b, void *context)
{
    const struct sibling_order *order = context;
    const struct branch *first = &order->tree->items[*(const uint32_t *)a];
    const struct branch *second = &order->tree->items[*(const uint32_t *)b];
    if (first->parent != second->parent)
        return COMPARE(first->parent, second->parent);
    if (first->total_ns != second->total_ns)
        return COMPARE(second->total_ns, first->total_ns);
    const struct profile_row *rows = order->rows->items;
    return names_compare(order->names, rows[first->row].name, rows[second->row].name);
}

uint32_t *rank_branches(const struct profile *profile, const struct branches *tree,
                        const struct profile_rows *rows, struct arena *arena)
{
    index_list siblings = {0}, stack = {0};
    for (uint32_t i = 0; i < tree->count; i++)
        VEC_PUSH(&siblings, i);
    VEC_SORT_WITH(&siblings, compare_siblings,
                  (&(struct sibling_order){profile->names, tree, rows}));
    // For each branch, where its children end among the siblings.
    uint32_t *ends = memory_zeroed(tree->count, sizeof *ends);
    for (size_t i = siblings.count; i-- > 0;) {
        uint32_t parent = tree->items[siblings.items[i]].parent;
        if (parent == NO_INDEX)
            VEC_PUSH(&stack, siblings.items[i]);
        else
            ends[parent] = MAX(ends[parent], (uint32_t)i + 1);
    }
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, tree->count);
    for (size_t count = 0; stack.count; count++) {
        uint32_t index = stack.items[--stack.count];
        order[count] = index;
        for (size_t i = ends[index]; i && tree->items[siblings.items[i - 1]].parent == index; i--)
            VEC_PUSH(&stack, siblings.items[i - 1]);
    }
    free(ends);
    VEC_FREE(&siblings);
    VEC_FREE(&stack);
    return order;
}

static double median_family_count(const struct profile *profile)
{
    if (!profile->families.count)
        return 0;
    struct arena arena = {0};
    struct ranking ranking = rank_rows(profile, &profile->families, MEASURE_COUNT, 0, &arena);
    int64_t upper = ranking.rows[(ranking.count - 1) / 2]->count;
    int64_t lower = ranking.rows[ranking.count / 2]->count;
    arena_free(&arena);
    return (double)(upper + lower) / 2;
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
