// Takes each device of each process through the stages.
#include "common/report/prose.h"
#include "graph_advise/analysis/stages.h"

static void assess(struct assessment *device, struct arena *arena)
{
    static void (*const stages[])(struct assessment *device) = {
        idle_sweep,     blockers_locate,  steps_find,    steps_measure,  blockers_gather,
        changes_gather, stretches_gather, pauses_gather, estimate_saving};
    for (size_t i = 0; device->op_count && i < COUNT_OF(stages); i++)
        stages[i](device);
    graphs_audit(device);
    verdict_reach(device, arena);
    device->is_repeating &= device->is_judged;
    if (!device->is_judged)
        device->blockers.count = device->stretches.count = device->pauses.count = 0;
    findings_gather(device, arena);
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
            device.model = assessment_text(&device, model->name);
    assess(&device, &advice->arena);
    device.place = advice->devices.count;
    VEC_PUSH(&advice->devices, device);
}

static void add_process(struct graph_advice *advice, const struct gpu_process *process)
{
    const struct gpu_op *ops = process->ops.items;
    struct slice own = {0};
    do {
        while (own.end < process->ops.count && ops[own.end].device == ops[own.first].device)
            own.end++;
        add_device(advice, process, own);
        own.first = own.end;
    } while (own.end < process->ops.count);
}

static void note_files(struct graph_advice *advice)
{
    struct arena *arena = &advice->arena;
    VEC_EACH (problem, &advice->recording->skipped)
        finding_add(&advice->findings, arena,
                    (struct finding){.rule = RULE_SKIPPED_FILE, .severity = SEVERITY_WARNING},
                    "%s was left out: %s", prose_code(arena, str_from(problem->path)),
                    problem->reason);
    VEC_EACH (path, &advice->recording->strays)
        finding_add(&advice->findings, arena,
                    (struct finding){.rule = RULE_DIFFERENT_RUNS, .severity = SEVERITY_WARNING},
                    "%s was recorded over an hour apart from the files beside it, so it is judged "
                    "by itself.",
                    prose_code(arena, str_from(*path)));
}

// Copies alone do not put a device ahead of one that runs kernels.
static int busiest_first(const void *a, const void *b)
{
    const struct assessment *first = a, *second = b;
    int order =
        COMPARE(first->verdict == VERDICT_NO_GPU_WORK, second->verdict == VERDICT_NO_GPU_WORK);
    order = order ? order : COMPARE(second->busy_ns, first->busy_ns);
    return order ? order : COMPARE(first->place, second->place);
}

void graph_advise(struct graph_advice *advice, const struct recording *recording)
{
    *advice = (struct graph_advice){.recording = recording};
    VEC_EACH (process, &recording->processes)
        add_process(advice, *process);
    VEC_SORT(&advice->devices, busiest_first);
    note_files(advice);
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
