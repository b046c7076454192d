// Collects the lists that explain one topic: its members, what leads to it and what it leads to,
// and the units and architectures in which it occurs.
#include "build_time/why/why.h"
#include "common/base/hash.h"
#include "common/base/quantity.h"

struct why_index why_index_begin(const struct profile *profile)
{
    return (struct why_index){.rebuilds = rebuilds_find(profile)};
}

void why_index_free(struct why_index *index)
{
    rebuilds_free(&index->rebuilds);
    free(index->family_locations);
    map_free(&index->file_by_hash);
    arena_free(&index->arena);
}

static void index_templates(struct why_index *index, const struct profile *profile)
{
    if (index->family_locations)
        return;
    struct arena *arena = &index->arena;
    index->family_locations = profile_family_locations(profile);
    index->family_members = ARENA_ARRAY(arena, index_list, profile->families.count);
    for (uint32_t i = 0; i < profile->templates.count; i++) {
        const struct profile_row *row = &profile->templates.items[i];
        ARENA_PUSH(arena, &index->family_members[row->family], i);
        if (!row->location)
            continue;
        uint64_t key = hash_key(location_file(profile_text(profile, row->location)));
        uint32_t file = map_get_or_put(&index->file_by_hash, key, index->file_members.count);
        if (file == index->file_members.count)
            ARENA_PUSH(arena, &index->file_members, (index_list){0});
        ARENA_PUSH(arena, &index->file_members.items[file], i);
    }
}

// Adds to the entry with that name, which is created if need be.
static struct why_entry *add_entry(struct why *why, enum list_id id, name_id name, int64_t count,
                                   int64_t total_ns, int64_t self_ns)
{
    struct why_list *list = &why->lists[id];
    uint32_t index = map_get_or_put(&list->by_name, name, list->count);
    if (index == list->count)
        VEC_PUSH(list, (struct why_entry){.name = name});
    struct why_entry *entry = &list->items[index];
    entry->count += count;
    entry->total_ns += total_ns;
    entry->self_ns += self_ns;
    return entry;
}

static void add_row(struct why *why, enum list_id id, const struct profile_row *row, int64_t count,
                    int64_t total_ns, int64_t self_ns)
{
    struct why_entry *entry = add_entry(why, id, row->name, count, total_ns, self_ns);
    entry->location = row->location;
}

// Returns the row's share of the wall time.
static int64_t add_units_and_archs(struct why *why, enum row_kind kind, uint32_t row)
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
            struct why_entry *entry =
                add_entry(why, LIST_UNITS, name, cost->count, cost->total_ns, cost->self_ns);
            entry->unit = unit;
            add_entry(why, LIST_ARCHS, pass->arch, cost->count, cost->total_ns, cost->self_ns);
            wall_ns += quantity_scale(cost->total_ns, unit->wall_share_ns, unit->times.total_ns);
        }
    }
    return wall_ns;
}

// Lists the parents and the children of a row in a tree. A parent counts only where the row is not
// nested in itself, and a child counts without the time in which it leads back to the row. So the
// parents add up to the row's total time, and so do the children with its self time.
static void add_neighbours(struct why *why, const struct branches *tree,
                           const struct profile_rows *rows, uint32_t row, enum list_id parents,
                           enum list_id children)
{
    // For a branch below the row: the child of the row that it is reached through. Else NO_INDEX.
    uint32_t *via = memory_zeroed(tree->count, sizeof *via);
    for (uint32_t i = 0; i < tree->count; i++) {
        const struct branch *branch = &tree->items[i];
        name_id parent_name = NAME_NONE;
        via[i] = NO_INDEX;
        if (branch->parent != NO_INDEX) {
            uint32_t parent_row = tree->items[branch->parent].row;
            parent_name = rows->items[parent_row].name;
            via[i] = parent_row == row ? i : via[branch->parent];
        }

        bool is_child = via[i] == i;
        if (branch->row != row) {
            if (is_child)
                add_entry(why, children, rows->items[branch->row].name, branch->count,
                          branch->total_ns, 0);
        } else if (via[i] == NO_INDEX) {
            add_entry(why, parents, parent_name, branch->count, branch->total_ns, 0);
        } else if (!is_child) {
            name_id child_name = rows->items[tree->items[via[i]].row].name;
            add_entry(why, children, child_name, 0, -branch->total_ns, 0);
        }
    }
    free(via);
}

