#include "build_time/import/backend.h"

#include "common/base/quantity.h"

static struct function_time *find_function(struct backend_times *backend, name_id name)
{
    if (!backend->functions.count ||
        backend->functions.items[backend->last_function].name != name) {
        backend->last_function =
            map_get_or_put(&backend->function_index, name, backend->functions.count);
        if (backend->last_function == backend->functions.count)
            VEC_PUSH(&backend->functions,
                     (struct function_time){.name = name, .last_interval = MAP_ABSENT});
    }
    return &backend->functions.items[backend->last_function];
}

static void charge_pass(struct backend_times *backend, name_id name, int64_t self_ns)
{
    uint16_t *cached = &backend->recent_passes[name % COUNT_OF(backend->recent_passes)];
    uint32_t index = *cached;
    if (index >= backend->passes.count || backend->passes.items[index].name != name) {
        index = map_get_or_put(&backend->pass_index, name, backend->passes.count);
        *cached = (uint16_t)index;
    }
    if (index == backend->passes.count)
        VEC_PUSH(&backend->passes, (struct llvm_pass_time){.name = name});
    backend->passes.items[index].count++;
    backend->passes.items[index].self_ns += self_ns;
}

// The new span replaces the function's earlier spans that it encloses, in the total and in memory.
static void add_to_total(struct backend_times *backend, struct function_time *function,
                         const struct backend_frame *frame)
{
    uint32_t last = function->last_interval;
    while (last != MAP_ABSENT && backend->intervals.items[last].start_ns >= frame->start_ns) {
        const struct backend_interval *enclosed = &backend->intervals.items[last];
        function->total_ns -= enclosed->duration_ns;
        if (enclosed == VEC_LAST(&backend->intervals))
            backend->intervals.count--;
        last = enclosed->previous;
    }
    int64_t duration_ns = frame->end_ns - frame->start_ns;
    function->total_ns += duration_ns;
    function->last_interval = (uint32_t)backend->intervals.count;
    VEC_PUSH(&backend->intervals, (struct backend_interval){frame->start_ns, duration_ns, last});
}

// Before clang 13, and in nvcc, the optimiser's work on a function has the same event name as
// code generation. Only the span around them tells which it was.
static void reclassify_as_optimization(struct backend_times *backend)
{
    VEC_EACH (function, &backend->functions) {
        function->optimize_ns += function->codegen_ns;
        function->codegen_ns = 0;
    }
}

static void add_frame(struct backend_times *backend, const struct span *span)
{
    struct backend_frame frame = {span->start_ns, span->end_ns, 0};
    int64_t children_ns = 0;
    while (backend->stack.count && VEC_LAST(&backend->stack)->start_ns >= frame.start_ns) {
        const struct backend_frame *child = VEC_LAST(&backend->stack);
        children_ns += child->end_ns - child->start_ns;
        frame.unclaimed_ns += child->unclaimed_ns;
        backend->stack.count--;
    }
    // Rounding can make neighbours overlap. The earlier one keeps the shared time.
    if (backend->stack.count)
        frame.start_ns = MAX(frame.start_ns, VEC_LAST(&backend->stack)->end_ns);

    int64_t self_ns = frame.end_ns - frame.start_ns - children_ns;
    frame.unclaimed_ns += self_ns;
    if (span->kind == SPAN_PASS && span->name)
        charge_pass(backend, span->name, self_ns);
    if (span->function) {
        struct function_time *function = find_function(backend, span->function);
        if (span->kind == SPAN_FUNCTION_CODEGEN)
            function->codegen_ns += frame.unclaimed_ns;
        else
            function->optimize_ns += frame.unclaimed_ns;
        frame.unclaimed_ns = 0;
        add_to_total(backend, function, &frame);
    }
    VEC_PUSH(&backend->stack, frame);
}

void backend_add(struct backend_times *backend, const struct span *span)
{
    // Events inside the front end were mistaken for LLVM passes. Drop them.
    if (span->kind == SPAN_FRONTEND && !backend->has_backend_span) {
        backend_free(backend);
        return;
    }
    if (span->kind == SPAN_OPTIMIZER && !backend->has_backend_span)
        reclassify_as_optimization(backend);
    backend->has_backend_span |= span->kind == SPAN_BACKEND;
    add_frame(backend, span);
}

void backend_add_leaf(struct backend_times *backend, const struct span *span)
{
    if (!span->function)
        return;
    struct function_time *function = find_function(backend, span->function);
    int64_t duration_ns = MIN(span->end_ns - span->start_ns, MAX_DURATION_NS - function->total_ns);
    function->codegen_ns += duration_ns;
    function->total_ns += duration_ns;
}

void backend_free(struct backend_times *backend)
{
    VEC_FREE(&backend->functions);
    VEC_FREE(&backend->passes);
    VEC_FREE(&backend->stack);
    VEC_FREE(&backend->intervals);
    map_free(&backend->function_index);
    map_free(&backend->pass_index);
    *backend = (struct backend_times){0};
}
