// Cuts a device's operations into steps: finds the period, chooses where a step begins, and tells a
// loop of steps from the layers of a single one.
#include "graph_advise/analysis/widen.h"

enum {
    STEPS_THAT_VOTE = 9,
    MAX_LAYERS = 200,
};

static void tokenize(const struct assessment *device, struct sequence *sequence)
{
    struct map symbols = {0};
    VEC_RESERVE(&sequence->symbols, 1);
    VEC_RESERVE(&sequence->is_kernel, 1);
    for (struct slice launch = {0}; launch.end < device->op_count; launch.first = launch.end) {
        bool is_kernel = false;
        do {
            enum op_kind kind = device->ops[launch.end++].kind;
            is_kernel |= kind == OP_KERNEL || kind == OP_REPLAY;
        } while (launch.end < device->op_count && !op_begins_launch(device, launch.end));
        uint32_t symbol = map_get_or_put(&symbols, slice_content(device, launch), symbols.count);
        if (symbol == sequence->is_kernel.count)
            VEC_PUSH(&sequence->is_kernel, is_kernel);
        VEC_PUSH(&sequence->symbols, symbol);
        VEC_PUSH(&sequence->starts, launch.first);
    }
    VEC_PUSH(&sequence->starts, device->op_count);
    map_free(&symbols);
}

// The GPU is often still at work on earlier launches when the profiler starts.
static uint32_t first_launched_token(const struct assessment *device,
                                     const struct sequence *sequence)
{
    uint32_t token = 0;
    while (device->launched && device->ops[sequence->starts.items[token]].call == NO_INDEX &&
           token + 1 < sequence->symbols.count)
        token++;
    return token;
}

static int64_t pause_before(const struct assessment *device, uint32_t op)
{
    const struct host_call *call = assessment_call(device, op),
                           *last = op ? assessment_call(device, op - 1) : NULL;
    return call && last ? call->start_ns - last->start_ns : device->costs[op].idle_ns;
}

static uint32_t offset_of_longest_pause(const struct assessment *device,
                                        const struct sequence *sequence,
                                        const struct period *period)
{
    const index_list *anchors = &period->anchors;
    sample_list samples = {0};
    uint32_t best = 0;
    int64_t longest_ns = -1;
    for (uint32_t offset = 0; offset < slice_length(period->typical); offset++) {
        for (size_t i = anchors->count - MIN(anchors->count - 1, STEPS_THAT_VOTE);
             i < anchors->count; i++)
            if (anchors->items[i] >= offset)
                VEC_PUSH(&samples,
                         pause_before(device, sequence->starts.items[anchors->items[i] - offset]));
        int64_t pause_ns = median_take(&samples);
        best = pause_ns > longest_ns ? offset : best;
        longest_ns = MAX(longest_ns, pause_ns);
    }
    VEC_FREE(&samples);
    return best;
}

// How far before an anchor a step begins. People profile whole steps, so the start of the trace or
// of the repetition shows it, if the end agrees. Failing that, a step begins after the host's
// longest pause.
static uint32_t choose_offset(const struct assessment *device, const struct sequence *sequence,
                              const struct period *period)
{
    const uint32_t *symbols = sequence->symbols.items, *anchor = period->anchors.items;
    uint32_t length = slice_length(period->typical), count = (uint32_t)sequence->symbols.count;
    uint32_t origin = first_launched_token(device, sequence), last = *VEC_LAST(&period->anchors);
    while (*anchor < origin && *anchor < last)
        anchor++;
    uint32_t before = 0, after = 0;
    while (before < MIN(*anchor, length) &&
           symbols[*anchor - before - 1] == symbols[period->typical.end - before - 1])
        before++;
    while (after < MIN(count - last, length) &&
           symbols[last + after] == symbols[period->typical.first + after])
        after++;
    if (before + after == length && before < length)
        return before;
    bool is_whole = *anchor >= origin && *anchor - origin < length &&
                    llabs((int64_t)(*anchor - origin) + (count - last) - length) <= length / 32;
    return is_whole ? *anchor - origin : offset_of_longest_pause(device, sequence, period);
}

