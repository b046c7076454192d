// What a reader must know besides the figures: what the trace lacks, what was left out of it, what
// the estimate cannot know, and what is wrong with the graphs in use.
#include "graph_advise/analysis/stages.h"
#include "graph_advise/analysis/wording.h"

struct notes {
    finding_list *findings;
    struct arena *arena;
};

// The options that record what is missing.
static const struct {
    const char *launches, *kernels, *sites, *nodes;
} options[] = {
    [PROFILER_PYTORCH] = {"`activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]`",
                          "`ProfilerActivity.CUDA` in `activities`, and no `profiler_metrics`",
                          "`with_stack=True`", "a newer PyTorch"},
    [PROFILER_NSIGHT] = {"`nsys profile --trace=cuda,nvtx`", "`nsys profile --trace=cuda,nvtx`",
                         "NVTX ranges and `--trace=cuda,nvtx`", "`--cuda-graph-trace=node`"},
    [PROFILER_ROCPROF] = {"`rocprofv3 --kernel-trace --hip-runtime-trace --memory-copy-trace`",
                          "`rocprofv3 --kernel-trace --hip-runtime-trace --memory-copy-trace`",
                          "ROCTx ranges and `--marker-trace`", "`--kernel-trace`"},
};

#define NOTE(notes, name, gravity, ...)                                                            \
    finding_add((notes)->findings, (notes)->arena,                                                 \
                (struct finding){.rule = (name), .severity = (gravity)}, __VA_ARGS__)

static const char *and_all_files(const struct assessment *device)
{
    return device->process->is_table ? ", and name all of the run's CSV files, or their folder"
                                     : "";
}

static void note_missing_kernels(struct notes *notes, const struct assessment *device)
{
    int64_t launches = 0;
    if (device->verdict != VERDICT_NO_GPU_WORK)
        return;
    VEC_EACH (call, &device->process->calls)
        launches += call->role == CALL_LAUNCH && !call->has_ops;
    const char *cause =
        launches
            ? arena_printf(notes->arena, "The host launched %s, but the GPU's side is missing.",
                           quantity_of(notes->arena, launches, "kernel"))
            : "If the program runs kernels here, the profiler did not record them.";
    NOTE(notes, RULE_NO_KERNELS, SEVERITY_WARNING, "%s Record with %s%s.", cause,
         options[device->process->profiler].kernels, and_all_files(device));
}

static void note_missing_launches(struct notes *notes, const struct assessment *device)
{
    if (!device->is_judged)
        return;
    int64_t missing = 0, early = 0;
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct host_call *call = assessment_call(device, i);
        missing += !call;
        early += call && device->ops[i].start_ns < call->start_ns - 10 * NS_PER_US;
    }
    if (!device->launched)
        NOTE(
            notes, RULE_NO_LAUNCH_RECORDS, SEVERITY_WARNING,
            "The trace has no launch records, so the cause of each gap is a guess from its length, "
            "and blockers cannot be seen. Record with %s%s.",
            options[device->process->profiler].launches, and_all_files(device));
    else if (missing * 10 > slice_length(device->step))
        NOTE(
            notes, RULE_SOME_LAUNCH_RECORDS, SEVERITY_WARNING,
            "The trace has no launch record for %s of the step's %s, so their gaps are not laid on "
            "the host. Record more steps.",
            quantity_count(notes->arena, missing),
            quantity_of(notes->arena, slice_length(device->step), "operation"));
    if (early * 10 > slice_length(device->step))
        NOTE(
            notes, RULE_CLOCK_SKEW, SEVERITY_WARNING,
            "%s of the step start before their launches, so the GPU's clock is off the host's, and "
            "the causes of the gaps are uncertain.",
            quantity_of(notes->arena, early, "operation"));
}

static void note_bad_records(struct notes *notes, const struct assessment *device)
{
    if (device->process->is_merged)
        NOTE(notes, RULE_MERGED_TRACE, SEVERITY_WARNING,
             "The trace has the calls of several processes, whose ids can clash. Name each "
             "process's own trace instead.");
    if (device->is_judged &&
        strcmp(assessment_text(device, device->ops[device->step.first].name), UNNAMED) == 0)
        NOTE(
            notes, RULE_UNNAMED_KERNELS, SEVERITY_WARNING,
            "The trace does not name its kernels, so the step may be wrong. Export it again with a "
            "newer profiler.");
    if (device->process->untimed)
        NOTE(notes, RULE_UNTIMED_RECORDS, SEVERITY_WARNING,
             "Left out for a missing or impossible time: %s.",
             quantity_of(notes->arena, (int64_t)device->process->untimed, "record"));
}

