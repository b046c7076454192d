// The warnings and notes of a report: what the trace lacks, what was left out of the figures, the
// limits of the estimate, and problems with the graphs in use.
#include "graph_advise/analysis/stages.h"
#include "graph_advise/analysis/wording.h"

struct finding_sink {
    finding_list *findings;
    struct arena *arena;
};

// For each profiler, how to record launches, kernels, call sites and the nodes of graphs.
static const struct {
    const char *launches, *kernels, *sites, *nodes;
} profiler_options[] = {
    [PROFILER_PYTORCH] = {"`activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]`",
                          "`ProfilerActivity.CUDA` in `activities`, and no `profiler_metrics`",
                          "`with_stack=True`", "a newer PyTorch"},
    [PROFILER_NSIGHT] = {"`nsys profile --trace=cuda,nvtx`", "`nsys profile --trace=cuda,nvtx`",
                         "NVTX ranges and `--trace=cuda,nvtx`", "`--cuda-graph-trace=node`"},
    [PROFILER_ROCPROF] = {"`rocprofv3 --kernel-trace --hip-runtime-trace --memory-copy-trace`",
                          "`rocprofv3 --kernel-trace --hip-runtime-trace --memory-copy-trace`",
                          "ROCTx ranges and `--marker-trace`", "`--kernel-trace`"},
    [PROFILER_ROCPROF_V1] = {"`rocprof --hip-trace`", "`rocprof --hip-trace`",
                             "ROCTx ranges and `--roctx-trace`", "rocprofv3"},
    [PROFILER_XLA] = {"`jax.profiler.trace`",
                      "`jax.profiler.trace`, and CUPTI or rocprofiler installed",
                      "`jax.profiler.StepTraceAnnotation`", "a newer JAX"},
};

#define NOTE(sink, name, level, ...)                                                               \
    finding_add((sink)->findings, (sink)->arena,                                                   \
                (struct finding){.rule = (name), .severity = (level)}, __VA_ARGS__)

static const char *csv_hint(const struct assessment *device)
{
    if (!device->process->is_csv || device->process->profiler != PROFILER_ROCPROF)
        return "";
    return ", and pass all of the run's CSV files, or their folder";
}

static void note_missing_kernels(struct finding_sink *sink, const struct assessment *device)
{
    if (device->verdict.kind != VERDICT_NO_GPU_WORK)
        return;
    int64_t launches = 0;
    VEC_EACH (call, &device->process->calls)
        if (call->role == CALL_LAUNCH && !call->has_ops)
            launches++;
    const char *cause = "If the program runs kernels here, the profiler did not record them.";
    if (launches)
        cause =
            arena_printf(sink->arena, "The host launched %s, but the trace has no kernel records.",
                         quantity_of(sink->arena, launches, "kernel"));
    NOTE(sink, RULE_NO_KERNELS, SEVERITY_WARNING, "%s Record with %s%s.", cause,
         profiler_options[device->process->profiler].kernels, csv_hint(device));
}

static void note_missing_launches(struct finding_sink *sink, const struct assessment *device)
{
    if (!device->verdict.has_step)
        return;
    int64_t missing = 0, early = 0;
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct host_call *call = assessment_call(device, i);
        if (!call)
            missing++;
        else if (device->ops[i].start_ns < call->start_ns - 10 * NS_PER_US)
            early++;
    }
    if (!device->ops_with_calls)
        NOTE(sink, RULE_NO_LAUNCH_RECORDS, SEVERITY_WARNING,
             "The trace has no launch records, so the cause of each gap is guessed from its "
             "length, and blocking calls cannot be detected. Record with %s%s.",
             profiler_options[device->process->profiler].launches, csv_hint(device));
    else if (missing * 10 > slice_length(device->step))
        NOTE(sink, RULE_SOME_LAUNCH_RECORDS, SEVERITY_WARNING,
             "The trace has no launch record for %s of the step's %s, so their gaps cannot be "
             "attributed to the host. Record more steps.",
             quantity_count(sink->arena, missing),
             quantity_of(sink->arena, slice_length(device->step), "operation"));
    if (early * 10 > slice_length(device->step))
        NOTE(sink, RULE_CLOCK_SKEW, SEVERITY_WARNING,
             "%s of the step start before their launches. The GPU and host clocks disagree, so the "
             "causes of the gaps are uncertain.",
             quantity_of(sink->arena, early, "operation"));
}

static void note_bad_records(struct finding_sink *sink, const struct assessment *device)
{
    if (device->process->is_merged)
        NOTE(sink, RULE_MERGED_TRACE, SEVERITY_WARNING,
             "The trace has the calls of several processes, whose correlation ids can clash. Pass "
             "a separate trace for each process.");
    if (device->verdict.has_step &&
        strcmp(assessment_name(device, device->ops[device->step.first].name), UNNAMED) == 0)
        NOTE(
            sink, RULE_UNNAMED_KERNELS, SEVERITY_WARNING,
            "The trace does not name its kernels, so the step may be wrong. Export it again with a "
            "newer profiler.");
    if (device->process->untimed_records)
        NOTE(sink, RULE_UNTIMED_RECORDS, SEVERITY_WARNING,
             "Skipped %s with a missing or invalid timestamp.",
             quantity_of(sink->arena, (int64_t)device->process->untimed_records, "record"));
}

