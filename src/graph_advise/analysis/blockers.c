// Finds what blocks a capture, and the stretches of the step that lie between the blockers. There
// are two sorts of blocker: calls that cannot be captured, and differences between steps, since a
// graph always replays the same kernels on the same grids.
#include "common/base/hash.h"
#include "graph_advise/analysis/stages.h"

enum {
    // PyTorch's blocking copy is an asynchronous one, with a synchronisation straight after.
    MAX_COPY_TO_SYNC_NS = 200 * NS_PER_US,
    MAX_BLOCKING_CALLS = (1 << 28) - 1, // for the width of `first_blocking_call`
};

// A quick test, which rules out most calls.
static bool may_block(const struct host_call *call)
{
    return call->role != CALL_OTHER && call->role != CALL_LAUNCH;
}

// False if the call can be captured. `op` is what it launched on this device, or null.
static bool classify(const struct host_call *call, const struct gpu_op *op, enum blocker_kind *kind)
{
    switch (call->role) {
    case CALL_SYNCHRONIZE:
        *kind = BLOCKER_SYNCHRONIZATION;
        return true;
    case CALL_BLOCKING_COPY:
        *kind = BLOCKER_BLOCKING_COPY;
        return true;
    case CALL_ALLOCATE:
        *kind = BLOCKER_ALLOCATION;
        return true;
    case CALL_ASYNC_COPY:
        if (!op || !op->is_pageable)
            return false;
        *kind = op->is_to_host ? BLOCKER_BLOCKING_COPY : BLOCKER_PAGEABLE_COPY;
        return true;
    default:
        return false;
    }
}

// Whether a call is a stream synchronisation that directly follows an asynchronous copy.
static bool ends_copy(const struct assessment *device, const struct host_call *sync)
{
    if (sync == device->process->calls.items || sync->role != CALL_SYNCHRONIZE)
        return false;
    const struct host_call *copy = sync - 1;
    return copy->role == CALL_ASYNC_COPY && copy->thread == sync->thread &&
           sync->start_ns - copy->end_ns < MAX_COPY_TO_SYNC_NS &&
           str_contains(names_text(device->names, sync->name), "Stream");
}

// `op_ends` has, for each call that may block, the index after its last operation on this device,
// or 0.
static void add_if_blocking(struct assessment *device, uint32_t index, const uint32_t *op_ends)
{
    const struct host_call *call = &device->process->calls.items[index];
    struct blocking_call blocking = {.host_ns = call->end_ns - call->start_ns, .call = index};
    if (ends_copy(device, call)) {
        // The pair counts as one blocking copy, which replaces the copy's own entry.
        const struct host_call *copy = call - 1;
        blocking = (struct blocking_call){MAX(call->end_ns - copy->start_ns, 0), index - 1,
                                          BLOCKER_BLOCKING_COPY};
        if (device->blocking_calls.count && VEC_LAST(&device->blocking_calls)->call == index - 1)
            device->blocking_calls.count--;
    } else {
        const struct gpu_op *op = NULL;
        if (op_ends[index])
            op = &device->ops[op_ends[index] - 1];
        if (!classify(call, op, &blocking.kind))
            return;
    }
    VEC_PUSH(&device->blocking_calls, blocking);
    for (uint32_t end = op_ends[blocking.call]; end && device->ops[end - 1].call == blocking.call;
         end--)
        device->costs[end - 1].is_blocking = true;
}

// A call does not name a device, so it counts for every device that its thread launches to.
void blocking_calls_find(struct assessment *device)
{
    const struct host_call *calls = device->process->calls.items;
    size_t count = device->process->calls.count;
    uint32_t *op_ends = memory_zeroed(count + 1, sizeof *op_ends);
    struct map threads = {0};
    for (uint32_t i = 0; i < device->op_count; i++) {
        const struct host_call *call = assessment_call(device, i);
        const struct host_call *previous = previous_call(device, i);
        if (call && may_block(call))
            op_ends[device->ops[i].call] = i + 1;
        if (call && (!previous || previous->thread != call->thread))
            map_put(&threads, call->thread, 0);
    }
    for (uint32_t i = 0; calls && i < count; i++)
        if (may_block(&calls[i]) && map_get(&threads, calls[i].thread) != MAP_ABSENT)
            add_if_blocking(device, i, op_ends);
    uint32_t next = 0;
    for (uint32_t i = 0; i < device->op_count; i++) {
        while (next < device->blocking_calls.count && assessment_call(device, i) &&
               device->blocking_calls.items[next].call < device->ops[i].call)
            next++;
        device->costs[i + 1].first_blocking_call =
            MIN(next, MAX_BLOCKING_CALLS) & MAX_BLOCKING_CALLS;
    }
    map_free(&threads);
    free(op_ends);
}

// Calls with one key are one blocker. The annotation is not part of the key, because it can differ
// in every step ("ProfilerStep#7").
static uint64_t key_of(const struct blocker *blocker)
{
    const name_id *ranges = blocker->site.ranges;
    const uint32_t parts[] = {blocker->kind, blocker->name, ranges[RANGE_FRAME],
                              ranges[RANGE_OPERATOR]};
    return hash_key((str){(const char *)parts, sizeof parts});
}

