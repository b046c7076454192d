// The charts of the HTML report: the timeline of the build, and the flame graphs.
#include "build_time/report/sections.h"
#include "common/base/heap.h"

enum {
    MAX_FLAME_NODES = 8000
};

static void add_parts(const struct sections *sections, struct bar *bar, const struct unit *unit)
{
    struct bar_part *parts = ARENA_ARRAY(sections->arena, struct bar_part, unit->archs.count);
    int64_t whole_ns = MAX(unit->times.total_ns, bar->duration_ns);
    for (size_t i = 0; i < unit->archs.count; i++) {
        const struct arch_times *entry = unit_arch_in_order(sections->profile, unit, i);
        parts[i] =
            (struct bar_part){profile_text(sections->profile, entry->arch).data,
                              quantity_scale(entry->times.total_ns, bar->duration_ns, whole_ns)};
    }
    bar->parts = parts;
    bar->part_count = unit->archs.count;
}

void section_gantt(const struct sections *sections, const index_list *units,
                   const struct path_label *names)
{
    const struct schedule *schedule = profile_schedule(sections->profile);
    struct arena *arena = sections->arena;
    struct gantt gantt = {ARENA_ARRAY(arena, struct bar, schedule->steps.count), 0};
    index_list steps = schedule_steps_by_start(schedule);
    for (size_t i = 0; i < steps.count; i++) {
        uint32_t index = steps.items[i];
        const struct step *step = &schedule->steps.items[index];
        struct bar *bar = &gantt.bars[gantt.count++];
        *bar = (struct bar){.name = names[index],
                            .kind = step_kind_names[step->kind],
                            .start_ns = step->start_ns,
                            .duration_ns = step->duration_ns,
                            .lane = step->lane,
                            .is_critical = step->is_critical};
        if (step->peak_memory_bytes)
            bar->remark =
                arena_printf(arena, "%s of memory", quantity_bytes(arena, step->peak_memory_bytes));
        if (units[index].count == 1)
            add_parts(sections, bar, &sections->profile->units.items[units[index].items[0]]);
    }
    VEC_FREE(&steps);
    document_gantt(sections->document, gantt);
}

// The time that a branch must exceed to be among the MAX_FLAME_NODES largest.
static int64_t find_cutoff_ns(const struct branches *tree)
{
    heap largest = {0};
    int64_t cutoff_ns = 0;
    VEC_EACH (branch, tree) {
        if (branch->total_ns <= cutoff_ns)
            continue;
        heap_push(&largest, branch->total_ns, 0);
        if (largest.count > MAX_FLAME_NODES)
            cutoff_ns = heap_pop(&largest).key;
    }
    VEC_FREE(&largest);
    return cutoff_ns;
}

static struct flame make_flame(const struct sections *sections, const struct branches *tree,
                               enum row_kind kind)
{
    const struct profile *profile = sections->profile;
    const struct profile_rows *rows = &profile->rows[kind];
    struct arena scratch = {0};
    const uint32_t *order = rank_branches(profile, tree, rows, &scratch);
    uint32_t *node_of_branch = ARENA_ARRAY(&scratch, uint32_t, tree->count);
    struct flame flame = {
        .kind = kind == ROW_HEADER ? CELL_PATH : CELL_CODE,
        .nodes = ARENA_ARRAY(sections->arena, struct flame_node, MIN(tree->count, MAX_FLAME_NODES)),
    };
    int64_t cutoff_ns = find_cutoff_ns(tree);
    for (size_t i = 0; i < tree->count; i++) {
        const struct branch *branch = &tree->items[order[i]];
        node_of_branch[order[i]] = NO_INDEX;
        if (branch->total_ns <= cutoff_ns)
            continue;
        uint32_t parent = FLAME_ROOT;
        if (branch->parent != NO_INDEX) {
            parent = node_of_branch[branch->parent];
            if (parent == NO_INDEX)
                continue;
        }
        const char *name = profile_text(profile, rows->items[branch->row].name).data;
        if (kind == ROW_HEADER)
            name = sections_path(sections, name);
        node_of_branch[order[i]] = (uint32_t)flame.count;
        flame.nodes[flame.count++] =
            (struct flame_node){name, parent, branch->count, branch->total_ns};
    }
    arena_free(&scratch);
    return flame;
}

void section_flame(const struct sections *sections, enum row_kind kind)
{
    struct document *document = sections->document;
    if (kind == ROW_HEADER) {
        document_heading(document, "What includes what");
        document_remark(
            document,
            "Times are summed over all passes. A header counts where it is first included.");
        document_flame(document, make_flame(sections, &sections->profile->include_tree, kind));
    } else {
        document_heading(document, "What instantiates what");
        document_remark(document, "Times are summed by family over all passes. A family that "
                                  "instantiates itself is one box.");
        document_flame(document, make_flame(sections, &sections->profile->family_tree, kind));
    }
}
