// clang and lld. One process is one pass, rooted at ExecuteCompiler or ExecuteLinker. A trace does
// not name its architecture, and names its source only when it gets as far as code generation.
#include "build_time/import/dialect.h"

static bool is_clang(const struct timeline *timeline, const struct timeline_process *process)
{
    (void)timeline;
    return timeline_process_has(process, SPAN_COMPILER) ||
           timeline_process_has(process, SPAN_TOTAL_COMPILER);
}

static bool thread_offloads(const struct timeline_thread *thread, const struct names *names)
{
    VEC_EACH (header, &thread->headers) {
        str path = names_text(names, header->name);
        if (str_ends(path, "/__clang_hip_runtime_wrapper.h") ||
            str_ends(path, "/__clang_cuda_runtime_wrapper.h"))
            return true;
    }
    VEC_EACH (function, &thread->backend.functions)
        if (STR_IS_ANY(names_text(names, function->name), "__hip_module_ctor",
                       "__cuda_module_ctor"))
            return true;
    return false;
}

// The two kinds of template overlap, so only the larger shortfall is certain.
static void measure_unseen(const struct timeline_process *process, struct times *times)
{
    int64_t class_ns = process->kind_ns[SPAN_TOTAL_CLASS_TEMPLATE];
    int64_t function_ns = process->kind_ns[SPAN_TOTAL_FUNCTION_TEMPLATE];
    int64_t header_ns = process->kind_ns[SPAN_TOTAL_HEADER];
    VEC_EACH (thread, &process->threads) {
        const tree *headers = &thread->headers;
        class_ns -= tree_kind_ns(&thread->templates, true);
        function_ns -= tree_kind_ns(&thread->templates, false);
        header_ns -= tree_covered_ns(&headers, 1);
    }
    times->unseen_instantiation_ns = MAX(MAX(class_ns, function_ns), 0);
    times->unseen_header_ns = MAX(header_ns, 0);
}

static void describe_clang(const struct timeline *timeline, const struct timeline_process *process,
                           struct names *names, struct compiler_pass *pass)
{
    (void)timeline;
    pass->tool = TOOL_CLANG;
    pass->source = process->source;
    // A granularity above the length of the whole compile leaves only the totals.
    bool has_root = timeline_process_has(process, SPAN_COMPILER);
    pass->times.total_ns = process->kind_ns[has_root ? SPAN_COMPILER : SPAN_TOTAL_COMPILER];
    dialect_divide(process, PHASE_OTHER, &pass->times);
    measure_unseen(process, &pass->times);
    VEC_EACH (thread, &process->threads)
        pass->offloads = pass->offloads || thread_offloads(thread, names);
}

const struct dialect dialect_clang = {is_clang, describe_clang};

static bool is_lld(const struct timeline *timeline, const struct timeline_process *process)
{
    (void)timeline;
    return timeline_process_has(process, SPAN_LINKER);
}

static void describe_lld(const struct timeline *timeline, const struct timeline_process *process,
                         struct names *names, struct compiler_pass *pass)
{
    (void)timeline, (void)names;
    pass->tool = TOOL_LLD;
    struct times *times = &pass->times;
    times->total_ns = process->kind_ns[SPAN_LINKER];
    // Code is generated on threads that the trace may not have, so that is what is left of LTO.
    times->backend_ns = MIN(process->kind_ns[SPAN_TOTAL_LTO], times->total_ns);
    times_assign(times, PHASE_OPTIMIZE, process->kind_ns[SPAN_TOTAL_LTO_OPTIMIZER]);
    times_assign(times, PHASE_CODEGEN, times->backend_ns - times->phase_ns[PHASE_OPTIMIZE]);
    times_assign(times, PHASE_OTHER, times->total_ns);
}

const struct dialect dialect_lld = {is_lld, describe_lld};
