#include "build_time/import/parsed_trace.h"

#include <inttypes.h>

#include "common/base/quantity.h"

enum {
    MAX_THREADS = 4096
};

_Static_assert(SPAN_KIND_COUNT <= 32, "kinds_seen has a bit for each kind");

static struct trace_process *find_process(struct parsed_trace *trace, uint32_t pid)
{
    if (!trace->processes.count || trace->processes.items[trace->last_process].pid != pid) {
        trace->has_last_thread = false;
        trace->last_process = map_get_or_put(&trace->process_index, pid, trace->processes.count);
        if (trace->last_process == trace->processes.count)
            VEC_PUSH(&trace->processes,
                     (struct trace_process){
                         .pid = pid,
                         .first_ns = INT64_MAX,
                         .last_ns = INT64_MIN,
                         .shortest_span_ns = INT64_MAX,
                         .last_module = {.start_ns = INT64_MIN, .end_ns = INT64_MIN}});
    }
    return &trace->processes.items[trace->last_process];
}

static struct trace_thread *find_thread(struct parsed_trace *trace, struct trace_process *process,
                                        uint32_t tid)
{
    if (!trace->has_last_thread || trace->last_tid != tid) {
        trace->has_last_thread = true;
        trace->last_tid = tid;
        trace->last_thread = map_get_or_put(
            &trace->thread_index, map_pair(trace->last_process, tid), process->threads.count);
        if (trace->last_thread == process->threads.count)
            VEC_PUSH(&process->threads, (struct trace_thread){.last_end_ns = INT64_MIN});
    }
    return &process->threads.items[trace->last_thread];
}

static void flush_pending(const struct parsed_trace *trace, struct trace_thread *thread)
{
    if (thread->pending.count > 1)
        spans_sort_children_first(&thread->pending, trace->names);
    VEC_EACH (span, &thread->pending)
        backend_add(&thread->backend, span);
    thread->pending.count = 0;
}

// Spans with the same end are held back and sorted, so that ties break the same way in any file.
static void add_to_backend(struct parsed_trace *trace, struct trace_thread *thread,
                           const struct span *span)
{
    if (!trace->in_any_order) {
        trace->out_of_order |= span->end_ns < thread->last_end_ns;
        if (trace->out_of_order)
            return;
        if (span->end_ns > thread->last_end_ns)
            flush_pending(trace, thread);
        thread->last_end_ns = span->end_ns;
    }
    VEC_PUSH(&thread->pending, *span);
}

static void add_to_thread(struct parsed_trace *trace, struct trace_thread *thread,
                          const struct span *span)
{
    if (span->kind >= SPAN_PASS && span->kind <= SPAN_FRONTEND)
        add_to_backend(trace, thread, span);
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

// Keeps the candidate that sorts first, so that their order in the file does not matter.
static void offer_name(const struct parsed_trace *trace, name_id *name, name_id candidate)
{
    if (candidate && (!*name || names_compare(trace->names, candidate, *name) < 0))
        *name = candidate;
}

static void add_to_process(struct parsed_trace *trace, struct trace_process *process,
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
        offer_name(trace, &process->source, span->name);
    if (span->kind == SPAN_MODULE && span->end_ns > process->last_module.end_ns)
        process->last_module = *span;
    if (span->kind == SPAN_PROCESS_NAME)
        offer_name(trace, &process->name, span->name);
    if (span->kind == SPAN_THREAD_NAME && span->tid == 0)
        offer_name(trace, &process->thread_name, span->name);
}

static void add_span(struct parsed_trace *trace, const struct span *span)
{
    if (span->kind == SPAN_MALFORMED) {
        if (!trace->malformed_at)
            trace->malformed_at = (uint64_t)span->start_ns;
        return;
    }
    struct trace_process *process = find_process(trace, span->pid);
    process->targets |= span->targets;
    if (span->kind >= SPAN_MODULE)
        add_to_process(trace, process, span);
    if (span->kind >= SPAN_TOTAL_CLASS_TEMPLATE)
        return;

    if (span->kind != SPAN_HEADER_END)
        process->events++;
    process->first_ns = MIN(process->first_ns, span->start_ns);
    process->last_ns = MAX(process->last_ns, span->end_ns);
    if (span->end_ns > span->start_ns)
        process->shortest_span_ns = MIN(process->shortest_span_ns, span->end_ns - span->start_ns);
    if (span->kind != SPAN_IGNORED)
        add_to_thread(trace, find_thread(trace, process, span->tid), span);
}

void parsed_trace_add(struct parsed_trace *trace, const struct span *spans, size_t count)
{
    for (size_t i = 0; i < count && !trace->has_too_many_threads; i++) {
        add_span(trace, &spans[i]);
        trace->has_too_many_threads =
            MAX(trace->thread_index.count, trace->processes.count) > MAX_THREADS;
    }
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(((const struct trace_process *)a)->pid, ((const struct trace_process *)b)->pid);
}

bool parsed_trace_finish(struct parsed_trace *trace, struct error *error)
{
    if (trace->malformed_at)
        return error_set(error, "an event has no usable \"ts\" or \"dur\", at byte %" PRIu64,
                         trace->malformed_at);
    if (trace->has_too_many_threads)
        return error_set(error, "it has more than %d threads", MAX_THREADS);

    VEC_SORT(&trace->processes, compare_pids);
    VEC_EACH (process, &trace->processes) {
        if (!process->events) {
            process->first_ns = 0;
            process->last_ns = 0;
        }
        if (process->shortest_span_ns == INT64_MAX)
            process->shortest_span_ns = 0;
        if (process->last_ns - process->first_ns > MAX_DURATION_NS)
            return error_set(error, "its events span more than a week");
        VEC_EACH (thread, &process->threads) {
            flush_pending(trace, thread);
            tree_pair_marks(&thread->header_spans, &thread->header_marks, trace->names);
            tree_build(&thread->templates, &thread->template_spans, trace->names);
            tree_build(&thread->headers, &thread->header_spans, trace->names);
            tree_build(&thread->ir, &thread->ir_spans, trace->names);
        }
    }
    return true;
}

static void free_thread(struct trace_thread *thread)
{
    backend_free(&thread->backend);
    VEC_FREE(&thread->templates);
    VEC_FREE(&thread->headers);
    VEC_FREE(&thread->ir);
    VEC_FREE(&thread->template_spans);
    VEC_FREE(&thread->header_spans);
    VEC_FREE(&thread->header_marks);
    VEC_FREE(&thread->ir_spans);
    VEC_FREE(&thread->pending);
}

void parsed_trace_free(struct parsed_trace *trace)
{
    VEC_EACH (process, &trace->processes) {
        VEC_EACH (thread, &process->threads)
            free_thread(thread);
        VEC_FREE(&process->threads);
    }
    VEC_FREE(&trace->processes);
    map_free(&trace->process_index);
    map_free(&trace->thread_index);
}
