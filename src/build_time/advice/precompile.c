// Advice on precompiling a header. Units can share the result only if they have the same compiler
// and flags, so each such group pays for making its own.
#include "build_time/advice/rules.h"
#include "build_time/model/header_name.h"
#include "common/base/quantity.h"

// Both are shares of the time to parse the header.
struct precompiler {
    int64_t making_percent;
    int64_t saving_percent; // in each unit, which still loads it
};

static const struct precompiler clang = {.making_percent = 100, .saving_percent = 90};
static const struct precompiler gcc = {.making_percent = 250, .saving_percent = 85};

struct flag_group {
    const struct precompiler *precompiler;
    index_list units;
    int64_t parse_ns; // in all of them
};

typedef VEC(struct flag_group) flag_group_list;

static void write_edits(const struct profile *profile, const struct advice *advice,
                        struct arena *arena, edit_list *edits)
{
    (void)profile;
    const struct edit edit = {.title = advice->title, .flags.precompiled_header = advice->subject};
    ARENA_PUSH(arena, edits, edit);
}

static const struct advice_rule precompile_header = {.name = "precompile-header",
                                                     .write_edits = write_edits};

// Null if there is none: clang cannot precompile for host and device at once, nor nvcc at all.
static const struct precompiler *find_precompiler(const struct profile *profile,
                                                  const struct unit *unit)
{
    if (unit_has_device_code(profile, unit))
        return NULL;
    if (unit->tools == 1U << TOOL_CLANG)
        return &clang;
    if (unit->times.phase_ns[PHASE_GCC_PARSE])
        return &gcc;
    return NULL;
}

static flag_group_list find_groups(const struct profile *profile, uint32_t header,
                                   struct arena *arena)
{
    flag_group_list groups = {0};
    struct map by_command = {0};
    for (uint32_t i = 0; i < profile->units.count; i++) {
        const struct unit *unit = &profile->units.items[i];
        const struct flag_group first = {.precompiler = find_precompiler(profile, unit)};
        int64_t parse_ns = unit_cost(profile, unit, ROW_HEADER, header).total_ns;
        if (!first.precompiler || !parse_ns)
            continue;
        size_t index = map_get_or_put(&by_command, unit_command_key(profile, unit), groups.count);
        if (index >= groups.count)
            ARENA_PUSH(arena, &groups, first);
        ARENA_PUSH(arena, &groups.items[index].units, i);
        groups.items[index].parse_ns += parse_ns;
    }
    map_free(&by_command);
    return groups;
}

// The header is precompiled before any of the group can start. Returns whether that pays.
static bool precompile_for(const struct flag_group *group, uint32_t header,
                           struct scenario *scenario)
{
    const struct profile *profile = scenario->profile;
    const struct precompiler *precompiler = group->precompiler;
    int64_t units = (int64_t)group->units.count;
    if (units * precompiler->saving_percent <= precompiler->making_percent)
        return false;
    VEC_EACH (index, &group->units) {
        const struct unit *unit = &profile->units.items[*index];
        int64_t parse_ns = unit_cost(profile, unit, ROW_HEADER, header).total_ns;
        scenario_reduce(scenario, unit, quantity_scale(parse_ns, precompiler->saving_percent, 100));
    }
    int64_t making_ns = quantity_scale(group->parse_ns / units, precompiler->making_percent, 100);
    scenario->saved_ns -= making_ns;
    VEC_EACH (replay, &scenario->replays)
        replay->extra_ns = MAX(replay->extra_ns, replay->schedule->idle_work_ns + making_ns);
    return true;
}

bool advise_on_precompiling(struct advisor *advisor, uint32_t header)
{
    const struct profile *profile = advisor->profile;
    struct arena *arena = advisor->arena;
    struct scenario scenario = advisor_scenario(advisor);
    const flag_group_list groups = find_groups(profile, header, arena);
    int64_t parse_ns = 0;
    VEC_EACH (group, &groups)
        if (precompile_for(group, header, &scenario))
            parse_ns += group->parse_ns;
    str path = profile_text(profile, profile->headers.items[header].name);
    struct advice advice = {.rule = &precompile_header, .subject = path.data};
    if (!advisor_estimate(advisor, &scenario, &advice))
        return false;

    const char *name = header_name(profile, path, arena);
    advice.title = arena_printf(arena, "Precompile %s", prose_code(arena, str_from(name)));
    advice.evidence = arena_printf(arena, "%s with no device code spend %s parsing it.",
                                   quantity_of(arena, (int64_t)advice.units.count, "unit"),
                                   advisor_cost(advisor, parse_ns));
    bool is_in_project = name[0] != '<' && !str_is(path, name);
    const char *cmake = arena_printf(arena, "target_precompile_headers(TARGET PRIVATE \"%s%s\")",
                                     is_in_project ? "${CMAKE_SOURCE_DIR}/" : "", name);
    advice.change = arena_printf(
        arena,
        "In CMake, add %s. Other targets with the same flags can share it through `REUSE_FROM`.",
        prose_code(arena, str_from(cmake)));
    VEC_PUSH(&advisor->found, advice);
    return true;
}
