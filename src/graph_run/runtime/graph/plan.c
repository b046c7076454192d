#include "graph_run/runtime/graph/plan.h"

#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/core/hooks.h"

static bool has_kind(const struct plan_step *step, enum hiprt_kind kind)
{
    return step->work && step->work->kind == kind;
}

// A step resets its own wait count, so that a launch need not visit every step first.
static struct pool_task *finish_step(struct pool_task *task)
{
    struct plan_step *step = (struct plan_step *)task;
    struct plan_step *steps = task->plan->steps;
    const uint32_t *successor = step->successors, *end = successor + step->successor_count;
    struct task_list ready = {0};
    atomic_store_explicit(&task->waits, step->predecessor_count, memory_order_relaxed);
    for (; successor < end; successor++) {
        struct plan_step *next = &steps[*successor];
        if (!next->counts_waits || --next->task.waits == 0)
            task_list_append(&ready, &next->task);
    }
    return pool_push_others(ready);
}

static struct pool_task *finish_record(struct pool_task *task)
{
    struct plan_step *step = (struct plan_step *)task;
    item_release(step->record);
    return finish_step(task);
}

static struct pool_task *finish_plan(struct pool_task *task)
{
    struct launch_plan *plan = task->plan;
    struct queue_item *launch = plan->launch;
    task->waits = ((struct plan_step *)task)->predecessor_count;
    if (settings.checks)
        report_races(plan);
    plan_release(plan);
    return item_complete(launch);
}

static struct pool_task *start_plan(struct pool_task *task)
{
    struct queue_item *launch = (struct queue_item *)task;
    struct launch_plan *plan = launch->plan;
    plan->launch = launch;
    for (struct queue_item *event = launch->next, *next; event; event = next) {
        struct plan_step *step = &plan->steps[event->step];
        next = event->next;
        if (has_kind(step, HIPRT_RECORD)) {
            step->record = event;
        } else {
            task_wait_for(&step->task, event->awaited);
            item_release(event);
        }
    }
    return &plan->steps[0].task;
}

struct queue_item *plan_launch(struct launch_plan *plan)
{
    struct queue_item *launch = item_create(NULL);
    struct queue_item *last = launch;
    plan->references++;
    launch->plan = plan;
    launch->task.finish = start_plan;
    VEC_EACH (id, &plan->topology->resource_steps) {
        const struct plan_step *step = &plan->steps[*id];
        if (!has_kind(step, HIPRT_RECORD) && !has_kind(step, HIPRT_WAIT))
            continue;
        struct hip_event *event = handle_find(step->work->event, HANDLE_EVENT);
        last->next = item_create(NULL);
        last = last->next;
        last->step = *id;
        last->awaited = event->ticket;
        // To the checks, an event node stands for the whole launch.
        last->serial = launch->serial;
        if (settings.checks && has_kind(step, HIPRT_WAIT))
            stream_race_note_dependency(launch, event->ticket);
        if (has_kind(step, HIPRT_RECORD))
            event_attach(event, last);
    }
    return launch;
}

void plan_set_enabled(struct launch_plan *plan, uint32_t id, bool is_enabled)
{
    struct plan_step *step = &plan->steps[id];
    step->is_disabled = !is_enabled;
    step->task.work = is_enabled ? step->work : NULL;
}

void plan_set_work(struct launch_plan *plan, uint32_t id, struct work *work)
{
    struct plan_step *step = &plan->steps[id];
    struct work *old = step->work;
    step->work = work ? work_retain(work) : NULL;
    if (work_has_pageable_side(work))
        plan->pageable_count++;
    if (work_has_pageable_side(old))
        plan->pageable_count--;
    work_release(old);
    plan_set_enabled(plan, id, !step->is_disabled);
}

struct launch_plan *plan_create(struct graph_topology *topology, struct work *const *works,
                                uint32_t number)
{
    size_t count = topology->steps.count;
    struct launch_plan *plan = memory_zeroed(1, sizeof *plan + count * sizeof *plan->steps);
    plan->references = 1;
    plan->topology = topology;
    plan->number = number;
    for (uint32_t i = 0; i < count; i++) {
        struct plan_step *step = &plan->steps[i];
        const struct topology_step *links = &topology->steps.items[i];
        step->task = (struct pool_task){.waits = links->predecessor_count, .plan = plan, .step = i};
        step->successors = topology_successors(topology, i);
        step->successor_count = links->successor_count;
        step->predecessor_count = links->predecessor_count;
        plan_set_work(plan, i, works[i]);
        step->counts_waits = links->predecessor_count > 1 || has_kind(step, HIPRT_WAIT);
        if (i + 1 == count)
            step->task.finish = finish_plan;
        else if (has_kind(step, HIPRT_RECORD))
            step->task.finish = finish_record;
        else
            step->task.finish = finish_step;
    }
    return plan;
}

void plan_release(struct launch_plan *plan)
{
    if (--plan->references)
        return;
    for (size_t i = 0; i < plan->topology->steps.count; i++)
        work_release(plan->steps[i].work);
    VEC_FREE(&plan->access_log.ranges);
    topology_release(plan->topology);
    free(plan);
}

struct launch_plan *plan_make_writable(struct launch_plan **slot)
{
    struct launch_plan *plan = *slot;
    if (plan->references == 1)
        return plan;
    work_list works = {0};
    VEC_RESERVE(&works, plan->topology->steps.count);
    for (size_t i = 0; i < plan->topology->steps.count; i++)
        works.items[i] = plan->steps[i].work;
    plan->topology->references++;
    *slot = plan_create(plan->topology, works.items, plan->number);
    for (uint32_t i = 0; i < plan->topology->steps.count; i++)
        plan_set_enabled(*slot, i, !plan->steps[i].is_disabled);
    VEC_FREE(&works);
    plan_release(plan);
    return *slot;
}
