#include "build_time/model/rebuild.h"

#include "build_time/model/trace_name.h"
#include "build_time/ninja/replay.h"

// One command: a step, with any units that it compiled, or a unit that has no step.
struct recompile {
    uint32_t id;
    uint32_t step; // in the first schedule, or NO_INDEX
    int64_t duration_ns;
};

struct rebuild_finder {
    const struct profile *profile;
    struct rebuilds rebuilds;
    uint32_t compile_count;
    index_list last_compiles; // for each rebuild, the id of the compile that was added last
    struct map aliases;       // ninja's name for a header, to that of the traces
};

static void add_header(struct rebuild_finder *finder, name_id header,
                       const struct recompile *compile)
{
    struct rebuilds *rebuilds = &finder->rebuilds;
    uint32_t index = map_get_or_put(&rebuilds->by_header, header, rebuilds->count);
    if (index == rebuilds->count) {
        VEC_PUSH(rebuilds, (struct rebuild){.header = header});
        VEC_PUSH(&finder->last_compiles, NO_INDEX);
    }
    if (finder->last_compiles.items[index] == compile->id)
        return;
    finder->last_compiles.items[index] = compile->id;
    rebuilds->items[index].compiles++;
    rebuilds->items[index].total_ns += compile->duration_ns;
    if (compile->step != NO_INDEX)
        VEC_PUSH(&rebuilds->items[index].steps, compile->step);
}

static void add_unit(struct rebuild_finder *finder, const struct unit *unit,
                     const struct recompile *compile)
{
    VEC_EACH (pass, &unit->passes)
        VEC_EACH (cost, &finder->profile->passes.items[*pass].costs[ROW_HEADER])
            add_header(finder, finder->profile->headers.items[cost->row].name, compile);
}

// A path in either list may be relative to the build folder.
static name_id alias_of(struct rebuild_finder *finder, const struct schedule *schedule,
                        name_id header)
{
    const struct profile *profile = finder->profile;
    name_id alias = map_get(&finder->aliases, header);
    if (alias != MAP_ABSENT)
        return alias;
    alias = header;
    if (map_get(&profile->headers.by_name, header) == MAP_ABSENT) {
        struct arena arena = {0};
        const char *path =
            recorded_path(&arena, schedule->directory, profile_text(profile, header).data);
        alias = names_intern(profile->names, str_from(path));
        arena_free(&arena);
    }
    map_put(&finder->aliases, header, alias);
    return alias;
}

static void add_schedule(struct rebuild_finder *finder, uint32_t index)
{
    const struct profile *profile = finder->profile;
    const struct schedule *schedule = &profile->schedules.items[index];
    index_list *units = profile_units_by_step(profile, index);
    for (uint32_t i = 0; i < schedule->steps.count; i++) {
        const struct step *step = &schedule->steps.items[i];
        const struct recompile compile = {finder->compile_count, index == 0 ? i : NO_INDEX,
                                          step->work_ns};
        finder->compile_count++;
        VEC_EACH (header, &step->headers)
            add_header(finder, alias_of(finder, schedule, *header), &compile);
        VEC_EACH (unit, &units[i])
            add_unit(finder, &profile->units.items[*unit], &compile);
    }
    profile_free_units_by_step(profile, index, units);
    map_free(&finder->aliases);
}

// For each step, whether running it makes a compile out of date, as a precompiled header does.
static bool *find_compile_triggers(const struct schedule *schedule)
{
    bool *triggers_compile = memory_zeroed(schedule->steps.count, sizeof *triggers_compile);
    for (size_t i = schedule->sorted.count; i-- > 0;) {
        uint32_t index = schedule->sorted.items[i];
        VEC_EACH (trigger, &schedule->steps.items[index].triggers)
            triggers_compile[*trigger] |=
                triggers_compile[index] || schedule->steps.items[index].kind == STEP_COMPILE;
    }
    return triggers_compile;
}