// How many kernels that the repeats do not have, counted up to two, are among some tokens.
static int count_foreign(const struct sequence *sequence, const bool *is_repeated,
                         struct slice tokens)
{
    uint32_t first = NO_INDEX;
    for (uint32_t i = tokens.first; i < tokens.end; i++) {
        uint32_t symbol = sequence->symbols.items[i];
        if (is_repeated[symbol] || !sequence->is_kernel.items[symbol] || symbol == first)
            continue;
        if (first != NO_INDEX)
            return 2;
        first = symbol;
    }
    return first != NO_INDEX;
}

// Whether the repeats have a head and a tail of other kernels, as a model's layers do.
static bool is_framed(const struct sequence *sequence, const struct period *period,
                      struct slice tokens)
{
    uint32_t length = slice_length(period->typical);
    bool *is_repeated = memory_zeroed(sequence->is_kernel.count, sizeof *is_repeated);
    for (uint32_t i = period->typical.first; i < period->typical.end; i++)
        is_repeated[sequence->symbols.items[i]] = true;
    // The first and the last repeat may have taken in some of the head and the tail.
    for (uint32_t i = tokens.first + length; i + length < tokens.end; i++)
        is_repeated[sequence->symbols.items[i]] = true;
    int head = count_foreign(sequence, is_repeated, (struct slice){0, tokens.first});
    int tail = count_foreign(sequence, is_repeated,
                             (struct slice){tokens.end, (uint32_t)sequence->symbols.count});
    free(is_repeated);
    return head && tail && head + tail >= 3;
}

// Set-up is apart from the loop that follows it, and a loop's steps often end with a wait.
static bool flows_through(const struct assessment *device, struct slice ops, int64_t repeats)
{
    int64_t limit_ns = MAX(
        slice_period_ns(device, (struct slice){ops.first + 1, ops.end}) / repeats * 5, NS_PER_MS);
    for (uint32_t i = 0; i <= ops.first; i++)
        if (device->costs[i].idle_ns > limit_ns)
            return false;
    int64_t waits = 0;
    for (uint32_t i = ops.first; i < ops.end; i++)
        waits += op_follows_wait(device, i);
    return 2 * waits < repeats;
}

// PyTorch's own mark says what a step is, where one of them holds every launch.
static bool is_one_profiler_step(const struct assessment *device, struct slice ops)
{
    while (ops.first < ops.end && !assessment_call(device, ops.first))
        ops.first++;
    if (ops.first == ops.end || !assessment_call(device, ops.end - 1))
        return false;
    VEC_EACH (range, &device->process->ranges)
        if (range->kind == RANGE_ANNOTATION &&
            range->start_ns <= assessment_call(device, ops.first)->start_ns &&
            range->end_ns >= assessment_call(device, ops.end - 1)->start_ns &&
            str_starts(names_text(device->names, range->name), "ProfilerStep#"))
            return true;
    return false;
}

static struct slice ops_of(const struct sequence *sequence, struct slice tokens)
{
    return (struct slice){sequence->starts.items[tokens.first], sequence->starts.items[tokens.end]};
}

static bool are_layers(const struct assessment *device, const struct sequence *sequence,
                       const struct period *period)
{
    struct slice tokens = {device->steps.items[0].slice.first, VEC_LAST(&device->steps)->slice.end};
    struct slice ops = ops_of(sequence, tokens);
    if (slice_length(ops) < device->op_count && is_one_profiler_step(device, ops))
        return true;
    index_list marks = marked_tokens(device, sequence);
    bool has_marks = marks.count > 1;
    VEC_FREE(&marks);
    return !has_marks && device->repeats <= MAX_LAYERS && is_framed(sequence, period, tokens) &&
           flows_through(device, ops, device->repeats);
}

// They are worth a mention only if most are the same.
static void count_layers(struct assessment *device, struct slice step)
{
    int64_t same = 0;
    EACH_MEASURED_STEP (repeat, device) {
        if (repeat->slice.first < step.first)
            continue;
        device->layers++;
        same += repeat->likeness == LIKENESS_SAME;
        if (repeat->likeness == LIKENESS_SAME)
            device->layer_ops = slice_length(repeat->slice);
    }
    device->layers = same > 1 && 2 * same > device->layers ? device->layers : 0;
}

