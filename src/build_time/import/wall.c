#include "build_time/import/wall.h"

#include "build_time/import/step_index.h"
#include "build_time/model/trace_name.h"
#include "common/base/quantity.h"

static uint32_t step_of_unit(const struct profile *profile, const struct unit *unit,
                             const struct map *steps)
{
    uint32_t step = NO_INDEX;
    if (unit->object)
        step = step_index_find(steps, unit->directory,
                               *unit->object ? unit->object
                                             : profile_text(profile, unit->source).data);
    VEC_EACH (file, &unit->files) {
        str stem = trace_name_stem(str_from(profile->inputs.items[*file].absolute));
        if (step == NO_INDEX)
            step = step_index_find_stem(steps, stem);
    }
    return step;
}

// Shards that were built on different machines can have the same paths.
static void find_steps(struct profile *profile, uint32_t index)
{
    const struct schedule *schedule = &profile->schedules.items[index];
    struct map steps = step_index_make(schedule);
    VEC_EACH (unit, &profile->units) {
        uint32_t step = step_of_unit(profile, unit, &steps);
        bool is_its_own = profile->inputs.items[unit->files.items[0]].origin == schedule->origin;
        if (step != NO_INDEX && (unit->step == NO_INDEX || is_its_own)) {
            unit->schedule = index;
            unit->step = step;
        }
    }
    map_free(&steps);
}

// One command may compile several units.
static void share_among_units(struct profile *profile, uint32_t index)
{
    const struct schedule *schedule = &profile->schedules.items[index];
    int64_t *units_ns = memory_zeroed(schedule->steps.count, sizeof *units_ns);
    VEC_EACH (unit, &profile->units)
        if (unit->schedule == index)
            units_ns[unit->step] += unit->times.total_ns;
    VEC_EACH (unit, &profile->units) {
        if (unit->schedule != index)
            continue;
        unit->step_ns = units_ns[unit->step];
        if (index == 0)
            unit->wall_share_ns = quantity_scale(schedule->steps.items[unit->step].wall_share_ns,
                                                 unit->times.total_ns, unit->step_ns);
    }
    free(units_ns);
}

static void share_among_rows(struct profile *profile, const struct compiler_pass *pass)
{
    static const enum row_kind kinds[] = {ROW_FAMILY, ROW_HEADER, ROW_FUNCTION_FAMILY};
    const struct unit *unit = &profile->units.items[pass->unit];
    for (size_t i = 0; unit->wall_share_ns && i < COUNT_OF(kinds); i++)
        VEC_EACH (cost, &pass->costs[kinds[i]])
            profile->rows[kinds[i]].items[cost->row].wall_share_ns +=
                quantity_scale(kinds[i] == ROW_HEADER ? cost->total_ns : cost->self_ns,
                               unit->wall_share_ns, unit->times.total_ns);
}

static int compare_schedules(const void *a, const void *b)
{
    const struct schedule *first = a, *second = b;
    int order = COMPARE(second->wall_ns, first->wall_ns);
    order = order ? order : strcmp(first->source, second->source);
    return order ? order : COMPARE(first->origin, second->origin);
}

void wall_share_out(struct profile *profile)
{
    VEC_EACH (schedule, &profile->schedules)
        schedule_finish(schedule);
    VEC_SORT(&profile->schedules, compare_schedules);
    for (uint32_t i = 0; i < profile->schedules.count; i++)
        find_steps(profile, i);
    for (uint32_t i = 0; i < profile->schedules.count; i++)
        share_among_units(profile, i);
    VEC_EACH (pass, &profile->passes)
        if (pass->unit != NO_INDEX)
            share_among_rows(profile, pass);
}
