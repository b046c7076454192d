// Divides work among shards, so that they end at about the same time.
#pragma once

#include "common/base/arena.h"

// Replaces each 0, which stands for unknown, by the mean of the other durations.
void balance_fill_unknown(int64_t *durations_ns, size_t count);

// Gives each item's shard, from 0, in an array in the arena. The longest items are placed first,
// each on the shard that has the least so far. With fewer items than shards, the last stay empty.
uint32_t *balance_shards(const int64_t *durations_ns, size_t count, size_t shard_count,
                         struct arena *arena);
