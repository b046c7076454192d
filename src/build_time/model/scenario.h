// A build replayed after changes to its units: what `whatif` and the advice both rest on.
#pragma once

#include "build_time/model/profile.h"
#include "build_time/ninja/replay.h"

struct scenario {
    const struct profile *profile;
    // One for each schedule. With no schedule there is one in which every unit starts at once.
    VEC(struct replay) replays;
    struct schedule *stand_in;
    int64_t saved_ns; // of compile time
};

// With `clean`, the steps that the measured build left alone run too.
struct scenario scenario_begin(const struct profile *profile, bool clean);

// Takes compile time off a unit, and off its step.
void scenario_reduce(struct scenario *scenario, const struct unit *unit, int64_t saved_ns);

// Does the same work in that much less time, on more cores.
void scenario_overlap(struct scenario *scenario, const struct unit *unit, int64_t hidden_ns);

void scenario_drop_arch(struct scenario *scenario, name_id arch);

// The wall time of the slowest schedule.
int64_t scenario_run(struct scenario *scenario);

// After scenario_run.
const struct replay *scenario_slowest(const struct scenario *scenario);

// The wall time that a clean build saves without that architecture.
int64_t scenario_arch_saving_ns(const struct profile *profile, name_id arch);

void scenario_free(struct scenario *scenario);