static void note_steps(struct notes *notes, const struct assessment *device)
{
    if (!device->is_judged)
        return;
    if (!device->is_repeating)
        NOTE(notes, RULE_SINGLE_STEP, SEVERITY_NOTE,
             "The trace holds one step only, and that step is judged. Record five or more to see "
             "what changes between steps, and the time between them.");
    else if (device->steps.count < 3)
        NOTE(notes, RULE_FEW_STEPS, SEVERITY_NOTE,
             "The figures rest on %s. Record five steps or more, after a warm-up.",
             quantity_of(notes->arena, (int64_t)device->steps.count, "period"));
    if (device->layers)
        NOTE(notes, RULE_LAYERS_OR_STEPS, SEVERITY_NOTE,
             "Its %s are taken for a model's layers. If they are a loop's steps, profile the loop "
             "alone.",
             quantity_of(notes->arena, device->layers, "repeat"));
    if (device->outside_ops > device->op_count / 10 &&
        device->outside_ops > slice_length(device->step) / 4)
        NOTE(notes, RULE_OUTSIDE_STEPS, SEVERITY_NOTE,
             "Of the %s, %s come before or after %s, and are left out.",
             quantity_of(notes->arena, device->op_count, "operation"),
             quantity_count(notes->arena, device->outside_ops),
             device->is_repeating ? "the steps" : "the step");
    if (device->warm_up_steps)
        NOTE(notes, RULE_WARM_UP, SEVERITY_NOTE, "The first %s are left out as warm-up.",
             quantity_of(notes->arena, device->warm_up_steps, "step"));
}

static void note_stalls(struct notes *notes, const struct assessment *device)
{
    if (!device->is_judged || !device->stalls)
        return;
    const char *cause = wording_pause(device, &device->stall, notes->arena);
    cause = cause ? arena_printf(notes->arena, " The host was in %s.", cause) : "";
    const char *longest = quantity_duration(notes->arena, device->stall.idle_ns);
    if (device->stalls == 1)
        NOTE(notes, RULE_STALL, SEVERITY_NOTE, "One stall of %s is left out of the figures.%s",
             longest, cause);
    else
        NOTE(notes, RULE_RECURRING_STALLS, SEVERITY_WARNING,
             "%s take %s of the time, and the median step does not show them. The longest is %s.%s",
             quantity_of(notes->arena, device->stalls, "stall"),
             quantity_share(notes->arena, device->stall_ns, device->measured_ns), longest, cause);
}

static void note_gpu_side(struct notes *notes, const struct assessment *device)
{
    if (device->is_judged && device->communication >= 0.2)
        NOTE(
            notes, RULE_COMMUNICATION, SEVERITY_NOTE,
            "Communication takes %.0f%% of the operations' time. Some of that is waiting for other "
            "ranks, so judge their traces too.",
            100 * device->communication);
    if (device->is_judged && device->copying >= 0.5)
        NOTE(notes, RULE_COPYING, SEVERITY_NOTE, "Copies take %.0f%% of the operations' time.",
             100 * device->copying);
    if (device->is_judged && device->idle_ns[IDLE_DEVICE] > device->period_ns / 5)
        NOTE(notes, RULE_DEVICE_WAITS, SEVERITY_WARNING,
             "For %s of the step, issued work does not start. It waits for another GPU or process, "
             "or for kernels that the trace lacks.",
             quantity_share(notes->arena, device->idle_ns[IDLE_DEVICE], device->period_ns));
}

static void note_missing_sites(struct notes *notes, const struct assessment *device)
{
    const struct gpu_process *process = device->process;
    bool has_sites =
        process->profiler == PROFILER_PYTORCH ? process->has_stacks : process->ranges.count;
    if (device->launched && !has_sites && device->verdict != VERDICT_GPU_BOUND &&
        (device->blockers.count || device->pauses.count))
        NOTE(notes, RULE_NO_CALL_SITES, SEVERITY_NOTE,
             "For call sites in your code, record with %s.", options[process->profiler].sites);
}

