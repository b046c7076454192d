// Divides a ninja build into three stages, so that most of its compiles can run on other machines:
// all that those compiles need, the compiles themselves, and all that needs them.
#pragma once

#include "build_time/ninja/ninja_manifest.h"
#include "common/formats/json.h"

enum build_stage {
    STAGE_UNWANTED,
    STAGE_PREPARE, // generated files, precompiled headers, and tools that the build runs
    STAGE_COMPILE,
    STAGE_LINK,
};

struct build_split {
    struct arena *arena;
    const struct ninja_manifest *manifest;
    struct map producers;     // an edge, by each of its outputs
    enum build_stage *stages; // by edge
    uint32_t *parts;          // by edge: its shard from 1, or one more for the links; or else 0
    size_t shard_count;
    string_list first_targets; // which make all of STAGE_PREPARE; in the arena
};

// The caller sets the arena and the manifest. `durations` has microseconds by the absolute path of
// an object in the `build` folder. Call build_split_free whether or not it succeeds.
bool build_split_make(struct build_split *split, const string_list *targets, const char *build,
                      const json_t *durations, size_t max_shards, struct error *error);

// Appends a manifest that runs one part's commands, and keeps ninja's log in `state`, a plain name.
// Shards cannot use the real one, whose log they would all write. `commands` is an object, by first
// output.
bool build_split_write(const struct build_split *split, uint32_t part, const json_t *commands,
                       const char *state, struct buffer *out, struct error *error);

void build_split_free(struct build_split *split);