static struct replay replay_touch(const struct profile *profile, const struct rebuild *rebuild)
{
    struct replay replay = replay_begin(profile_schedule(profile), false);
    for (size_t i = 0; i < replay.schedule->steps.count; i++)
        replay.tasks[i].runs = false;
    VEC_EACH (step, &rebuild->steps)
        replay.tasks[*step].runs = true;
    replay_spread(&replay);
    replay.extra_ns = 0;
    return replay;
}

static void add_indirect_compiles(const struct profile *profile, struct rebuild *rebuild,
                                  const bool *triggers_compile)
{
    bool triggers_any = false;
    VEC_EACH (step, &rebuild->steps)
        triggers_any |= triggers_compile[*step];
    if (!triggers_any)
        return;
    struct replay replay = replay_touch(profile, rebuild);
    VEC_EACH (step, &rebuild->steps)
        replay.tasks[*step].runs = false;
    for (size_t i = 0; i < replay.schedule->steps.count; i++) {
        if (replay.tasks[i].runs && replay.schedule->steps.items[i].kind == STEP_COMPILE) {
            rebuild->compiles++;
            rebuild->total_ns += replay.tasks[i].work_ns;
        }
    }
    replay_free(&replay);
}

static int compare_rebuilds(const void *a, const void *b, void *names)
{
    const struct rebuild *first = a, *second = b;
    int order = COMPARE(second->total_ns, first->total_ns);
    return order ? order : names_compare(names, first->header, second->header);
}

struct rebuilds rebuilds_find(const struct profile *profile)
{
    struct rebuild_finder finder = {.profile = profile};
    for (uint32_t i = 0; i < profile->schedules.count; i++)
        add_schedule(&finder, i);
    VEC_EACH (unit, &profile->units) {
        if (unit->step != NO_INDEX)
            continue;
        add_unit(&finder, unit,
                 &(struct recompile){finder.compile_count, NO_INDEX, unit->times.total_ns});
        finder.compile_count++;
    }
    if (profile_schedule(profile)) {
        bool *triggers_compile = find_compile_triggers(profile_schedule(profile));
        VEC_EACH (rebuild, &finder.rebuilds)
            add_indirect_compiles(profile, rebuild, triggers_compile);
        free(triggers_compile);
    }
    VEC_SORT_WITH(&finder.rebuilds, compare_rebuilds, profile->names);
    for (size_t i = 0; i < finder.rebuilds.count; i++)
        map_put(&finder.rebuilds.by_header, finder.rebuilds.items[i].header, i);
    VEC_FREE(&finder.last_compiles);
    return finder.rebuilds;
}

const struct rebuild *rebuilds_get(const struct rebuilds *rebuilds, name_id header)
{
    uint32_t index = map_get(&rebuilds->by_header, header);
    return index == MAP_ABSENT ? NULL : &rebuilds->items[index];
}

int64_t rebuild_wall_ns(const struct profile *profile, const struct rebuild *rebuild)
{
    if (!rebuild->steps.count)
        return 0;
    struct replay replay = replay_touch(profile, rebuild);
    int64_t wall_ns = replay_run(&replay);
    replay_free(&replay);
    return wall_ns;
}

json_t *rebuild_json(const struct profile *profile, const struct rebuild *rebuild, bool with_wall)
{
    json_t *wall = json_null();
    if (with_wall && rebuild->steps.count)
        wall = json_us(rebuild_wall_ns(profile, rebuild));
    return json_pack("{so sI so so}", "name", json_text(profile_text(profile, rebuild->header)),
                     "compiles", (json_int_t)rebuild->compiles, "total_us",
                     json_us(rebuild->total_ns), "wall_us", wall);
}

void rebuilds_free(struct rebuilds *rebuilds)
{
    VEC_EACH (rebuild, rebuilds)
        VEC_FREE(&rebuild->steps);
    VEC_FREE(rebuilds);
    map_free(&rebuilds->by_header);
}
