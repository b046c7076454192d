// What to change in a build, and what each change would save.
// docs/build-time/advice.md describes the rules.
#pragma once

#include "build_time/model/profile.h"

// In the alphabetical order of their names, which breaks ties between equal savings.
enum advice_rule {
    ADVICE_CUT_HEADER,
    ADVICE_DEEP_RECURSION,
    ADVICE_DEVICE_CODE_IN_HOST_PASS,
    ADVICE_EXTERN_TEMPLATE,
    ADVICE_FEWER_ARCHITECTURES,
    ADVICE_NVCC_SPLIT_COMPILE,
    ADVICE_NVCC_THREADS,
    ADVICE_PRECOMPILE_HEADER,
    ADVICE_REPEATED_INSTANTIATION,
    ADVICE_SPLIT_UNIT,
    ADVICE_START_EARLIER,
    ADVICE_RULE_COUNT,
};

// Scripts match on these names, so they never change.
extern const char *const advice_rule_names[ADVICE_RULE_COUNT];

struct advice {
    enum advice_rule rule;
    const char *subject;                   // the header, template, unit or architecture, in full
    const char *title, *evidence, *change; // prose
    int64_t cpu_ns;                        // the compile time saved
    int64_t wall_ns;                       // the wall time saved
};

struct advice_list {
    struct advice *items; // the greatest saving first
    size_t count;
    // The baseline: the wall time of a simulated clean build. With no schedule it is the time of
    // the longest unit, as if each unit had a core.
    int64_t wall_ns;
    bool has_schedule;
};

// The result lives in the arena, and points into the profile.
struct advice_list advice_find(const struct profile *profile, struct arena *arena);

// Whether an item is ranked and shown by the wall time that it saves, or else by the compile time.
static inline bool advice_uses_wall_time(const struct advice_list *list,
                                         const struct advice *advice)
{
    return list->has_schedule || !advice->cpu_ns;
}

static inline int64_t advice_saving_ns(const struct advice_list *list, const struct advice *advice)
{
    return advice_uses_wall_time(list, advice) ? advice->wall_ns : advice->cpu_ns;
}
