// Runs the stages of the analysis on each device of each process.
#include "common/report/prose.h"
#include "graph_advise/analysis/stages.h"

static void assess(struct assessment *device, struct arena *arena)
{
    if (device->op_count) {
        // What the trace holds.
        costs_compute(device);
        blocking_calls_find(device);

        // The step, and where its time goes.
        steps_find(device);
        steps_measure(device);

        // What a graph could capture of it, and what that would save.
        blockers_find(device);
        stretches_find(device);
        pauses_find(device);
        device->estimate = estimate_saving(device);
    }
    device->graphs = audit_graphs(device);
    device->verdict = verdict_decide(device, arena);
    if (!device->verdict.has_step) {
        device->is_repeating = false;
        device->blockers.count = 0;
        device->stretches.count = 0;
        device->pauses.count = 0;
    }
    findings_collect(device, arena);
}

static void add_device(struct graph_advice *advice, const struct gpu_process *process,
                       struct slice ops)
{
    struct assessment device = {
        .process = process, .names = advice->recording->names, .device = -1, .model = ""};
    if (slice_length(ops)) {
        device.ops = process->ops.items + ops.first;
        device.op_count = slice_length(ops);
        device.device = device.ops->device;
    }
    VEC_EACH (model, &process->models)
        if (model->device == device.device)
            device.model = assessment_name(&device, model->name);
    assess(&device, &advice->arena);
    device.input_order = advice->devices.count;
    VEC_PUSH(&advice->devices, device);
}

// A process with no operations gets one assessment too, which says what is missing.
static void add_process(struct graph_advice *advice, const struct gpu_process *process)
{
    const struct gpu_op *ops = process->ops.items;
    struct slice device_ops = {0};
    do {
        while (device_ops.end < process->ops.count &&
               ops[device_ops.end].device == ops[device_ops.first].device)
            device_ops.end++;
        add_device(advice, process, device_ops);
        device_ops.first = device_ops.end;
    } while (device_ops.end < process->ops.count);
}

static void report_file_problems(struct graph_advice *advice)
{
    struct arena *arena = &advice->arena;
    VEC_EACH (problem, &advice->recording->skipped)
        finding_add(&advice->findings, arena,
                    (struct finding){.rule = RULE_SKIPPED_FILE, .severity = SEVERITY_WARNING},
                    "%s was skipped: %s", prose_code(arena, str_from(problem->path)),
                    problem->reason);
    VEC_EACH (path, &advice->recording->separate_runs)
        finding_add(&advice->findings, arena,
                    (struct finding){.rule = RULE_DIFFERENT_RUNS, .severity = SEVERITY_WARNING},
                    "%s was recorded over an hour apart from the other files in its folder, so it "
                    "is analysed separately.",
                    prose_code(arena, str_from(*path)));
}

// Copies alone do not put a device ahead of one that runs kernels.
static int busiest_first(const void *a, const void *b)
{
    const struct assessment *first = a, *second = b;
    bool first_has_kernels = first->verdict.kind != VERDICT_NO_GPU_WORK;
    bool second_has_kernels = second->verdict.kind != VERDICT_NO_GPU_WORK;
    if (first_has_kernels != second_has_kernels)
        return COMPARE(second_has_kernels, first_has_kernels);
    if (second->busy_ns != first->busy_ns)
        return COMPARE(second->busy_ns, first->busy_ns);
    return COMPARE(first->input_order, second->input_order);
}

void graph_advise(struct graph_advice *advice, const struct recording *recording)
{
    *advice = (struct graph_advice){.recording = recording};
    VEC_EACH (process, &recording->processes)
        add_process(advice, *process);
    VEC_SORT(&advice->devices, busiest_first);
    report_file_problems(advice);
}

void graph_advice_free(struct graph_advice *advice)
{
    VEC_EACH (device, &advice->devices) {
        free(device->costs);
        VEC_FREE(&device->blocking_calls);
        VEC_FREE(&device->steps);
        VEC_FREE(&device->blockers);
        VEC_FREE(&device->stretches);
        VEC_FREE(&device->pauses);
    }
    VEC_FREE(&advice->devices);
    arena_free(&advice->arena);
}
