// What to change in a build, and what each change would save. docs/advice.md has the rules.
#pragma once

#include "build_time/model/profile.h"

struct advice {
    const char *rule;
    const char *subject;                   // the header, template, unit or architecture, in full
    const char *title, *evidence, *change; // prose
    int64_t cpu_ns;                        // the compile time saved
    int64_t wall_ns;
};

struct advice_list {
    struct advice *items; // the greatest saving first
    size_t count;
    // The wall time that the savings come off: of a clean build, replayed. With no schedule it is
    // that of the longest unit, as if each had a core.
    int64_t wall_ns;
    bool has_schedule;
};

// The result lives in the arena, and points into the profile.
struct advice_list advice_find(const struct profile *profile, struct arena *arena);

// The saving that an item is ranked and shown by.
static inline bool advice_goes_by_wall(const struct advice_list *list, const struct advice *advice)
{
    return list->has_schedule || !advice->cpu_ns;
}

static inline int64_t advice_saving_ns(const struct advice_list *list, const struct advice *advice)
{
    return advice_goes_by_wall(list, advice) ? advice->wall_ns : advice->cpu_ns;
}
