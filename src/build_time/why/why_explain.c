#include "build_time/why/why.h"
#include "common/base/quantity.h"

static struct entry *entry_of(struct why *why, enum list_id id, name_id name)
{
    struct entries *list = &why->lists[id];
    uint32_t index = map_get_or_put(&list->by_name, name, list->count);
    if (index == list->count)
        VEC_PUSH(list, (struct entry){.name = name});
    return &list->items[index];
}

static struct entry *add(struct why *why, enum list_id id, name_id name, int64_t count,
                         int64_t total_ns, int64_t self_ns)
{
    struct entry *entry = entry_of(why, id, name);
    entry->count += count;
    entry->total_ns += total_ns;
    entry->self_ns += self_ns;
    return entry;
}

static void add_row(struct why *why, enum list_id id, const struct profile_row *row)
{
    add(why, id, row->name, row->count, row->total_ns, row->self_ns)->place = row->location;
}

// Returns what the wall time owes to the row's total time.
static int64_t add_payers(struct why *why, enum row_kind kind, uint32_t row)
{
    const struct profile *profile = why->profile;
    int64_t wall_ns = 0;
    VEC_EACH (unit, &profile->units) {
        VEC_EACH (index, &unit->passes) {
            const struct compiler_pass *pass = &profile->passes.items[*index];
            const struct cost *cost = costs_find(&pass->costs[kind], row);
            if (!cost)
                continue;
            name_id name = names_intern(profile->names, str_from(unit->name));
            struct entry *entry =
                add(why, LIST_UNITS, name, cost->count, cost->total_ns, cost->self_ns);
            entry->unit = unit;
            add(why, LIST_ARCHS, pass->arch, cost->count, cost->total_ns, cost->self_ns);
            wall_ns += quantity_scale(cost->total_ns, unit->wall_share_ns, unit->times.total_ns);
        }
    }
    return wall_ns;
}

// Those above count only where the row is not inside itself, and those below are without the time
// in which they lead back to it. So the first add up to its total, and the second with its self
// time.
static void add_neighbours(struct why *why, const struct branches *tree,
                           const struct profile_rows *rows, uint32_t row, enum list_id above,
                           enum list_id below)
{
    // For each branch, the child of the nearest branch of the row on the way to it.
    uint32_t *via = memory_zeroed(tree->count, sizeof *via);
    for (uint32_t i = 0; i < tree->count; i++) {
        const struct branch *branch = &tree->items[i];
        const struct branch *parent =
            branch->parent == NO_INDEX ? NULL : &tree->items[branch->parent];
        via[i] = !parent ? NO_INDEX : parent->row == row ? i : via[branch->parent];
        if (via[i] == i && branch->row != row)
            add(why, below, rows->items[branch->row].name, branch->count, branch->total_ns, 0);
        if (branch->row != row)
            continue;
        if (via[i] == NO_INDEX)
            add(why, above, parent ? rows->items[parent->row].name : NAME_NONE, branch->count,
                branch->total_ns, 0);
        else if (via[i] != i)
            add(why, below, rows->items[tree->items[via[i]].row].name, 0, -branch->total_ns, 0);
    }
    free(via);
}

// Of each family in the lists: where its member with the most self time is defined.
static void add_family_places(struct why *why)
{
    static const enum list_id ids[] = {LIST_CALLERS, LIST_CALLEES, LIST_FAMILIES};
    const struct profile *profile = why->profile;
    name_id *places = profile_family_locations(profile);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        VEC_EACH (entry, &why->lists[ids[i]])
            if (entry->name)
                entry->place = places[map_get(&profile->families.by_name, entry->name)];
    if (why->candidates.items[0].kind == TOPIC_FAMILY)
        why->place = places[why->candidates.items[0].index];
    free(places);
}

static void add_functions(struct why *why, uint32_t family)
{
    VEC_EACH (function, &why->profile->functions)
        if (function->family == family)
            add(why, LIST_FUNCTIONS, function->name, function->count, function->self_ns,
                function->self_ns);
}

static void explain_family(struct why *why, uint32_t family)
{
    const struct profile *profile = why->profile;
    VEC_EACH (row, &profile->templates) {
        if (row->family != family)
            continue;
        add_row(why, LIST_MEMBERS, row);
        if (row->location)
            add(why, LIST_LINES, row->location, row->count, row->self_ns, row->self_ns);
    }
    add_neighbours(why, &profile->family_tree, &profile->families, family, LIST_CALLERS,
                   LIST_CALLEES);
    add_family_places(why);
    why->wall_share_ns = add_payers(why, ROW_FAMILY, family);
    uint32_t code =
        map_get(&profile->function_families.by_name, profile->families.items[family].name);
    if (code != MAP_ABSENT) {
        why->code = &profile->function_families.items[code];
        add_functions(why, code);
    }
}

