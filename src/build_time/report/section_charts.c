// The pictures of the HTML report.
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
    heap starts = {0};
    for (uint32_t i = 0; i < schedule->steps.count; i++)
        if (schedule->steps.items[i].ran)
            heap_push(&starts, schedule->steps.items[i].start_ns, i);
    while (starts.count) {
        uint32_t index = heap_pop(&starts).value;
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
    VEC_FREE(&starts);
    document_gantt(sections->document, gantt);
}

// The time that a branch must exceed to be among the largest.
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

void section_flame(const struct sections *sections, enum row_kind kind)
{
    const struct profile *profile = sections->profile;
    const struct branches *tree =
        kind == ROW_HEADER ? &profile->include_tree : &profile->family_tree;
    struct arena scratch = {0};
    const uint32_t *order = rank_branches(profile, tree, &profile->rows[kind], &scratch);
    uint32_t *places = ARENA_ARRAY(&scratch, uint32_t, tree->count);
    struct flame flame = {
        kind == ROW_HEADER ? CELL_PATH : CELL_CODE,
        ARENA_ARRAY(sections->arena, struct flame_node, MIN(tree->count, MAX_FLAME_NODES)), 0};
    int64_t cutoff_ns = find_cutoff_ns(tree);
    for (size_t i = 0; i < tree->count; i++) {
        const struct branch *branch = &tree->items[order[i]];
        bool is_root = branch->parent == NO_INDEX;
        bool is_shown =
            branch->total_ns > cutoff_ns && (is_root || places[branch->parent] != NO_INDEX);
        places[order[i]] = is_shown ? (uint32_t)flame.count : NO_INDEX;
        const char *name = profile_text(profile, profile->rows[kind].items[branch->row].name).data;
        if (is_shown)
            flame.nodes[flame.count++] = (struct flame_node){
                kind == ROW_HEADER ? sections_path(sections, name) : name,
                is_root ? FLAME_ROOT : places[branch->parent], branch->count, branch->total_ns};
    }
    arena_free(&scratch);
    document_heading(sections->document,
                     kind == ROW_HEADER ? "What includes what" : "What instantiates what");
    document_remark(
        sections->document,
        kind == ROW_HEADER
            ? "A header counts where it is first included, summed over all passes."
            : "By family, summed over all passes. One that instantiates itself is one box.");
    document_flame(sections->document, flame);
}
