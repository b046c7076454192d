// A build replayed after changes to its units. `whatif` and the advice both use it.
#pragma once

#include "build_time/model/profile.h"
#include "build_time/ninja/replay.h"

struct scenario {
    const struct profile *profile;
    VEC(struct replay) replays; // one for each schedule, or one of `synthetic`
    // If the profile has no schedule: one in which every unit starts at once. Otherwise null.
    struct schedule *synthetic;
    int64_t saved_ns; // of compile time
    struct map dropped_archs;
    struct map changed_units; // the set of the indexes of those that got faster
};

// With `clean`, the steps that the measured build skipped as up to date run too.
struct scenario scenario_begin(const struct profile *profile, bool clean);

// Takes compile time off a unit, and off its step.
void scenario_reduce(struct scenario *scenario, const struct unit *unit, int64_t saved_ns);

// Spreads a unit's work over more cores, so that its step takes `hidden_ns` less.
void scenario_overlap(struct scenario *scenario, const struct unit *unit, int64_t hidden_ns);

// Adds a compile that nothing waits for, and that the jobs share out evenly.
void scenario_add_compile(struct scenario *scenario, int64_t duration_ns);

// Moves what is left of a unit's step into that of another unit.
void scenario_join(struct scenario *scenario, const struct unit *into, const struct unit *unit);

void scenario_drop_arch(struct scenario *scenario, name_id arch);

// The wall time of the slowest schedule.
int64_t scenario_run(struct scenario *scenario);

// After scenario_run.
const struct replay *scenario_slowest(const struct scenario *scenario);

// The wall time that a clean build saves without that architecture.
int64_t scenario_arch_saving_ns(const struct profile *profile, name_id arch);

void scenario_free(struct scenario *scenario);
