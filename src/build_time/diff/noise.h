// Tells a change in the work from a change in the machine. docs/diff.md explains the method.
#pragma once

#include <math.h>
#include <stdbool.h>

#include "common/base/vec.h"

enum side {
    BEFORE,
    AFTER,
};

// What one family, header or function family took in one compile. Pairs are by enum side.
struct item {
    uint32_t subject;
    uint64_t order; // the same in every run, and keeps the kinds together
    int64_t self_ns[2], total_ns[2], count[2];

    bool is_backend;

    bool has_changed; // from noise_judge
};

// One unit, for one architecture, in both builds.
struct trial {
    uint32_t subject; // the unit
    int64_t total_ns[2], backend_ns[2];
    int64_t template_work[2], other_work[2];
    double crowding[2]; // its command's wall time over its CPU time; 0 if unknown
    int64_t paused_ns;  // for which that command waited, in whichever build it was longer
    VEC(struct item) items;

    // From noise_measure_slowdown
    double slowdown; // of the machine, while it ran
    double scatter;  // of that figure, as a share
    bool has_own_slowdown;
    double doubt; // the larger of that and the scatter among all trials

    int64_t change_ns; // from noise_judge: what is real, in the time of the first build
};

// Returns the slowdown of the machine over all trials.
double noise_measure_slowdown(struct trial *trials, size_t count);

// After noise_measure_slowdown.
void noise_judge(struct trial *trials, size_t count);

static inline double noise_log_ratio(const int64_t *pair)
{
    return log((double)MAX(pair[AFTER], 1) / (double)MAX(pair[BEFORE], 1));
}

// A time of the second build as it would have been in the first, less the first's.
static inline int64_t noise_corrected_ns(const struct trial *trial, const int64_t *times_ns)
{
    return (int64_t)((double)times_ns[AFTER] / trial->slowdown) - times_ns[BEFORE];
}
