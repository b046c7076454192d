// Simulates a schedule, after the caller has changed its tasks, jobs or cores.
// docs/build-time/whatif.md states the model.
#pragma once

#include "build_time/ninja/schedule.h"

// How one step is simulated.
struct task {
    bool runs;
    bool is_listed_first;     // it wins ties with other steps that are ready
    int64_t pieces;           // how many commands it is split into; they may run in parallel
    int64_t work_ns;          // of each piece, with as many cores as it can use
    double threads;           // how many cores each piece can use
    int64_t start_ns, end_ns; // from replay_run
};

struct replay {
    const struct schedule *schedule;
    struct task *tasks; // one for each step
    int64_t jobs;
    int64_t cores;    // 0 for no limit
    int64_t extra_ns; // added to the wall time, for when no step runs

    // From replay_run
    int64_t wall_ns, busy_ns, peak_memory_bytes;
};

// Sets up the run as it was measured. With `clean`, the steps of earlier runs are run too.
struct replay replay_begin(const struct schedule *schedule, bool clean);

// May be called again after more changes. Returns the wall time.
int64_t replay_run(struct replay *replay);

// Sets `runs` on every task that the tasks which already run would make out of date.
void replay_spread(struct replay *replay);

void replay_free(struct replay *replay);