struct call_totals {
    struct assessment *device;
    struct host_site *sites; // for each blocking call
    struct map indexes;      // from key_of to the index in `device->blockers`
};

// Counts a blocking call that comes before the launch of `op`, and returns its blocker's index.
static size_t add_call(struct call_totals *totals, uint32_t index, uint32_t op,
                       const struct sequence_repeat *step)
{
    struct assessment *device = totals->device;
    const struct blocking_call *blocking = &device->blocking_calls.items[index];
    struct blocker fresh = {.kind = blocking->kind,
                            .name = device->process->calls.items[blocking->call].name,
                            .site = totals->sites[index],
                            .last_step = NO_INDEX};
    size_t entry = map_get_or_put(&totals->indexes, key_of(&fresh), device->blockers.count);
    if (entry == device->blockers.count)
        VEC_PUSH(&device->blockers, fresh);
    struct blocker *blocker = &device->blockers.items[entry];
    blocker->count++;
    if (blocker->last_step != step->slice.first)
        blocker->steps++;
    blocker->last_step = step->slice.first;
    blocker->host_ns += blocking->host_ns;
    if (op > step->slice.first)
        blocker->is_inside = true;
    if (op && device->ops[op - 1].call == blocking->call)
        blocker->idle_ns += gap_before(device, op - 1).own_idle_ns;
    return entry;
}

// Counts the blocking calls before `op`. The longest is charged with the idle time after them;
// add_call charges a blocking copy with the idle time inside its own call.
static void add_gap(struct call_totals *totals, uint32_t op, const struct sequence_repeat *step)
{
    struct assessment *device = totals->device;
    struct gap gap = gap_before(device, op);
    size_t longest = 0;
    int64_t longest_ns = -1;
    struct slice calls = blocking_calls_before(device, op);
    for (uint32_t i = calls.first; i < calls.end; i++) {
        size_t entry = add_call(totals, i, op, step);
        int64_t host_ns = device->blocking_calls.items[i].host_ns;
        if (host_ns > longest_ns) {
            longest = entry;
            longest_ns = host_ns;
        }
    }
    device->blockers.items[longest].idle_ns += gap.idle_ns[IDLE_BLOCKER] - gap.own_idle_ns;
}

static int costliest_first(const void *a, const void *b)
{
    const struct blocker *first = a, *second = b;
    if (second->idle_ns != first->idle_ns)
        return COMPARE(second->idle_ns, first->idle_ns);
    return COMPARE(second->host_ns, first->host_ns);
}

static void add_blocking_calls(struct assessment *device)
{
    size_t count = device->blocking_calls.count;
    struct call_totals totals = {device, memory_zeroed(count + 1, sizeof(struct host_site)), {0}};
    site_queries queries = {0};
    for (size_t i = 0; i < count; i++) {
        const struct host_call *call =
            &device->process->calls.items[device->blocking_calls.items[i].call];
        VEC_PUSH(&queries,
                 (struct site_query){call->start_ns, call->end_ns, call->thread, &totals.sites[i]});
    }
    sites_resolve(&queries, device->process);
    VEC_EACH (step, &device->steps) {
        uint32_t first = step->slice.first;
        if (!device->is_repeating)
            first++; // calls before the only step are set-up
        for (uint32_t op = first; op < step->slice.end; op++)
            if (slice_length(blocking_calls_before(device, op)))
                add_gap(&totals, op, step);
    }
    // A blocking copy that ends the only step has no launch after it, so the loop misses it.
    uint32_t last = device->costs[device->op_count].first_blocking_call;
    if (!device->is_repeating && last < count &&
        device->blocking_calls.items[last].call == device->ops[device->op_count - 1].call)
        add_call(&totals, last, device->op_count, device->steps.items);
    VEC_SORT(&device->blockers, costliest_first);
    map_free(&totals.indexes);
    free(totals.sites);
}

// Marks the operations of the shown step that have another shape in `step`. Returns whether any do.
static bool mark_changed_shapes(struct assessment *device, struct slice step)
{
    // A library picks another kernel for another size, but at the same position. Steps of another
    // length or order can be compared only up to their first difference.
    bool is_aligned = slice_length(step) == slice_length(device->step) &&
                      slice_hash(device, step) != slice_hash(device, device->step);
    bool differs = false;
    for (uint32_t i = 0; i < MIN(slice_length(step), slice_length(device->step)); i++) {
        const struct gpu_op *op = &device->ops[step.first + i];
        const struct gpu_op *shown = &device->ops[device->step.first + i];
        if (op->name != shown->name && !is_aligned)
            break;
        if (op->name != shown->name || shown->is_in_graph)
            continue;
        if (op->shape && shown->shape && op->shape != shown->shape) {
            device->costs[device->step.first + i].changes_shape = true;
            differs = true;
        }
    }
    return differs;
}

