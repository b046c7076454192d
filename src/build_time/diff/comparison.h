// Two builds laid side by side: what is in either, and the compiles that are in both.
#pragma once

#include "build_time/diff/diff.h"

// What the comparison needs of a subject, and users do not.
struct bearing {
    uint64_t order;
    uint32_t includer[2]; // the subject, or NO_INDEX
};

// A pass, or a step, that only one build has.
struct lone_pass {
    uint32_t unit, arch; // subjects. The second is NO_INDEX if the whole unit came or went.
    enum side side;
    int64_t total_ns;
};

struct comparison {
    struct diff *diff;
    subject_list subjects;
    VEC(struct bearing) bearings;
    uint32_t *of_rows[2][ROW_KIND_COUNT]; // the subject of each row
    struct map archs;                     // their subjects
    VEC(struct trial) trials;
    VEC(struct lone_pass) lone_passes;
};

// The texts live in the diff's arena and its profiles.
struct comparison comparison_make(struct diff *diff);

void comparison_free(struct comparison *comparison);