// A family is located where its member with the most self time is defined.
static void add_family_locations(struct why *why)
{
    static const enum list_id ids[] = {LIST_CALLERS, LIST_CALLEES, LIST_FAMILIES};
    const struct profile *profile = why->profile;
    const name_id *locations = why->index->family_locations;
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        VEC_EACH (entry, &why->lists[ids[i]])
            if (entry->name)
                entry->location = locations[map_get(&profile->families.by_name, entry->name)];
    if (why->candidates.items[0].kind == TOPIC_FAMILY)
        why->location = locations[why->candidates.items[0].index];
}

static void add_functions(struct why *why, uint32_t family)
{
    VEC_EACH (function, &why->profile->functions)
        if (function->family == family)
            add_entry(why, LIST_FUNCTIONS, function->name, function->count, function->self_ns,
                      function->self_ns);
}

static void add_templates(struct why *why, uint32_t family)
{
    const struct profile *profile = why->profile;
    VEC_EACH (member, &why->index->family_members[family]) {
        const struct profile_row *row = &profile->templates.items[*member];
        add_row(why, LIST_MEMBERS, row, row->count, row->total_ns, row->self_ns);
        if (row->location)
            add_entry(why, LIST_LINES, row->location, row->count, row->self_ns, row->self_ns);
    }
    add_neighbours(why, &profile->family_tree, &profile->families, family, LIST_CALLERS,
                   LIST_CALLEES);
}

static void explain_family(struct why *why, uint32_t family)
{
    const struct profile *profile = why->profile;
    add_templates(why, family);
    add_family_locations(why);
    why->wall_share_ns = add_units_and_archs(why, ROW_FAMILY, family);
    uint32_t code =
        map_get(&profile->function_families.by_name, profile->families.items[family].name);
    if (code != MAP_ABSENT) {
        why->code = &profile->function_families.items[code];
        add_functions(why, code);
    }
}

static void add_batch(struct why *why, const struct kernel_batch *batch)
{
    const struct unit *unit = &why->profile->units.items[batch->unit];
    int64_t count = (int64_t)batch->copies.count, total_ns = batch->cost.total_ns;
    name_id name = names_intern(why->profile->names, str_from(unit->name));
    struct why_entry *entry = add_entry(why, LIST_UNITS, name, count, total_ns, total_ns);
    entry->unit = unit;
    VEC_EACH (arch, &batch->archs)
        add_entry(why, LIST_ARCHS, arch->arch, count, arch->total_ns, arch->total_ns);
    why->wall_share_ns += quantity_scale(total_ns, unit->wall_share_ns, unit->times.total_ns);
}

static void explain_kernel_family(struct why *why, uint32_t index)
{
    const struct profile *profile = why->profile;
    struct kernels *kernels = profile_kernels(profile);
    struct kernel_family *family = &kernels->families.items[index];
    why->kernel_family = family;
    kernel_family_locate(kernels, family);
    if (family->location)
        why->location = names_intern(profile->names, str_from(family->location));
    VEC_EACH (instance, &family->instances) {
        const struct kernel_instance *kernel = &kernels->all.items[*instance];
        add_entry(why, LIST_KERNELS, kernel->symbol, 0, kernel->total_ns, kernel->total_ns);
    }
    VEC_EACH (position, &family->batches) {
        const struct kernel_batch *batch = &kernels->batches.items[*position];
        add_batch(why, batch);
        VEC_EACH (copy, &batch->copies)
            add_entry(why, LIST_KERNELS, kernels->all.items[copy->kernel].symbol, 1, 0, 0);
    }
    VEC_EACH (row, &family->templates)
        add_templates(why, *row);
    add_family_locations(why);
    uint32_t code = map_get(&profile->function_families.by_name, family->name);
    why->code = &profile->function_families.items[code];
    add_functions(why, code);
}

static void explain_function(struct why *why, const struct why_topic *topic)
{
    const struct kernels *kernels = profile_kernels(why->profile);
    uint32_t kernel = map_get(&kernels->by_symbol, topic->name);
    why->wall_share_ns = add_units_and_archs(why, ROW_FUNCTION, topic->index);
    if (kernel == MAP_ABSENT)
        return;
    why->kernel_family = &kernels->families.items[kernels->all.items[kernel].family];
    int64_t backend_ns = why->profile->functions.items[topic->index].total_ns;
    why->wall_share_ns = quantity_scale(why->wall_share_ns, topic->total_ns, backend_ns);
}

