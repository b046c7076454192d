#include "build_time/import/dialect.h"

static const struct dialect *const dialects[] = {&dialect_clang, &dialect_lld, &dialect_nvcc};

const struct dialect *dialect_of(const struct timeline *timeline,
                                 const struct timeline_process *process)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (dialects[i]->recognizes(timeline, process))
            return dialects[i];
    return NULL;
}

// A template instantiated inside a header is template time, and IR made inside either is theirs.
static void divide_frontend(const struct timeline_thread *thread, struct times *times)
{
    const tree *trees[] = {&thread->templates, &thread->headers, &thread->ir};
    const enum phase phases[] = {PHASE_TEMPLATES, PHASE_HEADERS, PHASE_IR};
    int64_t before_ns = 0;
    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        int64_t covered_ns = tree_covered_ns(trees, i + 1);
        times_assign(times, phases[i], covered_ns - before_ns);
        times->instantiation_ns += i == 0 ? covered_ns : 0;
        before_ns = covered_ns;
    }
    times->instantiations += (int64_t)thread->templates.count;
}

// clang 9 has no span around code generation, but its last module is that.
static int64_t codegen_ns(const struct timeline_process *process)
{
    if (timeline_process_has(process, SPAN_CODEGEN) ||
        timeline_process_has(process, SPAN_OPTIMIZER))
        return process->kind_ns[SPAN_CODEGEN];
    return process->last_module.end_ns - process->last_module.start_ns;
}

void dialect_divide(const struct timeline_process *process, enum phase rest, struct times *times)
{
    times->frontend_ns = process->kind_ns[SPAN_FRONTEND];
    times->backend_ns = process->kind_ns[SPAN_BACKEND];
    VEC_EACH (thread, &process->threads)
        divide_frontend(thread, times);

    const int64_t *phase_ns = times->phase_ns;
    times_assign(times, PHASE_PARSE,
                 times->frontend_ns - phase_ns[PHASE_TEMPLATES] - phase_ns[PHASE_HEADERS] -
                     phase_ns[PHASE_IR]);
    times_assign(times, PHASE_CODEGEN, codegen_ns(process));
    times_assign(times, PHASE_OPTIMIZE, times->backend_ns - phase_ns[PHASE_CODEGEN]);
    times_assign(times, rest, times->total_ns);
}
