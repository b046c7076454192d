// Runs a schedule again in a simulation, after the caller has changed what it likes.
// docs/schedule.md states the model.
#pragma once

#include "build_time/ninja/schedule.h"

// What becomes of one step.
struct task {
    bool runs;
    bool is_listed_first;
    int64_t pieces;           // the commands that it is made of, which may run side by side
    int64_t work_ns;          // of each piece, with as many cores as it can use
    double threads;           // those cores
    int64_t start_ns, end_ns; // from replay_run
};

struct replay {
    const struct schedule *schedule;
    struct task *tasks; // one for each step
    int64_t jobs;
    int64_t cores;    // 0 for as many as are wanted
    int64_t extra_ns; // in which no step runs

    // From replay_run
    int64_t wall_ns, busy_ns, peak_memory_bytes;
};

// Sets up the run as it was measured. With `clean`, the steps of earlier runs are run too.
struct replay replay_begin(const struct schedule *schedule, bool clean);

// May be called again after more changes. Returns the wall time.
int64_t replay_run(struct replay *replay);

// Also runs all that the tasks which now run would make out of date.
void replay_spread(struct replay *replay);

void replay_free(struct replay *replay);
