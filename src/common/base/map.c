#include "common/base/map.h"

#include <stdlib.h>

#include "common/base/memory.h"

// Open addressing. A slot holds its key plus one, so that zeroed memory is empty.
struct map_slot {
    uint64_t tag;
    uint32_t value;
};

static struct map_slot *find(const struct map *map, uint64_t tag)
{
    uint64_t mixed = (tag ^ tag >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    size_t at = (size_t)(mixed >> 32) & (map->capacity - 1);
    while (map->slots[at].tag && map->slots[at].tag != tag)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = MAX(old.capacity * 2, 16);
    map->slots = memory_zeroed(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].tag)
            *find(map, old.slots[i].tag) = old.slots[i];
    free(old.slots);
}

static struct map_slot *find_or_add(struct map *map, uint64_t key, size_t value)
{
    if (map->count * 3 >= map->capacity * 2)
        grow(map);
    struct map_slot *slot = find(map, key + 1);
    if (!slot->tag) {
        *slot = (struct map_slot){key + 1, (uint32_t)value};
        map->count++;
    }
    return slot;
}

uint32_t map_get(const struct map *map, uint64_t key)
{
    if (!map->count)
        return MAP_ABSENT;
    const struct map_slot *slot = find(map, key + 1);
    return slot->tag ? slot->value : MAP_ABSENT;
}

uint32_t map_get_or_put(struct map *map, uint64_t key, size_t value)
{
    return find_or_add(map, key, value)->value;
}

void map_put(struct map *map, uint64_t key, size_t value)
{
    find_or_add(map, key, value)->value = (uint32_t)value;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
