// What differs from step to step. A graph replays the same kernels on the same grids.
#include "graph_advise/analysis/stages.h"

// Marks the operations of the shown step that have another shape in this one.
static bool compare_shapes(struct assessment *device, struct slice step)
{
    bool differs = false,
         is_aligned = slice_length(step) == slice_length(device->step) &&
                      slice_content(device, step) != slice_content(device, device->step);
    // A library picks another kernel for another size, but in the same place. Steps of another
    // length or order agree only up to their first difference.
    for (uint32_t i = 0; i < MIN(slice_length(step), slice_length(device->step)); i++) {
        const struct gpu_op *own = &device->ops[step.first + i],
                            *shown = &device->ops[device->step.first + i];
        if (own->name != shown->name && !is_aligned)
            break;
        if (own->name == shown->name && own->shape && shown->shape && own->shape != shown->shape &&
            !shown->is_in_graph)
            differs = device->costs[device->step.first + i].changes_shape = true;
    }
    return differs;
}

// Keeps the blocker, named for one operation.
static void add_change(struct assessment *device, struct blocker blocker, uint32_t op)
{
    site_queries queries = {0};
    blocker.name = device->ops[op].name;
    blocker.is_inside = true;
    sites_ask(&queries, device, (struct slice){op, op + 1}, &blocker.site);
    sites_answer(&queries, device->process);
    VEC_PUSH(&device->blockers, blocker);
}

static void gather_shapes(struct assessment *device)
{
    struct blocker blocker = {.kind = BLOCKER_SHAPES};
    EACH_MEASURED_STEP (step, device)
        blocker.steps += compare_shapes(device, step->slice);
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

// Counts the operations that `more` has beyond those of `fewer`, and returns the first.
static uint32_t count_surplus(const struct assessment *device, struct slice more,
                              struct slice fewer, struct blocker *blocker)
{
    struct map left = {0};
    uint32_t first = NO_INDEX;
    for (uint32_t i = fewer.first; i < fewer.end; i++)
        map_put(&left, device->ops[i].name, map_get_or_put(&left, device->ops[i].name, 0) + 1);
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

static void gather_sequences(struct assessment *device)
{
    struct blocker blocker = {.kind = BLOCKER_SEQUENCE};
    uint64_t usual = slice_content(device, device->step);
    uint32_t example = NO_INDEX;
    VEC_EACH (step, &device->steps) {
        // The end of the trace may have cut the last step.
        if (step->slice.end == device->op_count || slice_content(device, step->slice) == usual)
            continue;
        uint32_t added = count_surplus(device, step->slice, device->step, &blocker);
        // This keeps the work in proportion to the trace.
        uint32_t dropped = step->likeness == LIKENESS_OTHER && blocker.steps
                               ? NO_INDEX
                               : count_surplus(device, device->step, step->slice, &blocker);
        example = example != NO_INDEX ? example : added != NO_INDEX ? added : dropped;
        blocker.steps++;
    }
    if (example != NO_INDEX)
        add_change(device, blocker, example);
}

void changes_gather(struct assessment *device)
{
    gather_shapes(device);
    gather_sequences(device);
}