// Adds the blocker, with the name and site of `op` as its example.
static void add_change(struct assessment *device, struct blocker blocker, uint32_t op)
{
    site_queries queries = {0};
    blocker.name = device->ops[op].name;
    blocker.is_inside = true;
    sites_add_query(&queries, device, (struct slice){op, op + 1}, &blocker.site);
    sites_resolve(&queries, device->process);
    VEC_PUSH(&device->blockers, blocker);
}

static void add_changing_shapes(struct assessment *device)
{
    struct blocker blocker = {.kind = BLOCKER_SHAPES};
    EACH_MEASURED_STEP (step, device) {
        bool differs = mark_changed_shapes(device, step->slice);
        if (differs)
            blocker.steps++;
    }
    uint32_t first = NO_INDEX;
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        if (!device->costs[i].changes_shape)
            continue;
        first = MIN(first, i);
        blocker.count++;
        blocker.gpu_ns += device->costs[i].busy_ns;
    }
    if (blocker.count)
        add_change(device, blocker, first);
}

// Counts the operations that `more` has beyond those of `fewer`. Returns the first, or NO_INDEX.
static uint32_t count_surplus(const struct assessment *device, struct slice more,
                              struct slice fewer, struct blocker *blocker)
{
    struct map left = {0};
    uint32_t first = NO_INDEX;
    for (uint32_t i = fewer.first; i < fewer.end; i++) {
        uint32_t count = map_get_or_put(&left, device->ops[i].name, 0);
        map_put(&left, device->ops[i].name, count + 1);
    }
    for (uint32_t i = more.first; i < more.end; i++) {
        uint32_t count = map_get_or_put(&left, device->ops[i].name, 0);
        if (count) {
            map_put(&left, device->ops[i].name, count - 1);
            continue;
        }
        first = MIN(first, i);
        blocker->count++;
        blocker->gpu_ns += device->costs[i].busy_ns;
    }
    map_free(&left);
    return first;
}

static void add_changing_sequence(struct assessment *device)
{
    struct blocker blocker = {.kind = BLOCKER_SEQUENCE};
    uint64_t usual = slice_hash(device, device->step);
    uint32_t example = NO_INDEX;
    VEC_EACH (step, &device->steps) {
        // The end of the trace may have truncated the last step.
        if (step->slice.end == device->op_count || slice_hash(device, step->slice) == usual)
            continue;
        uint32_t added = count_surplus(device, step->slice, device->step, &blocker);
        if (example == NO_INDEX)
            example = added;
        // Unrelated work between steps can be much shorter than a step. Counting what it lacks
        // every time would take more than linear time.
        if (step->similarity != SIMILARITY_NONE || !blocker.steps) {
            uint32_t missing = count_surplus(device, device->step, step->slice, &blocker);
            if (example == NO_INDEX)
                example = missing;
        }
        blocker.steps++;
    }
    if (example != NO_INDEX)
        add_change(device, blocker, example);
}

void blockers_find(struct assessment *device)
{
    add_blocking_calls(device);
    add_changing_shapes(device);
    add_changing_sequence(device);
}

static bool can_capture(const struct assessment *device, uint32_t op)
{
    return !device->ops[op].is_in_graph && !device->costs[op].is_blocking &&
           !device->costs[op].changes_shape;
}

static struct op_stretch stretch_from(const struct assessment *device, uint32_t first)
{
    struct op_stretch stretch = {.slice = {first, first}, .times = 1};
    for (uint32_t op = first; op < device->step.end && can_capture(device, op); op++) {
        if (op > first && slice_length(blocking_calls_before(device, op)))
            break;
        stretch.slice.end++;
        stretch.gpu_ns += device->costs[op].busy_ns;
        stretch.idle_ns += gap_before(device, op).idle_ns[IDLE_LAUNCH];
    }
    return stretch;
}

static int longest_first(const void *a, const void *b)
{
    const struct op_stretch *first = a, *second = b;
    if (slice_length(second->slice) != slice_length(first->slice))
        return COMPARE(slice_length(second->slice), slice_length(first->slice));
    return COMPARE(first->slice.first, second->slice.first);
}

void stretches_find(struct assessment *device)
{
    struct map indexes = {0};
    for (uint32_t op = device->step.first; op < device->step.end;) {
        struct op_stretch stretch = stretch_from(device, op);
        op = MAX(stretch.slice.end, op + 1);
        if (!slice_length(stretch.slice))
            continue;
        size_t entry =
            map_get_or_put(&indexes, slice_hash(device, stretch.slice), device->stretches.count);
        if (entry == device->stretches.count) {
            VEC_PUSH(&device->stretches, stretch);
            continue;
        }
        device->stretches.items[entry].times++;
        device->stretches.items[entry].gpu_ns += stretch.gpu_ns;
        device->stretches.items[entry].idle_ns += stretch.idle_ns;
    }
    map_free(&indexes);
    VEC_SORT(&device->stretches, longest_first);

    site_queries queries = {0};
    VEC_EACH (stretch, &device->stretches)
        sites_add_query(&queries, device, stretch->slice, &stretch->site);
    sites_resolve(&queries, device->process);
}
