// Numbers as people read them, the same in every locale. Results live in the arena.
#pragma once

#include "common/base/arena.h"

enum {
    NS_PER_US = 1000,
    NS_PER_MS = 1000 * NS_PER_US,
    NS_PER_S = 1000 * NS_PER_MS,
};

// A week. Readers refuse a longer duration, so that sums of many cannot overflow.
#define MAX_DURATION_NS (INT64_C(7) * 24 * 3600 * NS_PER_S)

static inline int64_t quantity_us(int64_t duration_ns)
{
    return (duration_ns + (duration_ns < 0 ? -NS_PER_US : NS_PER_US) / 2) / NS_PER_US;
}

// `amount` times `part` over `whole`, or 0 if `whole` is. The result is clamped, so that many can
// be added without overflow.
static inline int64_t quantity_scale(int64_t amount, int64_t part, int64_t whole)
{
    const double limit = (double)(INT64_C(1) << 56);
    double scaled = whole ? (double)amount * ((double)part / (double)whole) : 0;
    return (int64_t)MAX(MIN(scaled + (scaled < 0 ? -0.5 : 0.5), limit), -limit);
}

const char *quantity_duration(struct arena *arena, int64_t duration_ns);      // "12.3 s"
const char *quantity_bytes(struct arena *arena, int64_t bytes);               // "4.4 GB"
const char *quantity_count(struct arena *arena, int64_t count);               // "39,587"
const char *quantity_share(struct arena *arena, int64_t part, int64_t whole); // "59.0%"

// As quantity_duration, with a decimal below 10 µs.
const char *quantity_fine_duration(struct arena *arena, int64_t duration_ns);

// "1 unit", "2 units", "3 passes", "4 families".
const char *quantity_of(struct arena *arena, int64_t count, const char *noun);

// Reads "64G", "1.5 GiB" or "500MB". As in `docker run`, a bare letter is a power of 1024.
bool quantity_read_bytes(str text, int64_t *bytes);