static void make_single_step(struct assessment *device, uint32_t first_launched)
{
    struct slice all = {first_launched, device->op_count};
    all.first = 2 * slice_length(all) >= device->op_count ? all.first : 0;
    device->costs[all.first].idle_ns = 0;
    device->costs[all.first].is_left_out = true;
    device->repeats = 1;
    count_layers(device, all);
    device->steps.count = 0;
    VEC_PUSH(&device->steps, (struct repeat){all, LIKENESS_SAME});
}

static int64_t count_repeats(const struct assessment *device)
{
    int64_t repeats = 0;
    EACH_MEASURED_STEP (step, device)
        repeats++;
    return repeats;
}

// Returns the first operation whose launch was recorded.
static uint32_t find_repeats(struct assessment *device)
{
    struct sequence sequence = {0};
    struct period period;
    tokenize(device, &sequence);
    if (period_find(&sequence, &period)) {
        bool is_widened = period_widen(device, &sequence, &period);
        uint32_t offset = is_widened ? 0 : choose_offset(device, &sequence, &period);
        period_cut(&sequence, &period, offset, &device->steps);
    }
    device->repeats = count_repeats(device);
    // Two repeats of a few operations are as likely chance.
    bool repeats = device->repeats > 2 ||
                   (device->repeats == 2 &&
                    slice_length(ops_of(&sequence, period.typical)) >= MIN_USEFUL_NODES);
    device->is_repeating =
        repeats && device->steps.count && !are_layers(device, &sequence, &period);
    device->steps.count = repeats ? device->steps.count : 0;
    VEC_EACH (step, &device->steps)
        step->slice = ops_of(&sequence, step->slice);
    uint32_t first_launched = sequence.starts.items[first_launched_token(device, &sequence)];
    VEC_FREE(&period.anchors);
    VEC_FREE(&sequence.symbols);
    VEC_FREE(&sequence.starts);
    VEC_FREE(&sequence.is_kernel);
    return first_launched;
}

static bool has_graphs(const struct assessment *device, struct slice ops)
{
    while (ops.first < ops.end && !device->ops[ops.first].is_in_graph)
        ops.first++;
    return ops.first < ops.end;
}

// Autotuning, or the eager steps before a capture, can be most of a trace. What repeats after them
// is the program's real work if it replays graphs where they did not, or is a good part of the
// whole.
static void prefer_later_steps(struct assessment *device)
{
    struct slice rest = {VEC_LAST(&device->steps)->slice.end, device->op_count};
    bool begins_graphs =
        has_graphs(device, rest) && !has_graphs(device, VEC_LAST(&device->steps)->slice);
    if (!begins_graphs && slice_length(rest) < MAX(device->op_count / 5, 1))
        return;
    struct assessment later = {.process = device->process,
                               .names = device->names,
                               .launched = device->launched,
                               .blocking_calls = device->blocking_calls,
                               .ops = device->ops + rest.first,
                               .costs = device->costs + rest.first,
                               .op_count = slice_length(rest)};
    find_repeats(&later);
    if (later.is_repeating && later.repeats > 2) {
        device->steps.count = 0;
        VEC_EACH (step, &later.steps)
            VEC_PUSH(&device->steps,
                     (struct repeat){{step->slice.first + rest.first, step->slice.end + rest.first},
                                     step->likeness});
    }
    VEC_FREE(&later.steps);
}

void steps_find(struct assessment *device)
{
    uint32_t first_launched = find_repeats(device);
    if (device->is_repeating) {
        prefer_later_steps(device);
        steps_join_by_shapes(device);
        device->repeats = count_repeats(device);
    } else {
        make_single_step(device, first_launched);
    }
    device->outside_ops = device->op_count;
    VEC_EACH (step, &device->steps) {
        device->outside_ops -= slice_length(step->slice);
        device->costs[step->slice.first].begins_step = true;
    }
}
