// A hash map from 64-bit keys to 32-bit values, usually indexes into a vector.
// A zeroed map is empty. Any key but UINT64_MAX may be used.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAP_ABSENT UINT32_MAX
// For an index that refers to nothing.
#define NO_INDEX MAP_ABSENT

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

// The value of `key`, or MAP_ABSENT.
uint32_t map_get(const struct map *map, uint64_t key);

// The value of `key`, which becomes `value` if it had none.
uint32_t map_get_or_put(struct map *map, uint64_t key, size_t value);

void map_put(struct map *map, uint64_t key, size_t value);
void map_free(struct map *map);

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}