static void note_steps(struct finding_sink *sink, const struct assessment *device)
{
    if (!device->verdict.has_step)
        return;
    if (!device->is_repeating)
        NOTE(sink, RULE_SINGLE_STEP, SEVERITY_NOTE,
             "The trace has only one step. Record five or more to see what changes between steps, "
             "and the time between them.");
    else if (device->steps.count < 3)
        NOTE(sink, RULE_FEW_STEPS, SEVERITY_NOTE,
             "The figures are based on only %s. Record five steps or more, after a warm-up.",
             quantity_of(sink->arena, (int64_t)device->steps.count, "measured step"));
    if (device->layers)
        NOTE(sink, RULE_LAYERS_OR_STEPS, SEVERITY_NOTE,
             "The %s inside the step are treated as a model's layers. If they are the iterations "
             "of a loop, mark each with a range, and name that with `--step`.",
             quantity_of(sink->arena, device->layers, "repeat"));
    if (device->outside_ops > device->op_count / 10 &&
        device->outside_ops > slice_length(device->step) / 4)
        NOTE(sink, RULE_OUTSIDE_STEPS, SEVERITY_NOTE,
             "Of the %s, %s come before or after %s, and are left out.",
             quantity_of(sink->arena, device->op_count, "operation"),
             quantity_count(sink->arena, device->outside_ops),
             device->is_repeating ? "the steps" : "the step");
    if (device->warm_up_steps)
        NOTE(sink, RULE_WARM_UP, SEVERITY_NOTE, "The first %s are left out as warm-up.",
             quantity_of(sink->arena, device->warm_up_steps, "step"));
}

static void note_stalls(struct finding_sink *sink, const struct assessment *device)
{
    if (!device->verdict.has_step || !device->stalls.count)
        return;
    const char *cause = wording_pause(device, &device->stalls.longest, sink->arena);
    if (cause)
        cause = arena_printf(sink->arena, " The host was in %s.", cause);
    else
        cause = "";
    const char *longest = quantity_duration(sink->arena, device->stalls.longest.idle_ns);
    if (device->stalls.count == 1)
        NOTE(sink, RULE_STALL, SEVERITY_NOTE, "One stall of %s is left out of the figures.%s",
             longest, cause);
    else
        NOTE(sink, RULE_RECURRING_STALLS, SEVERITY_WARNING,
             "%s take %s of the time, and the median step does not show them. The longest is %s.%s",
             quantity_of(sink->arena, device->stalls.count, "stall"),
             quantity_share(sink->arena, device->stalls.extra_ns, device->stalls.measured_ns),
             longest, cause);
}

static void note_gpu_time(struct finding_sink *sink, const struct assessment *device)
{
    const struct step_timing *timing = &device->timing;
    if (!device->verdict.has_step)
        return;
    if (timing->communication_share >= 0.2)
        NOTE(sink, RULE_COMMUNICATION, SEVERITY_NOTE,
             "Communication takes %.0f%% of the operations' time. Some of that is spent waiting "
             "for other ranks, so analyse their traces too.",
             100 * timing->communication_share);
    if (timing->copy_share >= 0.5)
        NOTE(sink, RULE_COPYING, SEVERITY_NOTE, "Copies take %.0f%% of the operations' time.",
             100 * timing->copy_share);
    if (timing->idle_ns[IDLE_DEVICE] > timing->period_ns / 5)
        NOTE(sink, RULE_DEVICE_WAITS, SEVERITY_WARNING,
             "For %s of the step, work is queued but does not start. It is waiting for another GPU "
             "or process, or for kernels that the trace did not record.",
             quantity_share(sink->arena, timing->idle_ns[IDLE_DEVICE], timing->period_ns));
}

static void note_missing_sites(struct finding_sink *sink, const struct assessment *device)
{
    const struct gpu_process *process = device->process;
    bool has_sites = process->ranges.count > 0;
    if (process->profiler == PROFILER_PYTORCH)
        has_sites = process->has_stacks;
    if (device->ops_with_calls && !has_sites && device->verdict.kind != VERDICT_GPU_BOUND &&
        (device->blockers.count || device->pauses.count))
        NOTE(sink, RULE_NO_CALL_SITES, SEVERITY_NOTE,
             "To see call sites in your code, record using %s.",
             profiler_options[process->profiler].sites);
}

