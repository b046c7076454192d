#include "common/base/balance.h"

#include "common/base/heap.h"

void balance_fill_unknown(int64_t *durations_ns, size_t count)
{
    double sum_ns = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        sum_ns += (double)durations_ns[i];
        known += durations_ns[i] > 0;
    }
    int64_t mean_ns = (int64_t)(sum_ns / MAX(known, 1));
    for (size_t i = 0; i < count; i++)
        if (!durations_ns[i])
            durations_ns[i] = MAX(mean_ns, 1);
}

uint32_t *balance_shards(const int64_t *durations_ns, size_t count, size_t shard_count,
                         struct arena *arena)
{
    heap items = {0}, shards = {0};
    for (uint32_t i = 0; i < count; i++)
        heap_push(&items, -durations_ns[i], i);
    for (uint32_t i = 0; i < shard_count; i++)
        heap_push(&shards, 0, i);
    uint32_t *shard_of = ARENA_ARRAY(arena, uint32_t, count);
    while (items.count) {
        uint32_t item = heap_pop(&items).value;
        struct heap_item shard = heap_pop(&shards);
        shard_of[item] = shard.value;
        heap_push(&shards, shard.key + durations_ns[item], shard.value);
    }
    VEC_FREE(&items);
    VEC_FREE(&shards);
    return shard_of;
}
