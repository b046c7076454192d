// A profile of a CMake build that several machines make in one folder. Its parts are the
// preparation (0), the shards (from 1), and the links. Each has a folder among the traces.
//
// One kernkit holds the profile's folder from capture_shards_open to capture_shards_close, and has
// others run the parts. A part's result is {"status", "saw_compile", "wall_us", "cpu_us", ...}.
#pragma once

#include "build_time/record/capture.h"
#include "common/formats/json.h"

struct sharded_capture {
    const struct capture_options *options; // only the folders, targets and granularity count
    struct arena *arena;
    struct store store;
    struct capture capture;
    int64_t wall_ns, shard_wall_ns, cpu_ns, recorded_ns;
};

// With `resumes`, the traces of the parts that have finished stay.
bool capture_shards_open(struct sharded_capture *sharded, bool resumes, struct error *error);

// Counts a part's result, which may be null, in `capture`.
void capture_shards_add(struct sharded_capture *sharded, const json_t *result, bool is_shard);

// Follows a successful open. The caller first sets the capture's status, if a part was lost.
void capture_shards_close(struct sharded_capture *sharded);

// Configures, divides the build, and runs part 0. The result has "shards" too, and null stands for
// a failure to run. The caller owns it.
json_t *capture_shards_prepare(const struct capture_options *options, size_t max_shards,
                               struct arena *arena, struct error *error);

// Runs any later part, likewise.
json_t *capture_shards_run(const struct capture_options *options, size_t number, size_t shard_count,
                           struct arena *arena, struct error *error);