static void explain_template(struct why *why, uint32_t index)
{
    const struct profile_row *templates = why->profile->templates.items;
    VEC_EACH (pair, &why->profile->template_pairs) {
        const struct profile_row *parent =
            pair->parent == NO_INDEX ? &(struct profile_row){0} : &templates[pair->parent];
        if (pair->row == index && pair->parent != index)
            add(why, LIST_CALLERS, parent->name, pair->count, pair->total_ns, 0)->place =
                parent->location;
        if (pair->parent == index && pair->row != index)
            add(why, LIST_CALLEES, templates[pair->row].name, pair->count, pair->total_ns, 0)
                ->place = templates[pair->row].location;
    }
    why->place = templates[index].location;
    why->wall_share_ns = add_payers(why, ROW_TEMPLATE, index);
}

static void explain_header(struct why *why, const struct topic *topic)
{
    const struct profile *profile = why->profile;
    why->rebuild = rebuilds_get(&why->rebuilds, topic->name);
    VEC_EACH (row, &profile->templates)
        if (row->location && str_equal(location_file(profile_text(profile, row->location)),
                                       profile_text(profile, topic->name)))
            add(why, LIST_FAMILIES, profile->families.items[row->family].name, row->count,
                row->self_ns, row->self_ns);
    add_family_places(why);
    if (topic->index == NO_INDEX)
        return;
    add_neighbours(why, &profile->include_tree, &profile->headers, topic->index, LIST_INCLUDERS,
                   LIST_INCLUDES);
    why->wall_share_ns = add_payers(why, ROW_HEADER, topic->index);
}

static void add_pass(struct why *why, const struct compiler_pass *pass)
{
    static const struct {
        enum row_kind kind;
        enum list_id list;
    } parts[] = {{ROW_FAMILY, LIST_FAMILIES},
                 {ROW_TEMPLATE, LIST_TEMPLATES},
                 {ROW_HEADER, LIST_HEADERS},
                 {ROW_FUNCTION_FAMILY, LIST_FUNCTION_FAMILIES}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        VEC_EACH (cost, &pass->costs[parts[i].kind]) {
            const struct profile_row *row = &why->profile->rows[parts[i].kind].items[cost->row];
            if (parts[i].kind != ROW_TEMPLATE || cost_is_major(pass, cost))
                add(why, parts[i].list, row->name, cost->count, cost->total_ns, cost->self_ns)
                    ->place = row->location;
        }
    }
}

static void explain_unit(struct why *why, const struct unit *unit)
{
    VEC_EACH (pass, &unit->passes)
        add_pass(why, &why->profile->passes.items[*pass]);
    VEC_EACH (entry, &unit->archs)
        add(why, LIST_ARCHS, entry->arch, 1, entry->times.total_ns, entry->times.total_ns);
    add_family_places(why);
    why->wall_share_ns = unit->wall_share_ns;
}

struct order_of_entries {
    const struct names *names;
    bool by_self;
};

static int compare_entries(const void *a, const void *b, void *context)
{
    const struct order_of_entries *how = context;
    const struct entry *first = a, *second = b;
    int order = how->by_self ? COMPARE(second->self_ns, first->self_ns) : 0;
    order = order ? order : COMPARE(second->total_ns, first->total_ns);
    return order ? order : names_compare(how->names, first->name, second->name);
}

void why_explain(struct why *why)
{
    if (why->candidates.count != 1)
        return;
    const struct topic *topic = why->candidates.items;
    switch (topic->kind) {
    case TOPIC_FAMILY:
        explain_family(why, topic->index);
        break;
    case TOPIC_TEMPLATE:
        explain_template(why, topic->index);
        break;
    case TOPIC_HEADER:
        explain_header(why, topic);
        break;
    case TOPIC_FUNCTION_FAMILY:
        add_functions(why, topic->index);
        why->wall_share_ns = add_payers(why, ROW_FUNCTION_FAMILY, topic->index);
        break;
    case TOPIC_FUNCTION:
        why->wall_share_ns = add_payers(why, ROW_FUNCTION, topic->index);
        break;
    case TOPIC_STEP:
        why->wall_share_ns =
            profile_schedule(why->profile)->steps.items[topic->index].wall_share_ns;
        break;
    default:
        explain_unit(why, &why->profile->units.items[topic->index]);
    }
    for (enum list_id id = 0; id < LIST_COUNT; id++)
        VEC_SORT_WITH(&why->lists[id], compare_entries,
                      (&(struct order_of_entries){why->profile->names, id == LIST_FAMILIES}));
}
