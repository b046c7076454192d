#include "graph_run/runtime/graph/plan.h"

#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/core/hooks.h"

static bool has_kind(const struct step *step, enum hiprt_kind kind)
{
    return step->work && step->work->kind == kind;
}

// A step sets its own count of waits back, so that a launch need not visit every step first.
static struct task *finish_step(struct task *task)
{
    struct step *step = (struct step *)task, *steps = task->plan->steps;
    const uint32_t *successor = step->successors, *end = successor + step->successor_count;
    struct ready ready = {0};
    atomic_store_explicit(&task->waits, step->predecessor_count, memory_order_relaxed);
    for (; successor < end; successor++) {
        struct step *next = &steps[*successor];
        if (!next->counts_waits || !--next->task.waits)
            ready_add(&ready, &next->task);
    }
    return pool_push_others(ready);
}

static struct task *finish_record(struct task *task)
{
    struct step *step = (struct step *)task;
    item_release(step->record);
    return finish_step(task);
}

static struct task *finish_plan(struct task *task)
{
    struct plan *plan = task->plan;
    struct item *launch = plan->launch;
    task->waits = ((struct step *)task)->predecessor_count;
    if (settings.checks)
        report_races(plan);
    plan_release(plan);
    return item_complete(launch);
}

static struct task *start_plan(struct task *task)
{
    struct item *launch = (struct item *)task;
    struct plan *plan = launch->plan;
    plan->launch = launch;
    for (struct item *event = launch->next, *next; event; event = next) {
        struct step *step = &plan->steps[event->step];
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

struct item *plan_launch(struct plan *plan)
{
    struct item *launch = item_create(NULL), *last = launch;
    plan->references++;
    launch->plan = plan;
    launch->task.finish = start_plan;
    VEC_EACH (id, &plan->shape->special) {
        const struct step *step = &plan->steps[*id];
        if (!has_kind(step, HIPRT_RECORD) && !has_kind(step, HIPRT_WAIT))
            continue;
        struct event *event = handle_find(step->work->event, HANDLE_EVENT);
        last = last->next = item_create(NULL);
        last->step = *id;
        last->awaited = event->ticket;
        if (has_kind(step, HIPRT_RECORD))
            event_attach(event, last);
    }
    return launch;
}

void plan_set_enabled(struct plan *plan, uint32_t id, bool is_enabled)
{
    struct step *step = &plan->steps[id];
    step->is_disabled = !is_enabled;
    step->task.work = is_enabled ? step->work : NULL;
}

void plan_set_work(struct plan *plan, uint32_t id, struct work *work)
{
    struct step *step = &plan->steps[id];
    struct work *old = step->work;
    step->work = work ? work_retain(work) : NULL;
    plan->pageable_count += work_has_pageable_side(work);
    plan->pageable_count -= work_has_pageable_side(old);
    work_release(old);
    plan_set_enabled(plan, id, !step->is_disabled);
}

struct plan *plan_create(struct shape *shape, struct work *const *works, uint32_t number)
{
    size_t count = shape->steps.count;
    struct plan *plan = memory_zeroed(1, sizeof *plan + count * sizeof *plan->steps);
    plan->references = 1;
    plan->shape = shape;
    plan->number = number;
    for (uint32_t i = 0; i < count; i++) {
        struct step *step = &plan->steps[i];
        const struct shape_step *outline = &shape->steps.items[i];
        step->task = (struct task){.waits = outline->predecessor_count, .plan = plan, .step = i};
        step->successors = shape_successors(shape, i);
        step->successor_count = outline->successor_count;
        step->predecessor_count = outline->predecessor_count;
        plan_set_work(plan, i, works[i]);
        step->counts_waits = outline->predecessor_count > 1 || has_kind(step, HIPRT_WAIT);
        step->task.finish = i + 1 == count                 ? finish_plan
                            : has_kind(step, HIPRT_RECORD) ? finish_record
                                                           : finish_step;
    }
    return plan;
}

void plan_release(struct plan *plan)
{
    if (--plan->references)
        return;
    for (size_t i = 0; i < plan->shape->steps.count; i++)
        work_release(plan->steps[i].work);
    VEC_FREE(&plan->access_log.touches);
    shape_release(plan->shape);
    free(plan);
}

struct plan *plan_for_change(struct plan **place)
{
    struct plan *plan = *place;
    if (plan->references == 1)
        return plan;
    work_list works = {0};
    VEC_RESERVE(&works, plan->shape->steps.count);
    for (size_t i = 0; i < plan->shape->steps.count; i++)
        works.items[i] = plan->steps[i].work;
    plan->shape->references++;
    *place = plan_create(plan->shape, works.items, plan->number);
    for (uint32_t i = 0; i < plan->shape->steps.count; i++)
        plan_set_enabled(*place, i, !plan->steps[i].is_disabled);
    VEC_FREE(&works);
    plan_release(plan);
    return *place;
}
