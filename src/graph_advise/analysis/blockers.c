// The calls that a capture cannot hold: where each falls among the operations, and what they cost.
#include "common/base/hash.h"
#include "graph_advise/analysis/stages.h"

enum {
    // PyTorch's blocking copy is an asynchronous one, with a synchronisation straight after.
    MAX_WAY_TO_SYNC_NS = 200 * NS_PER_US
};

// `op` is what the call launched on this device, or null.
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
        *kind = op && op->is_to_host ? BLOCKER_BLOCKING_COPY : BLOCKER_PAGEABLE_COPY;
        return op && op->is_pageable;
    default:
        return false;
    }
}

static bool ends_copy(const struct assessment *device, const struct host_call *sync)
{
    const struct host_call *copy = sync - 1;
    return sync > device->process->calls.items && sync->role == CALL_SYNCHRONIZE &&
           copy->role == CALL_ASYNC_COPY && copy->thread == sync->thread &&
           sync->start_ns - copy->end_ns < MAX_WAY_TO_SYNC_NS &&
           str_contains(names_text(device->names, sync->name), "Stream");
}

static void add_blocking_call(struct assessment *device, uint32_t index, const uint32_t *ops)
{
    const struct host_call *call = &device->process->calls.items[index];
    struct blocking_call blocking = {.host_ns = call->end_ns - call->start_ns, .call = index};
    if (ends_copy(device, call)) {
        blocking = (struct blocking_call){MAX(call->end_ns - call[-1].start_ns, 0), index - 1,
                                          BLOCKER_BLOCKING_COPY};
        device->blocking_calls.count -=
            device->blocking_calls.count && VEC_LAST(&device->blocking_calls)->call == index - 1;
    } else if (!classify(call, ops[index] ? &device->ops[ops[index] - 1] : NULL, &blocking.kind)) {
        return;
    }
    VEC_PUSH(&device->blocking_calls, blocking);
    for (uint32_t op = ops[blocking.call]; op && device->ops[op - 1].call == blocking.call; op--)
        device->costs[op - 1].is_blocking = true;
}

// A call names no device, so it counts for each one that its thread launches to.
void blockers_locate(struct assessment *device)
{
    const struct host_call *calls = device->process->calls.items;
    size_t count = device->process->calls.count;
    uint32_t *ops = memory_zeroed(count + 1, sizeof *ops); // for each call, its last one plus 1
    struct map threads = {0};
    for (uint32_t i = 0; i < device->op_count; i++) {
        if (!assessment_call(device, i))
            continue;
        ops[device->ops[i].call] = i + 1;
        map_put(&threads, assessment_call(device, i)->thread, 0);
    }
    for (uint32_t i = 0; calls && i < count; i++)
        if (calls[i].role != CALL_OTHER && map_get(&threads, calls[i].thread) != MAP_ABSENT)
            add_blocking_call(device, i, ops);
    uint32_t next = 0;
    for (uint32_t i = 0; i < device->op_count; i++) {
        while (next < device->blocking_calls.count && assessment_call(device, i) &&
               device->blocking_calls.items[next].call < device->ops[i].call)
            next++;
        device->costs[i + 1].first_blocking_call = next;
    }
    map_free(&threads);
    free(ops);
}

// Steps are annotated "ProfilerStep#7" and the like, so an annotation is only the last resort.
static uint64_t key_of(const struct blocker *blocker)
{
    const name_id *ranges = blocker->site.ranges;
    const uint32_t parts[] = {blocker->kind, blocker->name, ranges[RANGE_FRAME],
                              ranges[RANGE_OPERATOR]};
    return hash_key((str){(const char *)parts, sizeof parts});
}

struct gathering {
    struct assessment *device;
    struct site *sites; // for each blocking call
    struct map places;
};

// Counts a blocking call that comes before the launch of `op`, and returns its blocker's place.
static size_t add_call(struct gathering *gathering, uint32_t index, uint32_t op,
                       const struct repeat *step)
{
    struct assessment *device = gathering->device;
    const struct blocking_call *blocking = &device->blocking_calls.items[index];
    struct blocker fresh = {.kind = blocking->kind,
                            .name = device->process->calls.items[blocking->call].name,
                            .site = gathering->sites[index],
                            .last_step = NO_INDEX};
    size_t place = map_get_or_put(&gathering->places, key_of(&fresh), device->blockers.count);
    if (place == device->blockers.count)
        VEC_PUSH(&device->blockers, fresh);
    struct blocker *blocker = &device->blockers.items[place];
    blocker->count++;
    blocker->steps += blocker->last_step != step->slice.first;
    blocker->last_step = step->slice.first;
    blocker->host_ns += blocking->host_ns;
    blocker->is_inside |= op > step->slice.first;
    if (op && device->ops[op - 1].call == blocking->call)
        blocker->idle_ns += gap_before(device, op - 1).own_idle_ns;
    return place;
}

// The idle time after several blockers goes to the longest. A copy also has that before it.
static void add_gap(struct gathering *gathering, uint32_t op, const struct repeat *step)
{
    struct assessment *device = gathering->device;
    struct gap gap = gap_before(device, op);
    size_t longest = 0;
    int64_t longest_ns = -1;
    for (uint32_t i = device->costs[op].first_blocking_call;
         i < device->costs[op + 1].first_blocking_call; i++) {
        size_t place = add_call(gathering, i, op, step);
        int64_t host_ns = device->blocking_calls.items[i].host_ns;
        longest = host_ns > longest_ns ? place : longest;
        longest_ns = MAX(longest_ns, host_ns);
    }
    device->blockers.items[longest].idle_ns += gap.idle_ns[IDLE_BLOCKER] - gap.own_idle_ns;
}

static int costliest_first(const void *a, const void *b)
{
    const struct blocker *first = a, *second = b;
    int order = COMPARE(second->idle_ns, first->idle_ns);
    return order ? order : COMPARE(second->host_ns, first->host_ns);
}

void blockers_gather(struct assessment *device)
{
    size_t count = device->blocking_calls.count;
    struct gathering gathering = {device, memory_zeroed(count + 1, sizeof(struct site)), {0}};
    site_queries queries = {0};
    for (size_t i = 0; i < count; i++) {
        const struct host_call *call =
            &device->process->calls.items[device->blocking_calls.items[i].call];
        VEC_PUSH(&queries, (struct site_query){call->start_ns, call->end_ns, call->thread,
                                               &gathering.sites[i]});
    }
    sites_answer(&queries, device->process);
    // What comes before the only step is set-up.
    VEC_EACH (step, &device->steps)
        for (uint32_t op = step->slice.first + !device->is_repeating; op < step->slice.end; op++)
            if (device->costs[op].first_blocking_call < device->costs[op + 1].first_blocking_call)
                add_gap(&gathering, op, step);
    // No launch follows a copy that ends the only step.
    uint32_t last = device->costs[device->op_count].first_blocking_call;
    if (!device->is_repeating && last < count &&
        device->blocking_calls.items[last].call == device->ops[device->op_count - 1].call)
        add_call(&gathering, last, device->op_count, device->steps.items);
    VEC_SORT(&device->blockers, costliest_first);
    map_free(&gathering.places);
    free(gathering.sites);
}
