// What to change in a build, and what each change would save.
// docs/build-time/advice.md describes the rules.
#pragma once

#include "build_time/model/edit.h"
#include "build_time/model/profile.h"

struct advice;
struct workload;

struct advice_rule {
    const char *name; // scripts match on it, so it never changes
    // It changes what the build supports or how its kernels run, so it is listed after the rest.
    bool is_trade_off;
    bool slows_rebuilds; // after an edit
    // Adds alternatives to `edits`, the best first, from the sources on the disk. May be null.
    void (*write_edits)(const struct profile *profile, const struct advice *advice,
                        struct arena *arena, edit_list *edits);
};

struct advice {
    const struct advice_rule *rule;
    const char *subject;                   // the header, template, unit or architecture, in full
    const char *title, *evidence, *change; // prose
    int64_t cpu_ns;                        // the compile time saved
    int64_t wall_ns;                       // the wall time saved

    const char *file;   // where to make the change, or null
    int64_t line;       // 0 if unknown
    index_list units;   // those that get faster, as indexes in the profile; in the arena
    const void *detail; // what the rule keeps for its write_edits; in the arena
};

struct advice_list {
    struct advice *items; // the free changes and then the trade-offs, the best first
    size_t count;
    // The baseline: the wall time of a simulated clean build. With no schedule it is the time of
    // the longest unit, as if each unit had a core.
    int64_t wall_ns;
    bool has_schedule;
};

// The result lives in the arena, and points into the profile.
struct advice_list advice_find(const struct profile *profile, struct arena *arena);

// The same, with advice on the kernels that a workload never launched, unless that is null.
struct advice_list advice_find_for_workload(const struct profile *profile,
                                            const struct workload *workload, struct arena *arena);

// The edits that carry out an item, the best first. Empty if it must be done by hand.
edit_list advice_edits(const struct profile *profile, const struct advice *advice,
                       struct arena *arena);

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
