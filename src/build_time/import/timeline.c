#include "build_time/import/timeline.h"

#include <inttypes.h>

#include "common/base/quantity.h"

enum {
    THREAD_LIMIT = 4096
};

_Static_assert(SPAN_KIND_COUNT <= 32, "kinds_seen has a bit for each kind");

static struct timeline_process *find_process(struct timeline *timeline, uint32_t pid)
{
    if (!timeline->processes.count ||
        timeline->processes.items[timeline->last_process].pid != pid) {
        timeline->has_last_thread = false;
        timeline->last_process =
            map_get_or_put(&timeline->process_index, pid, timeline->processes.count);
        if (timeline->last_process == timeline->processes.count)
            VEC_PUSH(&timeline->processes,
                     (struct timeline_process){
                         .pid = pid,
                         .first_ns = INT64_MAX,
                         .last_ns = INT64_MIN,
                         .shortest_span_ns = INT64_MAX,
                         .last_module = {.start_ns = INT64_MIN, .end_ns = INT64_MIN}});
    }
    return &timeline->processes.items[timeline->last_process];
}

static struct timeline_thread *find_thread(struct timeline *timeline,
                                           struct timeline_process *process, uint32_t tid)
{
    if (!timeline->has_last_thread || timeline->last_tid != tid) {
        timeline->has_last_thread = true;
        timeline->last_tid = tid;
        timeline->last_thread = map_get_or_put(
            &timeline->thread_index, map_pair(timeline->last_process, tid), process->threads.count);
        if (timeline->last_thread == process->threads.count)
            VEC_PUSH(&process->threads, (struct timeline_thread){.last_end_ns = INT64_MIN});
    }
    return &process->threads.items[timeline->last_thread];
}

static void fold_waiting(const struct timeline *timeline, struct timeline_thread *thread)
{
    if (thread->waiting.count > 1)
        spans_sort_children_first(&thread->waiting, timeline->names);
    VEC_EACH (span, &thread->waiting)
        backend_add(&thread->backend, span);
    thread->waiting.count = 0;
}

// Spans that end together wait for each other, so that ties break the same way in any file order.
static void add_to_backend(struct timeline *timeline, struct timeline_thread *thread,
                           const struct span *span)
{
    if (!timeline->in_any_order) {
        timeline->out_of_order |= span->end_ns < thread->last_end_ns;
        if (timeline->out_of_order)
            return;
        if (span->end_ns > thread->last_end_ns)
            fold_waiting(timeline, thread);
        thread->last_end_ns = span->end_ns;
    }
    VEC_PUSH(&thread->waiting, *span);
}

static void add_to_thread(struct timeline *timeline, struct timeline_thread *thread,
                          const struct span *span)
{
    if (span->kind >= SPAN_PASS && span->kind <= SPAN_FRONTEND)
        add_to_backend(timeline, thread, span);
    else if (span->kind == SPAN_CLASS_TEMPLATE || span->kind == SPAN_FUNCTION_TEMPLATE)
        VEC_PUSH(&thread->template_spans, *span);
    else if (span->kind == SPAN_HEADER)
        VEC_PUSH(&thread->header_spans, *span);
    else if (span->kind == SPAN_HEADER_BEGIN || span->kind == SPAN_HEADER_END)
        VEC_PUSH(&thread->header_marks, *span);
    else if (span->kind == SPAN_IR)
        VEC_PUSH(&thread->ir_spans, *span);
    else if (span->kind == SPAN_PTXAS_FUNCTION)
        backend_add_leaf(&thread->backend, span);
}

// Of several candidates the first in the alphabet wins, whatever their order in the file.
static void offer_name(const struct timeline *timeline, name_id *name, name_id candidate)
{
    if (candidate && (!*name || names_compare(timeline->names, candidate, *name) < 0))
        *name = candidate;
}