static void note_estimate(struct notes *notes, const struct assessment *device)
{
    if (!device->is_judged)
        return;
    NOTE(notes, RULE_ESTIMATE_LIMITS, SEVERITY_NOTE,
         "The profiler slows the host%s, so the eager step is faster without it, and the gain "
         "smaller. A trace has no kernel arguments, so it cannot show that a capture is safe, nor "
         "the memory that one takes.",
         device->process->has_stacks ? ", most of all with Python stacks on, as here" : "");
    if (device->blockers.count && VEC_LAST(&device->blockers)->kind >= BLOCKER_SHAPES)
        NOTE(notes, RULE_ASSUMES_FIXED_STEP, SEVERITY_NOTE,
             "The estimate is for the usual step, and assumes that what changes is dealt with.");
    if (device->process->is_rocm)
        NOTE(notes, RULE_UNVALIDATED_ON_ROCM, SEVERITY_NOTE,
             "The estimate is unvalidated on ROCm, where graphs have gained less than on CUDA. "
             "Check it with `kernkit graph compare`.");
    if (device->verdict == VERDICT_LAUNCH_BOUND && slice_length(device->step) < MIN_USEFUL_NODES)
        NOTE(notes, RULE_SHORT_STEP, SEVERITY_NOTE,
             "A graph's launch costs as much as this step's own, so capture many steps in one.");
}

static void note_graphs(struct notes *notes, const struct assessment *device)
{
    const struct graph_audit *audit = &device->graphs;
    struct arena *arena = notes->arena;
    if (audit->launches && audit->instantiating_steps > (int64_t)device->steps.count / 2)
        NOTE(notes, RULE_INSTANTIATION_EVERY_STEP, SEVERITY_WARNING,
             "A graph is instantiated in %s of %s, at %s each time. Instantiate once, and change "
             "parameters with `cudaGraphExecUpdate` or `hipGraphExecUpdate`.",
             quantity_count(arena, audit->instantiating_steps),
             quantity_of(arena, (int64_t)device->steps.count, "measured step"),
             quantity_duration(arena, audit->instantiate_ns));
    if (audit->tiny_launches)
        NOTE(notes, RULE_TINY_GRAPHS, SEVERITY_WARNING,
             "Of the graph launches, %s of %s run fewer than %d operations, which saves about what "
             "the launch costs. Join them to their neighbours.",
             quantity_count(arena, audit->tiny_launches), quantity_count(arena, audit->launches),
             MIN_USEFUL_NODES);
    if (audit->empty_launches)
        NOTE(notes, RULE_EMPTY_GRAPHS, SEVERITY_WARNING,
             "A graph was launched %s with no GPU work to show. It is empty if its work went to "
             "another stream than the capturing one%s.",
             quantity_of(arena, audit->empty_launches, "time"),
             audit->launches ? ""
                             : arena_printf(arena, "; if it is not, record with %s",
                                            options[device->process->profiler].nodes));
    if (audit->hides_nodes)
        NOTE(notes, RULE_GRAPH_NODES_HIDDEN, SEVERITY_NOTE,
             "Each replay counts as one operation. To see inside, record with %s.",
             options[device->process->profiler].nodes);
    if (audit->captured_launches > device->op_count && !audit->launches)
        NOTE(notes, RULE_CAPTURE_ONLY, SEVERITY_NOTE,
             "Launches under capture do not run. Profile the steps that replay the graph.");
}

void findings_gather(struct assessment *device, struct arena *arena)
{
    static const struct {
        enum topic topic;
        void (*note)(struct notes *notes, const struct assessment *device);
    } checks[] = {
        {TOPIC_TRACE, note_missing_kernels}, {TOPIC_TRACE, note_missing_launches},
        {TOPIC_TRACE, note_bad_records},     {TOPIC_TRACE, note_steps},
        {TOPIC_TRACE, note_stalls},          {TOPIC_TRACE, note_gpu_side},
        {TOPIC_TRACE, note_missing_sites},   {TOPIC_ESTIMATE, note_estimate},
        {TOPIC_GRAPHS, note_graphs},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        checks[i].note(&(struct notes){&device->findings[checks[i].topic], arena}, device);
}
