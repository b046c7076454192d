// Numbers as people read them, the same in every locale. Results live in the arena.
#pragma once

#include "base/arena.h"

enum {
    NS_PER_US = 1000,
    NS_PER_MS = 1000 * NS_PER_US,
    NS_PER_S = 1000 * NS_PER_MS,
};

// A week. Readers refuse a longer duration, so that sums of many cannot overflow.
#define LONGEST_DURATION_NS (INT64_C(7) * 24 * 3600 * NS_PER_S)

static inline int64_t quantity_us(int64_t duration_ns)
{
    return (duration_ns + NS_PER_US / 2) / NS_PER_US;
}

const char *quantity_duration(struct arena *arena, int64_t duration_ns);      // "12.3 s"
const char *quantity_bytes(struct arena *arena, int64_t bytes);               // "4.4 GB"
const char *quantity_count(struct arena *arena, int64_t count);               // "39,587"
const char *quantity_share(struct arena *arena, int64_t part, int64_t whole); // "59.0%"

// "1 unit", "2 units", "3 passes", "4 families".
const char *quantity_of(struct arena *arena, int64_t count, const char *noun);
