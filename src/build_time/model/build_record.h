// What `kernkit profile` records about a build as a whole. import/record.c reads it back.
#pragma once

#include "common/base/arena.h"

#define BUILD_RECORD_KEY "kernkit_build"

struct build {
    uint32_t file; // the record's index in the profile's inputs
    bool known, interrupted;
    const char *command, *root;
    int64_t status, wall_ns, granularity_us;
    int64_t up_to_date; // the units that an incremental build did not compile
    // Of all the build's processes, and the part that is in no recorded command. 0 if unknown.
    int64_t cpu_ns, unrecorded_cpu_ns;
    int64_t jobs, cores; // 0 if unknown
};

// The record as JSON, which lives in the arena.
const char *build_record_text(const struct build *build, struct arena *arena);
