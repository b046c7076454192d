// Divides CTest's tests among shards. Tests stay together if they share a fixture or a resource
// lock, or if one depends on the other, because only one CTest can keep those promises.
#pragma once

#include "common/formats/json.h"

// `all` and `chosen` are the "tests" of two listings: of the whole project, and of the tests to
// run. `durations` is as durations.h has it. The caller owns the result, which has at most
// `shard_count` elements: {"names": [...], "numbers": [...]}, where numbers count `chosen` from 1.
json_t *test_split(const json_t *all, const json_t *chosen, const json_t *durations,
                   size_t shard_count);