static void explain_template(struct why *why, uint32_t index)
{
    const struct profile_row *templates = why->profile->templates.items;
    VEC_EACH (pair, &why->profile->template_pairs) {
        if (pair->row == pair->parent)
            continue;
        if (pair->parent == index)
            add_row(why, LIST_CALLEES, &templates[pair->row], pair->count, pair->total_ns, 0);
        if (pair->row != index)
            continue;
        if (pair->parent == NO_INDEX)
            add_entry(why, LIST_CALLERS, NAME_NONE, pair->count, pair->total_ns, 0);
        else
            add_row(why, LIST_CALLERS, &templates[pair->parent], pair->count, pair->total_ns, 0);
    }
    why->location = templates[index].location;
    why->wall_share_ns = add_units_and_archs(why, ROW_TEMPLATE, index);
}

static void add_families_of_file(struct why *why, str path)
{
    const struct profile *profile = why->profile;
    uint32_t file = map_get(&why->index->file_by_hash, hash_key(path));
    if (file == MAP_ABSENT)
        return;
    VEC_EACH (member, &why->index->file_members.items[file]) {
        const struct profile_row *row = &profile->templates.items[*member];
        add_entry(why, LIST_FAMILIES, profile->families.items[row->family].name, row->count,
                  row->self_ns, row->self_ns);
    }
}

static void explain_header(struct why *why, const struct why_topic *topic)
{
    const struct profile *profile = why->profile;
    struct why_index *index = why->index;
    why->rebuild = rebuilds_get(&index->rebuilds, topic->name);
    add_families_of_file(why, profile_text(profile, topic->name));
    add_family_locations(why);
    if (topic->index == NO_INDEX)
        return;
    add_neighbours(why, &profile->include_tree, &profile->headers, topic->index, LIST_INCLUDERS,
                   LIST_INCLUDES);
    why->wall_share_ns = add_units_and_archs(why, ROW_HEADER, topic->index);
    if (!index->header_costs)
        index->header_costs = header_costs_find(profile, &index->arena);
    why->header = index->header_costs[topic->index];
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
                add_row(why, parts[i].list, row, cost->count, cost->total_ns, cost->self_ns);
        }
    }
}

static void explain_unit(struct why *why, const struct unit *unit)
{
    VEC_EACH (pass, &unit->passes)
        add_pass(why, &why->profile->passes.items[*pass]);
    VEC_EACH (entry, &unit->archs)
        add_entry(why, LIST_ARCHS, entry->arch, 1, entry->times.total_ns, entry->times.total_ns);
    add_family_locations(why);
    why->wall_share_ns = unit->wall_share_ns;
}

struct entry_order {
    const struct names *names;
    bool by_self;
};

static int compare_entries(const void *a, const void *b, void *context)
{
    const struct entry_order *order = context;
    const struct why_entry *first = a, *second = b;
    if (order->by_self && first->self_ns != second->self_ns)
        return COMPARE(second->self_ns, first->self_ns);
    if (first->total_ns != second->total_ns)
        return COMPARE(second->total_ns, first->total_ns);
    return names_compare(order->names, first->name, second->name);
}

void why_explain(struct why *why)
{
    if (why->candidates.count != 1)
        return;
    const struct why_topic *topic = why->candidates.items;
    index_templates(why->index, why->profile);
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
        why->wall_share_ns = add_units_and_archs(why, ROW_FUNCTION_FAMILY, topic->index);
        break;
    case TOPIC_FUNCTION:
        explain_function(why, topic);
        break;
    case TOPIC_KERNEL_FAMILY:
        explain_kernel_family(why, topic->index);
        break;
    case TOPIC_STEP:
        why->wall_share_ns =
            profile_schedule(why->profile)->steps.items[topic->index].wall_share_ns;
        break;
    default:
        explain_unit(why, &why->profile->units.items[topic->index]);
    }
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        struct entry_order order = {why->profile->names, .by_self = id == LIST_FAMILIES};
        VEC_SORT_WITH(&why->lists[id], compare_entries, &order);
    }
}
