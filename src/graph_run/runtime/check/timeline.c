#include "graph_run/runtime/check/timeline.h"

#include <string.h>

enum {
    MIN_SWEPT_ITEMS = 64,
};

void clock_join(vector_clock *clock, const vector_clock *other)
{
    for (size_t lane = 0; lane < other->count; lane++) {
        if (lane == clock->count)
            VEC_PUSH(clock, 0);
        clock->items[lane] = MAX(clock->items[lane], other->items[lane]);
    }
}

static bool follows_all(const vector_clock *clock, const vector_clock *other)
{
    for (uint32_t lane = 0; lane < other->count; lane++)
        if (!clock_follows(clock, (struct lane_position){lane, other->items[lane]}))
            return false;
    return true;
}

// The index of the first item whose serial is not lower.
static size_t lower_bound(const struct timeline *timeline, uint64_t serial)
{
    size_t low = 0, high = timeline->items.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (timeline->items.items[middle].serial < serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct timeline_item *timeline_find(const struct timeline *timeline, uint64_t serial)
{
    size_t index = lower_bound(timeline, serial);
    if (index == timeline->items.count || timeline->items.items[index].serial != serial)
        return NULL;
    return &timeline->items.items[index];
}

static struct timeline_item *find_or_add(struct timeline *timeline, uint64_t serial)
{
    size_t index = lower_bound(timeline, serial), count = timeline->items.count;
    if (index == count || timeline->items.items[index].serial != serial) {
        VEC_RESERVE(&timeline->items, count + 1);
        struct timeline_item *item = &timeline->items.items[index];
        memmove(item + 1, item, (count - index) * sizeof *item);
        *item = (struct timeline_item){.serial = serial};
        timeline->items.count++;
    }
    return &timeline->items.items[index];
}

void timeline_add_dependency(struct timeline *timeline, uint64_t serial, uint64_t earlier)
{
    if (!timeline_find(timeline, earlier))
        return;
    struct timeline_item *item = find_or_add(timeline, serial);
    clock_join(&item->clock, &timeline_find(timeline, earlier)->clock);
}

void timeline_submit(struct timeline *timeline, uint64_t serial, const struct hip_stream *stream)
{
    struct timeline_item *item = find_or_add(timeline, serial);
    vector_clock *ends = &timeline->ends;
    clock_join(&item->clock, &timeline->host);
    uint32_t lane = 0;
    while (lane < ends->count &&
           !clock_follows(&item->clock, (struct lane_position){lane, ends->items[lane]}))
        lane++;
    if (lane == ends->count)
        VEC_PUSH(ends, 0);
    while (item->clock.count <= lane)
        VEC_PUSH(&item->clock, 0);
    ends->items[lane]++;
    item->clock.items[lane] = ends->items[lane];
    item->at = (struct lane_position){lane, ends->items[lane]};
    item->stream_site = stream->created_at;
    item->is_on_null_stream = stream->is_null;
}

static void sweep(struct timeline *timeline)
{
    size_t kept = 0;
    VEC_EACH (item, &timeline->items) {
        if (follows_all(&timeline->host, &item->clock))
            VEC_FREE(&item->clock);
        else
            timeline->items.items[kept++] = *item;
    }
    timeline->items.count = kept;
    timeline->kept_count = kept;
}

bool timeline_observe(struct timeline *timeline, uint64_t serial)
{
    const struct timeline_item *item = timeline_find(timeline, serial);
    if (!item)
        return false;
    clock_join(&timeline->host, &item->clock);
    bool is_settled = follows_all(&timeline->host, &timeline->ends);
    if (is_settled || timeline->items.count > MIN_SWEPT_ITEMS + 2 * timeline->kept_count)
        sweep(timeline);
    if (is_settled) {
        timeline->host.count = 0;
        timeline->ends.count = 0;
    }
    return is_settled;
}
