// Which submitted work the program has ordered before which. Not thread-safe.
//
// Work is put on lanes: chains in which each item follows the one before. An item has a vector
// clock, which holds for each lane the last position that it follows. The host's threads share one
// clock, since the locks between them are not seen.
#pragma once

#include "graph_run/runtime/core/stream.h"

// A zeroed clock follows nothing.
typedef VEC(uint64_t) vector_clock;

struct lane_position {
    uint32_t lane;
    uint64_t position; // from 1; 0 for an item without work
};

struct timeline_item {
    uint64_t serial; // that of its queue item
    vector_clock clock;
    struct lane_position at;
    site_id stream_site;
    bool is_on_null_stream;
};

struct timeline {
    VEC(struct timeline_item) items; // by serial; those that the host follows may be gone
    size_t kept_count;               // of items, after they were last swept
    vector_clock host, ends;         // `ends` follows all work
};

static inline bool clock_follows(const vector_clock *clock, struct lane_position at)
{
    return at.lane < clock->count && at.position <= clock->items[at.lane];
}

void clock_join(vector_clock *clock, const vector_clock *other);

// Returns null if the host follows the item. The next change of the timeline may move it.
const struct timeline_item *timeline_find(const struct timeline *timeline, uint64_t serial);

void timeline_add_dependency(struct timeline *timeline, uint64_t serial, uint64_t earlier);

// Gives an item its position, after all its dependencies were added.
void timeline_submit(struct timeline *timeline, uint64_t serial, const struct hip_stream *stream);

// Makes the host follow the item. Returns whether it then follows all work, so that the timeline
// has started again.
bool timeline_observe(struct timeline *timeline, uint64_t serial);
