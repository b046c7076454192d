// Names alone cannot tell a step from its layers if it has no kernels of its own. Other signs can:
// the profiler's marks, the host's waits, and grids that come round again.
#include "graph_advise/analysis/widen.h"

enum {
    MAX_INNER_LOOP_LENGTH = 8,
};

bool op_follows_wait(const struct assessment *device, uint32_t op)
{
    for (uint32_t i = device->costs[op].first_blocking_call;
         i < device->costs[op + 1].first_blocking_call; i++)
        if (device->blocking_calls.items[i].kind <= BLOCKER_BLOCKING_COPY)
            return true;
    return false;
}

static int earliest_first(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

index_list marked_tokens(const struct assessment *device, const struct sequence *sequence)
{
    sample_list starts = {0};
    VEC_EACH (range, &device->process->ranges)
        if (range->kind == RANGE_ANNOTATION &&
            str_starts(names_text(device->names, range->name), "ProfilerStep#"))
            VEC_PUSH(&starts, range->start_ns);
    VEC_SORT(&starts, earliest_first);
    index_list tokens = {0};
    for (uint32_t token = 0, next = 0; token < sequence->symbols.count && next < starts.count;
         token++) {
        const struct host_call *call = assessment_call(device, sequence->starts.items[token]);
        if (call && call->start_ns >= starts.items[next])
            VEC_PUSH(&tokens, token);
        while (call && next < starts.count && call->start_ns >= starts.items[next])
            next++;
    }
    VEC_FREE(&starts);
    return tokens;
}

// Takes `breaks` for the steps' starts, if they are evenly spaced and further apart than the
// period.
static bool widen_to(const struct sequence *sequence, const index_list *breaks,
                     struct period *period)
{
    if (breaks->count < 3)
        return false;
    struct slice middle = {breaks->items[breaks->count / 2], breaks->items[breaks->count / 2 + 1]};
    uint32_t distance = slice_length(middle);
    size_t covered = distance;
    for (size_t i = 1; i < breaks->count; i++)
        covered += breaks->items[i] - breaks->items[i - 1] == distance ? distance : 0;
    if (distance < 2 * slice_length(period->typical) || 3 * covered < 2 * sequence->symbols.count)
        return false;
    period->typical = middle;
    period->anchors.count = 0;
    if (breaks->items[0] >= distance)
        VEC_PUSH(&period->anchors, breaks->items[0] - distance);
    VEC_EACH (token, breaks)
        VEC_PUSH(&period->anchors, *token);
    return true;
}

// A solver launches the same few kernels many times between two waits, and a model begins with an
// embedding. What only logs now and then comes before its wait, not after.
static index_list waits_that_end_steps(const struct assessment *device,
                                       const struct sequence *sequence, const struct period *period)
{
    bool *is_inner = memory_zeroed(sequence->is_kernel.count, sizeof *is_inner);
    for (uint32_t i = period->typical.first;
         slice_length(period->typical) > MAX_INNER_LOOP_LENGTH && i < period->typical.end; i++)
        is_inner[sequence->symbols.items[i]] = true;
    index_list waits = {0};
    for (uint32_t i = 0; i < sequence->symbols.count; i++) {
        uint32_t symbol = sequence->symbols.items[i];
        if (op_follows_wait(device, sequence->starts.items[i]) && !is_inner[symbol] &&
            sequence->is_kernel.items[symbol])
            VEC_PUSH(&waits, i);
    }
    free(is_inner);
    return waits;
}

bool period_widen(const struct assessment *device, const struct sequence *sequence,
                  struct period *period)
{
    index_list marks = marked_tokens(device, sequence),
               waits = waits_that_end_steps(device, sequence, period);
    bool widens = widen_to(sequence, &marks, period) || widen_to(sequence, &waits, period);
    VEC_FREE(&marks);
    VEC_FREE(&waits);
    return widens;
}

static uint64_t shapes_of(const struct assessment *device, struct slice step)
{
    uint64_t sum = 0;
    for (uint32_t i = step.first; i < step.end; i++)
        sum += period_mix(device->ops[i].shape ^ (uint32_t)period_mix(device->ops[i].name));
    return sum;
}

// The least shift that maps the steps' shapes onto themselves, by Knuth, Morris and Pratt.
static size_t period_of_shapes(const struct assessment *device)
{
    size_t count = device->steps.count, matched = 0;
    uint64_t *shapes = memory_zeroed(count, sizeof *shapes);
    uint32_t *borders = memory_zeroed(count, sizeof *borders);
    for (size_t i = 0; i < count; i++) {
        shapes[i] = shapes_of(device, device->steps.items[i].slice);
        while (matched && shapes[i] != shapes[matched])
            matched = borders[matched - 1];
        matched += i && shapes[i] == shapes[matched];
        borders[i] = (uint32_t)matched;
    }
    free(shapes);
    free(borders);
    return count - matched;
}

void steps_join_by_shapes(struct assessment *device)
{
    repeat_list *steps = &device->steps;
    int64_t waits = 0;
    VEC_EACH (step, steps) {
        if (step->likeness != LIKENESS_SAME)
            return;
        waits += op_follows_wait(device, step->slice.first);
    }
    // Repeats that each end with a wait are steps, whose inputs take turns.
    size_t length = steps->count ? period_of_shapes(device) : 0;
    if (length < 2 || 3 * length > steps->count || waits > (int64_t)(steps->count / length))
        return;
    steps->count /= length;
    for (size_t i = 0; i < steps->count; i++)
        steps->items[i].slice = (struct slice){steps->items[i * length].slice.first,
                                               steps->items[(i + 1) * length - 1].slice.end};
}