static void note_estimate(struct finding_sink *sink, const struct assessment *device)
{
    if (!device->verdict.has_step)
        return;
    const char *stacks = "";
    if (device->process->has_stacks)
        stacks = " A trace without Python stacks gives a narrower range.";
    if (!device->ops_with_calls)
        stacks = " Without launch records it is taken to be 0, so the gain may be smaller.";
    NOTE(sink, RULE_ESTIMATE_LIMITS, SEVERITY_NOTE,
         "The profiler's cost is estimated from the events that it recorded.%s Traces have no "
         "kernel arguments, so they cannot show that a capture is safe, or how much memory it "
         "needs.",
         stacks);
    if (device->blockers.count && blocker_is_change(VEC_LAST(&device->blockers)->kind))
        NOTE(sink, RULE_ASSUMES_FIXED_STEP, SEVERITY_NOTE,
             "The estimate is for the typical step. It assumes that you remove the differences "
             "between steps.");
    if (device->process->is_rocm)
        NOTE(sink, RULE_UNVALIDATED_ON_ROCM, SEVERITY_NOTE,
             "The estimate has not been validated on ROCm, where graphs have given smaller gains "
             "than on CUDA. Check it with `kernkit graph compare`.");
    if (device->verdict.kind == VERDICT_LAUNCH_BOUND && device->estimate.steps_in_graph > 1)
        NOTE(sink, RULE_SHORT_STEP, SEVERITY_NOTE,
             "This step is so short that launching a graph costs as much as launching its "
             "operations. The estimate is for %lld steps in one graph.",
             (long long)device->estimate.steps_in_graph);
}

static void note_graphs(struct finding_sink *sink, const struct assessment *device)
{
    const struct graph_audit *audit = &device->graphs;
    struct arena *arena = sink->arena;
    if (audit->launches && audit->instantiating_steps > (int64_t)device->steps.count / 2)
        NOTE(sink, RULE_INSTANTIATION_EVERY_STEP, SEVERITY_WARNING,
             "A graph is instantiated in %s of %s, at %s each time. Instantiate once, and change "
             "parameters with `cudaGraphExecUpdate` or `hipGraphExecUpdate`.",
             quantity_count(arena, audit->instantiating_steps),
             quantity_of(arena, (int64_t)device->steps.count, "measured step"),
             quantity_duration(arena, audit->instantiate_ns));
    if (audit->tiny_launches)
        NOTE(sink, RULE_TINY_GRAPHS, SEVERITY_WARNING,
             "%s of %s graph launches run fewer than %d operations. Such a graph saves about as "
             "much as its launch costs, so merge it with its neighbours.",
             quantity_count(arena, audit->tiny_launches), quantity_count(arena, audit->launches),
             MIN_USEFUL_NODES);
    if (audit->empty_launches) {
        const char *hint = "";
        if (!audit->launches)
            hint = arena_printf(arena, " If the graph is not empty, record with %s.",
                                profiler_options[device->process->profiler].nodes);
        NOTE(sink, RULE_EMPTY_GRAPHS, SEVERITY_WARNING,
             "A graph was launched %s with no GPU work recorded. A capture is empty if its work "
             "went to a stream that was not being captured.%s",
             quantity_of(arena, audit->empty_launches, "time"), hint);
    }
    if (audit->hides_nodes)
        NOTE(sink, RULE_GRAPH_NODES_HIDDEN, SEVERITY_NOTE,
             "Each replay counts as one operation. To see its nodes, record with %s.",
             profiler_options[device->process->profiler].nodes);
    if (audit->captured_launches > device->op_count && !audit->launches)
        NOTE(
            sink, RULE_CAPTURE_ONLY, SEVERITY_NOTE,
            "Kernels do not run while they are captured. Profile the steps that replay the graph.");
}

static void note_profiler_cost(struct finding_sink *sink, const struct assessment *device)
{
    const struct graph_estimate *estimate = &device->estimate;
    if (device->verdict.kind != VERDICT_LAUNCH_BOUND ||
        estimate->unprofiled.low_ns > estimate->predicted.high_ns)
        return;
    NOTE(sink, RULE_PROFILER_OVERHEAD, SEVERITY_NOTE,
         "The profiler took much of the step, so the gain is uncertain. Time a step without it: "
         "a graph gains if that takes over %s.",
         quantity_fine_duration(sink->arena, estimate->predicted.high_ns));
}

void findings_collect(struct assessment *device, struct arena *arena)
{
    static const struct {
        enum finding_topic topic;
        void (*note)(struct finding_sink *sink, const struct assessment *device);
    } checks[] = {
        {TOPIC_TRACE, note_missing_kernels}, {TOPIC_TRACE, note_missing_launches},
        {TOPIC_TRACE, note_profiler_cost},   {TOPIC_TRACE, note_bad_records},
        {TOPIC_TRACE, note_steps},           {TOPIC_TRACE, note_stalls},
        {TOPIC_TRACE, note_gpu_time},        {TOPIC_TRACE, note_missing_sites},
        {TOPIC_ESTIMATE, note_estimate},     {TOPIC_GRAPHS, note_graphs},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        checks[i].note(&(struct finding_sink){&device->findings[checks[i].topic], arena}, device);
}
