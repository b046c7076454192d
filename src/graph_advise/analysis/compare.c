#include "graph_advise/analysis/compare.h"

#include <math.h>

#include "common/base/hash.h"
#include "graph_advise/analysis/stages.h"
#include "graph_advise/analysis/wording.h"

// Graphing adds a few copies and fills. Work is materially different beyond these shares of it.
#define MAX_UNMATCHED 0.10
#define MAX_GPU_TIME_CHANGE 0.25

static const char *const side_names[TRACE_SIDES] = {"before", "after"};

static void tally(struct graph_comparison *comparison, int side, struct map *places)
{
    const struct assessment *device = comparison->devices[side];
    struct map known = {0};
    VEC_RESERVE(&comparison->changes, 1);
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct gpu_op *op = &device->ops[i];
        size_t place = map_get(&known, op->name);
        if (place == MAP_ABSENT) {
            const char *name = wording_whole_op(device, op->name, &comparison->arena);
            place = map_get_or_put(places, hash_key(str_from(name)), comparison->changes.count);
            map_put(&known, op->name, place);
            if (place == comparison->changes.count)
                VEC_PUSH(&comparison->changes,
                         (struct op_change){.name = name, .is_kernel = op->kind == OP_KERNEL});
        }
        comparison->changes.items[place].count[side]++;
        comparison->changes.items[place].shapes[side] += op->shape;
        comparison->changes.items[place].time_ns[side] += (double)(op->end_ns - op->start_ns);
    }
    map_free(&known);
}

// The factor by which nearly all of the other side's kernels are more frequent on this one, or 1.
static int64_t count_steps_in_repeat(const struct graph_comparison *comparison, int side)
{
    sample_list ratios = {0};
    VEC_EACH (change, &comparison->changes)
        if (change->is_kernel && change->count[!side] > 0)
            VEC_PUSH(&ratios, (int64_t)(change->count[side] / change->count[!side]));
    int64_t factor = median_take(&ratios);
    VEC_FREE(&ratios);
    double all_ns = 0, multiplied_ns = 0;
    VEC_EACH (change, &comparison->changes) {
        all_ns += change->time_ns[!side];
        if (change->count[side] == (double)factor * change->count[!side])
            multiplied_ns += change->time_ns[!side];
    }
    // A graph may hold several steps, and a loop may have been taken for one step's layers.
    return factor > 1 &&
                   (comparison->devices[side]->graphs.ops || comparison->devices[side]->layers) &&
                   multiplied_ns >= (1 - MAX_UNMATCHED) * all_ns
               ? factor
               : 1;
}

// The time of the launches that the other side does not have.
static double unmatched_ns(const struct op_change *change)
{
    int side = change->count[TRACE_AFTER] > change->count[TRACE_BEFORE];
    return change->time_ns[side] * (1 - change->count[!side] / change->count[side]);
}

static int costliest_first(const void *a, const void *b)
{
    const struct op_change *first = a, *second = b;
    int order = COMPARE(unmatched_ns(second), unmatched_ns(first));
    return order ? order : strcmp(first->name, second->name);
}

#define NOTE(comparison, name, gravity, ...)                                                       \
    finding_add(&(comparison)->findings, &(comparison)->arena,                                     \
                (struct finding){.rule = (name), .severity = (gravity)}, __VA_ARGS__)

// The share of the first side's time in kernels that the other runs as often, but on other grids.
static double share_reshaped(const struct graph_comparison *comparison)
{
    double all_ns = 0, reshaped_ns = 0;
    VEC_EACH (change, &comparison->changes) {
        all_ns += change->time_ns[0];
        if (change->is_kernel && change->count[0] == change->count[1] && change->shapes[0] &&
            change->shapes[1] && change->shapes[0] != change->shapes[1])
            reshaped_ns += change->time_ns[0];
    }
    return reshaped_ns / fmax(all_ns, 1);
}

// Keeps the operations whose counts differ, and returns their share of the larger side's time.
static double keep_changes(struct graph_comparison *comparison)
{
    double all_ns[TRACE_SIDES] = {0}, own_ns[TRACE_SIDES] = {0};
    size_t kept = 0;
    VEC_EACH (change, &comparison->changes) {
        for (int side = 0; side < TRACE_SIDES; side++) {
            change->count[side] /= (double)comparison->steps_in_repeat[side];
            change->time_ns[side] /= (double)comparison->steps_in_repeat[side];
            all_ns[side] += change->time_ns[side];
        }
        own_ns[change->count[TRACE_AFTER] > change->count[TRACE_BEFORE]] += unmatched_ns(change);
        if (change->count[TRACE_BEFORE] != change->count[TRACE_AFTER])
            comparison->changes.items[kept++] = *change;
    }
    comparison->changes.count = kept;
    VEC_SORT(&comparison->changes, costliest_first);
    return fmax(own_ns[0] / fmax(all_ns[0], 1), own_ns[1] / fmax(all_ns[1], 1));
}