static void add_landmark(struct timeline *timeline, struct timeline_process *process,
                         const struct span *span)
{
    int64_t *sum_ns = &process->kind_ns[span->kind];
    *sum_ns = MIN(*sum_ns + (span->end_ns - span->start_ns), MAX_DURATION_NS);
    process->kinds_seen |= 1U << span->kind;

    if (span->kind == SPAN_TOTAL_CLASS_TEMPLATE || span->kind == SPAN_TOTAL_FUNCTION_TEMPLATE)
        process->template_work += span->count;
    if (span->kind == SPAN_TOTAL_HEADER || span->kind == SPAN_TOTAL_OTHER)
        process->other_work += span->count;
    if (span->kind == SPAN_MODULE || span->kind == SPAN_FRONTEND)
        offer_name(timeline, &process->source, span->name);
    if (span->kind == SPAN_MODULE && span->end_ns > process->last_module.end_ns)
        process->last_module = *span;
    if (span->kind == SPAN_PROCESS_NAME)
        offer_name(timeline, &process->name, span->name);
    if (span->kind == SPAN_THREAD_NAME && span->tid == 0)
        offer_name(timeline, &process->thread_name, span->name);
}

static void add_span(struct timeline *timeline, const struct span *span)
{
    if (span->kind == SPAN_MALFORMED) {
        if (!timeline->malformed_at)
            timeline->malformed_at = (uint64_t)span->start_ns;
        return;
    }
    struct timeline_process *process = find_process(timeline, span->pid);
    process->targets |= span->targets;
    if (span->kind >= SPAN_MODULE)
        add_landmark(timeline, process, span);
    if (span->kind >= SPAN_TOTAL_CLASS_TEMPLATE)
        return;

    process->events += span->kind != SPAN_HEADER_END;
    process->first_ns = MIN(process->first_ns, span->start_ns);
    process->last_ns = MAX(process->last_ns, span->end_ns);
    if (span->end_ns > span->start_ns)
        process->shortest_span_ns = MIN(process->shortest_span_ns, span->end_ns - span->start_ns);
    if (span->kind != SPAN_IGNORED)
        add_to_thread(timeline, find_thread(timeline, process, span->tid), span);
}

void timeline_add(struct timeline *timeline, const struct span *spans, size_t count)
{
    for (size_t i = 0; i < count && !timeline->has_too_many_threads; i++) {
        add_span(timeline, &spans[i]);
        timeline->has_too_many_threads =
            MAX(timeline->thread_index.count, timeline->processes.count) > THREAD_LIMIT;
    }
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(((const struct timeline_process *)a)->pid,
                   ((const struct timeline_process *)b)->pid);
}

bool timeline_finish(struct timeline *timeline, struct error *error)
{
    if (timeline->malformed_at)
        return error_set(error, "an event has no usable \"ts\" or \"dur\", at byte %" PRIu64,
                         timeline->malformed_at);
    if (timeline->has_too_many_threads)
        return error_set(error, "it has more than %d threads", THREAD_LIMIT);

    VEC_SORT(&timeline->processes, compare_pids);
    VEC_EACH (process, &timeline->processes) {
        if (!process->events)
            process->first_ns = process->last_ns = 0;
        if (process->shortest_span_ns == INT64_MAX)
            process->shortest_span_ns = 0;
        if (process->last_ns - process->first_ns > MAX_DURATION_NS)
            return error_set(error, "its events span more than a week");
        VEC_EACH (thread, &process->threads) {
            fold_waiting(timeline, thread);
            tree_pair_marks(&thread->header_spans, &thread->header_marks, timeline->names);
            tree_build(&thread->templates, &thread->template_spans, timeline->names);
            tree_build(&thread->headers, &thread->header_spans, timeline->names);
            tree_build(&thread->ir, &thread->ir_spans, timeline->names);
        }
    }
    return true;
}

static void free_thread(struct timeline_thread *thread)
{
    backend_free(&thread->backend);
    VEC_FREE(&thread->templates);
    VEC_FREE(&thread->headers);
    VEC_FREE(&thread->ir);
    VEC_FREE(&thread->template_spans);
    VEC_FREE(&thread->header_spans);
    VEC_FREE(&thread->header_marks);
    VEC_FREE(&thread->ir_spans);
    VEC_FREE(&thread->waiting);
}

void timeline_free(struct timeline *timeline)
{
    VEC_EACH (process, &timeline->processes) {
        VEC_EACH (thread, &process->threads)
            free_thread(thread);
        VEC_FREE(&process->threads);
    }
    VEC_FREE(&timeline->processes);
    map_free(&timeline->process_index);
    map_free(&timeline->thread_index);
}
