// What the rules share: the weighing of a change, and the wording.
#include "build_time/advice/rules.h"
#include "common/base/quantity.h"
#include "common/report/shorten.h"

enum {
    // A change must save this share of the wall time or of the compile time, and this much.
    WORTHWHILE_PERCENT = 5,
    WORTHWHILE_NS = 200 * NS_PER_MS,
    NAME_WIDTH = 70,
};

static bool is_worthwhile(int64_t saving_ns, int64_t whole_ns)
{
    return saving_ns >= MAX(whole_ns / 100 * WORTHWHILE_PERCENT, WORTHWHILE_NS);
}

struct scenario advisor_scenario(const struct advisor *advisor)
{
    return scenario_begin(advisor->profile, true);
}

bool advisor_weigh(const struct advisor *advisor, struct scenario *scenario, struct advice *advice)
{
    advice->wall_ns = MAX(advisor->wall_ns - scenario_run(scenario), 0);
    advice->cpu_ns = scenario->saved_ns;
    scenario_free(scenario);
    bool goes_by_wall = profile_schedule(advisor->profile) || !advice->cpu_ns;
    return (goes_by_wall && is_worthwhile(advice->wall_ns, advisor->wall_ns)) ||
           is_worthwhile(advice->cpu_ns, advisor->profile->times.total_ns);
}

bool advisor_may_matter(const struct advisor *advisor, int64_t most_ns)
{
    return is_worthwhile(most_ns, MIN(advisor->wall_ns, advisor->profile->times.total_ns));
}

const char *advisor_code(const struct advisor *advisor, name_id name)
{
    const char *text = profile_text(advisor->profile, name).data;
    shorten_code(&text, 1, NAME_WIDTH, advisor->arena);
    return prose_code(advisor->arena, str_from(text));
}

const char *advisor_path(const struct advisor *advisor, str path)
{
    const char *text = arena_copy(advisor->arena, profile_short_path(advisor->profile, path));
    return advisor_label(advisor, path_label_plain(text));
}

const char *advisor_label(const struct advisor *advisor, struct path_label label)
{
    shorten_labels(&label, 1, NAME_WIDTH, advisor->arena);
    return prose_code(advisor->arena, str_from(label.text));
}

const char *advisor_cost(const struct advisor *advisor, int64_t duration_ns)
{
    return arena_printf(
        advisor->arena, "%s (%s of the compile time)",
        quantity_duration(advisor->arena, duration_ns),
        quantity_share(advisor->arena, duration_ns, advisor->profile->times.total_ns));
}

const char *advisor_family_place(const struct advisor *advisor, uint32_t family)
{
    name_id *places = profile_family_locations(advisor->profile), place = places[family];
    free(places);
    if (!place)
        return "";
    return arena_printf(advisor->arena, " at %s",
                        advisor_path(advisor, profile_text(advisor->profile, place)));
}

// On the host a kernel has only a stub, with another name. What is merely inlined is optimised, but
// has no code of its own.
bool advisor_is_kernel(const struct advisor *advisor, uint32_t family)
{
    const struct profile_rows *functions = &advisor->profile->function_families;
    uint32_t index = map_get(&functions->by_name, advisor->profile->families.items[family].name);
    const struct profile_row *code = index == MAP_ABSENT ? NULL : &functions->items[index];
    return code && code->codegen_ns && code->device_ns == code->self_ns;
}