static void judge_work(struct graph_comparison *comparison)
{
    struct arena *arena = &comparison->arena;
    const int64_t *gpu_ns = comparison->gpu_ns;
    double reshaped = share_reshaped(comparison), unmatched = keep_changes(comparison);
    bool is_opaque = comparison->devices[TRACE_BEFORE]->graphs.hides_nodes ||
                     comparison->devices[TRACE_AFTER]->graphs.hides_nodes;
    if (is_opaque) {
        comparison->changes.count = 0;
        NOTE(comparison, RULE_GRAPH_NODES_HIDDEN, SEVERITY_NOTE,
             "The kernels cannot be compared, for a trace shows each replay as one operation. "
             "Record with `--cuda-graph-trace=node`.");
    }
    size_t findings = comparison->findings.count;
    if (!is_opaque && unmatched > MAX_UNMATCHED)
        NOTE(comparison, RULE_DIFFERENT_WORK, SEVERITY_WARNING,
             "The traces do materially different work: operations that only one step has take "
             "%.0f%% of its GPU time. The speed-up is not that of a graph alone.",
             100 * unmatched);
    else if (reshaped > MAX_UNMATCHED)
        NOTE(comparison, RULE_DIFFERENT_WORK, SEVERITY_WARNING,
             "Kernels that take %.0f%% of the GPU's time run on other grids after than before, so "
             "the traces have other sizes of input, or of padding.",
             100 * reshaped);
    else if ((double)MAX(gpu_ns[0], gpu_ns[1]) >
             (1 + MAX_GPU_TIME_CHANGE) * (double)MIN(gpu_ns[0], gpu_ns[1]))
        NOTE(comparison, RULE_DIFFERENT_WORK, SEVERITY_WARNING,
             "The GPU is busy for %s a step before and %s after, which a graph does not explain. "
             "The traces may have other sizes of input, or other waits in communication.",
             quantity_fine_duration(arena, gpu_ns[TRACE_BEFORE]),
             quantity_fine_duration(arena, gpu_ns[TRACE_AFTER]));
    comparison->is_same_work = comparison->findings.count == findings;
}

static void note_side(struct graph_comparison *comparison, const struct graph_advice *advice,
                      int side)
{
    const struct assessment *device = comparison->devices[side];
    VEC_EACH (finding, &advice->findings)
        ARENA_PUSH(&comparison->arena, &comparison->findings, *finding);
    if (!device->is_repeating)
        NOTE(comparison, RULE_SINGLE_STEP, SEVERITY_WARNING,
             "The trace from %s holds one step only, so the time between steps is missing.",
             side_names[side]);
    if (comparison->steps_in_repeat[side] > 1)
        NOTE(
            comparison, RULE_STEPS_IN_GRAPH, SEVERITY_NOTE,
            "Each repeat of the trace from %s does the work of %lld steps, and is divided by that.",
            side_names[side], (long long)comparison->steps_in_repeat[side]);
    if (advice->devices.count > 1)
        NOTE(comparison, RULE_SEVERAL_DEVICES, SEVERITY_NOTE,
             "Of the %zu devices from %s, the busiest is compared.", advice->devices.count,
             side_names[side]);
    VEC_EACH (finding, &device->findings[TOPIC_TRACE])
        if (finding->rule == RULE_STALL || finding->rule == RULE_RECURRING_STALLS)
            NOTE(comparison, finding->rule, finding->severity, "In the trace from %s: %s",
                 side_names[side], finding->message);
}

static void note_conditions(struct graph_comparison *comparison)
{
    const struct assessment *before = comparison->devices[TRACE_BEFORE],
                            *after = comparison->devices[TRACE_AFTER];
    if (*before->model && *after->model && strcmp(before->model, after->model) != 0)
        NOTE(comparison, RULE_DIFFERENT_GPUS, SEVERITY_WARNING,
             "The traces are from different GPUs: %s and %s.", before->model, after->model);
    if (!after->graphs.ops)
        NOTE(comparison, RULE_NO_GRAPHS, SEVERITY_NOTE, "The trace from after replays no graph%s.",
             before->graphs.ops ? ", but the one from before does; they may be swapped" : "");
    else if (before->verdict == VERDICT_LAUNCH_BOUND)
        NOTE(comparison, RULE_PROFILER_OVERHEAD, SEVERITY_NOTE,
             "The profiler slows an eager step more than a replay, so the speed-up without it is "
             "smaller.");
}

bool graph_compare(struct graph_comparison *comparison, const struct graph_advice *advice,
                   struct error *error)
{
    *comparison = (struct graph_comparison){0};
    for (int side = 0; side < TRACE_SIDES; side++) {
        const struct assessment *device = advice[side].devices.items;
        if (!device->is_judged || !device->period_ns)
            return error_set(
                error,
                "%s has no step to compare: %s. `kernkit graph advise` on it says what "
                "to record",
                device->process->path, device->evidence);
        comparison->devices[side] = device;
    }
    struct map places = {0};
    tally(comparison, TRACE_BEFORE, &places);
    tally(comparison, TRACE_AFTER, &places);
    map_free(&places);
    double periods[TRACE_SIDES];
    for (int side = 0; side < TRACE_SIDES; side++) {
        int64_t steps = comparison->steps_in_repeat[side] = count_steps_in_repeat(comparison, side);
        comparison->period_ns[side] = comparison->devices[side]->period_ns / steps;
        comparison->gpu_ns[side] = comparison->devices[side]->gpu_ns / steps;
        periods[side] = (double)comparison->devices[side]->period_ns / (double)steps;
    }
    comparison->speedup = periods[TRACE_BEFORE] / periods[TRACE_AFTER];
    judge_work(comparison);
    for (int side = 0; side < TRACE_SIDES; side++)
        note_side(comparison, &advice[side], side);
    note_conditions(comparison);
    return true;
}

void graph_comparison_free(struct graph_comparison *comparison)
{
    VEC_FREE(&comparison->changes);
    arena_free(&comparison->arena);
}
