#include "build_time/advice/advice.h"

#include "build_time/advice/rules.h"

enum {
    MAX_OF_ONE_RULE = 2,
};

static void (*const rules[])(struct advisor *advisor) = {
    advise_on_headers,    advise_on_repeats, advise_on_recursion, advise_on_device_code,
    advise_on_long_poles, advise_on_archs,   advise_on_nvcc,
};

static int compare_advice(const void *a, const void *b, void *list)
{
    const struct advice *first = a, *second = b;
    int order = COMPARE(advice_saving_ns(list, second), advice_saving_ns(list, first));
    order = order ? order : COMPARE(second->cpu_ns, first->cpu_ns);
    order = order ? order : strcmp(first->rule, second->rule);
    return order ? order : strcmp(first->subject, second->subject);
}

struct advice_list advice_find(const struct profile *profile, struct arena *arena)
{
    struct advisor advisor = {.profile = profile, .arena = arena};
    struct scenario unchanged = advisor_scenario(&advisor);
    advisor.wall_ns = scenario_run(&unchanged);
    scenario_free(&unchanged);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i](&advisor);

    struct advice_list list = {
        .items = ARENA_ARRAY(arena, struct advice, advisor.found.count),
        .wall_ns = advisor.wall_ns,
        .has_schedule = profile_schedule(profile),
    };
    VEC_SORT_WITH(&advisor.found, compare_advice, &list);
    VEC_EACH (advice, &advisor.found) {
        size_t alike = 0;
        VEC_EACH (kept, &list)
            alike += strcmp(kept->rule, advice->rule) == 0;
        if (alike < MAX_OF_ONE_RULE)
            list.items[list.count++] = *advice;
    }
    VEC_FREE(&advisor.found);
    return list;
}
