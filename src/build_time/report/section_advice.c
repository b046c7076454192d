#include "build_time/advice/advice.h"
#include "build_time/report/sections.h"

enum {
    USUAL_ITEMS = 6
};

static const char *describe_saving(const struct sections *sections, const struct advice_list *list,
                                   const struct advice *advice)
{
    struct arena *arena = sections->arena;
    if (!advice_goes_by_wall(list, advice) || !advice->wall_ns)
        return arena_printf(arena, "saves about %s of compile time (%s)",
                            quantity_duration(arena, advice->cpu_ns),
                            sections_share(sections, advice->cpu_ns));
    return arena_printf(arena, "saves about %s of %s (%s)",
                        quantity_duration(arena, advice->wall_ns),
                        list->has_schedule ? "waiting" : "the longest unit",
                        quantity_share(arena, advice->wall_ns, list->wall_ns));
}

void section_advice(const struct sections *sections)
{
    struct advice_list list = advice_find(sections->profile, sections->arena);
    size_t shown = report_shown(list.count, report_top(sections->options->top, USUAL_ITEMS));
    document_heading(sections->document, "Advice: recommendations, best first");
    if (!list.count)
        document_remark(sections->document,
                        "None: no change that kernkit knows would save 5% of this build.");
    else if (shown > 1)
        document_remark(sections->document,
                        "Each saving is an estimate for that change alone; they do not add up.");
    for (size_t i = 0; i < shown; i++) {
        const struct advice *advice = &list.items[i];
        struct table *facts = document_gain_card(
            sections->document, arena_printf(sections->arena, "%zu. %s", i + 1, advice->title),
            describe_saving(sections, &list, advice));
        table_fact(facts, "Evidence", "%s", advice->evidence);
        table_fact(facts, "Change", "%s", advice->change);
    }
}
