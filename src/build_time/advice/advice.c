// Runs every rule and ranks what they find. A rule estimates a change by applying it to a simulated
// clean build, and comparing the result with the unchanged one.
#include "build_time/advice/advice.h"

#include "build_time/advice/rules.h"
#include "common/base/quantity.h"
#include "common/report/shorten.h"

enum {
    MAX_ITEMS_PER_RULE = 2,
    // A change must save this share of the wall time or of the compile time, and this much time.
    MIN_SAVING_PERCENT = 5,
    MIN_SAVING_NS = 200 * NS_PER_MS,
    // In a long build, a smaller share of the compile time is worth having too.
    MIN_LONG_SAVING_PERCENT = 2,
    MIN_LONG_SAVING_MS = 5000,
    MUCH_WORK_PERCENT = 10,
    NAME_WIDTH = 70,
};

// One row for each function of rules.h.
// clang-format off
static void (*const finders[])(struct advisor *advisor) = {
    advise_on_archs,
    advise_on_code_growth,
    advise_on_device_code,
    advise_on_duplicate_kernels,
    advise_on_flags,
    advise_on_headers,
    advise_on_idle_device_work,
    advise_on_includes,
    advise_on_jobs,
    advise_on_kernel_axes,
    advise_on_long_poles,
    advise_on_nvcc,
    advise_on_ptx,
    advise_on_recursion,
    advise_on_repeats,
    advise_on_unity,
    advise_on_unlaunched_kernels,
};
// clang-format on

static bool is_worthwhile(int64_t saving_ns, int64_t whole_ns)
{
    return saving_ns >= MAX(whole_ns / 100 * MIN_SAVING_PERCENT, MIN_SAVING_NS);
}

static bool saves_enough_work(const struct advisor *advisor, int64_t saving_ns)
{
    int64_t whole_ns = advisor->profile->times.total_ns;
    return is_worthwhile(saving_ns, whole_ns) ||
           (saving_ns >= whole_ns / 100 * MIN_LONG_SAVING_PERCENT &&
            saving_ns / NS_PER_MS >= MIN_LONG_SAVING_MS);
}

struct scenario advisor_scenario(const struct advisor *advisor)
{
    return scenario_begin(advisor->profile, true);
}

bool advisor_estimate(const struct advisor *advisor, struct scenario *scenario,
                      struct advice *advice)
{
    advice->wall_ns = MAX(advisor->wall_ns - scenario_run(scenario), 0);
    advice->cpu_ns = scenario->saved_ns;
    advice->units = (index_list){0};
    for (uint32_t i = 0; i < advisor->profile->units.count; i++)
        if (map_get(&scenario->changed_units, i) != MAP_ABSENT)
            ARENA_PUSH(advisor->arena, &advice->units, i);
    scenario_free(scenario);
    bool uses_wall_time = profile_schedule(advisor->profile) || !advice->cpu_ns;
    return (uses_wall_time && is_worthwhile(advice->wall_ns, advisor->wall_ns)) ||
           saves_enough_work(advisor, advice->cpu_ns);
}

bool advisor_may_matter(const struct advisor *advisor, int64_t max_saving_ns)
{
    return is_worthwhile(max_saving_ns, advisor->wall_ns) ||
           saves_enough_work(advisor, max_saving_ns);
}

void advisor_set_place(const struct advisor *advisor, struct advice *advice, const char *location)
{
    if (!location)
        return;
    str file = location_file(str_from(location));
    advice->file = arena_copy(advisor->arena, file);
    str_to_count(str_drop(str_from(location), file.length + 1), &advice->line);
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

// Such a change pays on any machine, whereas one that only spreads the work out needs idle cores.
static bool removes_much_work(const struct advisor *advisor, const struct advice *advice)
{
    return advice->cpu_ns > advisor->profile->times.total_ns / 100 * MUCH_WORK_PERCENT;
}

// The share of the wait that it saves and the share of the work count equally. A change that only
// helps clean builds counts half.
static int64_t merit(const struct advisor *advisor, const struct advice *advice)
{
    const struct profile *profile = advisor->profile;
    int64_t whole_ns = MAX(profile->times.total_ns, advisor->wall_ns);
    int64_t wait_ns = quantity_scale(whole_ns, advice->wall_ns, advisor->wall_ns);
    if (!profile_schedule(profile) && advice->cpu_ns)
        wait_ns = advice->cpu_ns;
    int64_t merit_ns = wait_ns + MAX(advice->cpu_ns, 0);
    return advice->rule->slows_rebuilds ? merit_ns / 2 : merit_ns;
}

static int compare_advice(const void *a, const void *b, void *advisor)
{
    const struct advice *first = a, *second = b;
    if (first->rule->is_trade_off != second->rule->is_trade_off)
        return COMPARE(first->rule->is_trade_off, second->rule->is_trade_off);
    int order = COMPARE(removes_much_work(advisor, second), removes_much_work(advisor, first));
    if (order)
        return order;
    order = COMPARE(merit(advisor, second), merit(advisor, first));
    if (order)
        return order;
    if (first->cpu_ns != second->cpu_ns)
        return COMPARE(second->cpu_ns, first->cpu_ns);
    if (first->rule != second->rule)
        return strcmp(first->rule->name, second->rule->name);
    return strcmp(first->subject, second->subject);
}

static size_t count_items(const struct advice_list *list, const struct advice_rule *rule)
{
    size_t count = 0;
    VEC_EACH (advice, list)
        if (advice->rule == rule)
            count++;
    return count;
}

struct advice_list advice_find(const struct profile *profile, struct arena *arena)
{
    return advice_find_for_workload(profile, NULL, arena);
}

struct advice_list advice_find_for_workload(const struct profile *profile,
                                            const struct workload *workload, struct arena *arena)
{
    struct advisor advisor = {.profile = profile, .workload = workload, .arena = arena};
    advisor.family_locations = profile_family_locations(profile);
    struct scenario unchanged = advisor_scenario(&advisor);
    advisor.wall_ns = scenario_run(&unchanged);
    scenario_free(&unchanged);
    for (size_t i = 0; i < COUNT_OF(finders); i++)
        finders[i](&advisor);

    struct advice_list list = {
        .items = ARENA_ARRAY(arena, struct advice, advisor.found.count),
        .wall_ns = advisor.wall_ns,
        .has_schedule = profile_schedule(profile) != NULL,
    };
    VEC_SORT_WITH(&advisor.found, compare_advice, &advisor);
    VEC_EACH (advice, &advisor.found)
        if (count_items(&list, advice->rule) < MAX_ITEMS_PER_RULE)
            list.items[list.count++] = *advice;
    VEC_FREE(&advisor.found);
    free(advisor.family_locations);
    return list;
}

edit_list advice_edits(const struct profile *profile, const struct advice *advice,
                       struct arena *arena)
{
    edit_list edits = {0};
    if (advice->rule->write_edits)
        advice->rule->write_edits(profile, advice, arena, &edits);
    return edits;
}
