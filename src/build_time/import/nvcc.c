#include "build_time/import/nvcc.h"

#include "common/base/path.h"

enum phase nvcc_step_phase(str step)
{
    // The host compiler's steps are called "gcc (compiling)", "clang (preprocessing 4)" and so on.
    if (str_contains(step, "(preprocessing"))
        return PHASE_PREPROCESS;
    if (str_contains(step, "(compiling"))
        return PHASE_HOST_COMPILER;
    if (str_is(step, "cudafe++"))
        return PHASE_CUDAFE;
    if (str_is(step, "cicc"))
        return PHASE_CICC;
    if (str_is(step, "ptxas"))
        return PHASE_PTXAS;
    return PHASE_OTHER;
}

str nvcc_invocation(str text)
{
    str rest = str_drop(text, str_find(text, "tmpxft_"));
    if (!str_cut_prefix(&rest, "tmpxft_"))
        return STR("");
    return str_next(&rest, '_');
}

void nvcc_describe_step(struct compiler_pass *pass, struct names *names, str step, str source,
                        str arch)
{
    struct arena arena = {0};
    pass->step = nvcc_step_phase(step);
    if (source.length)
        pass->source = names_intern(names, str_from(path_normalize(&arena, source)));
    // nvcc labels the host's steps with the highest architecture.
    bool on_host = !arch.length || pass->step == PHASE_CUDAFE || pass->step == PHASE_HOST_COMPILER;
    pass->arch = names_intern(names, on_host ? STR("host") : arch);
    arena_free(&arena);
}

void nvcc_set_duration(struct compiler_pass *pass, int64_t duration_ns)
{
    pass->times = (struct times){.total_ns = duration_ns, .events = pass->times.events};
    if (pass->step == PHASE_PREPROCESS || pass->step == PHASE_CUDAFE)
        pass->times.frontend_ns = duration_ns;
    if (pass->step == PHASE_PTXAS)
        pass->times.backend_ns = duration_ns;
    pass->times.phase_ns[pass->step] = duration_ns;
}

// compute_80 is the PTX stage of sm_80. It keeps its own name if the unit has no sm_80.
static name_id real_arch(struct profile *profile, const uint32_t *passes, size_t count,
                         name_id arch)
{
    str number = profile_text(profile, arch);
    if (!str_cut_prefix(&number, "compute_"))
        return arch;
    for (size_t i = 0; i < count; i++) {
        name_id other = profile->passes.items[passes[i]].arch;
        str text = profile_text(profile, other);
        if (str_cut_prefix(&text, "sm_") && str_equal(text, number))
            return other;
    }
    return arch;
}

// The table's rows keep what the traced step does not account for.
static void subtract_from_table(struct profile *profile, const uint32_t *passes, size_t count,
                                const struct compiler_pass *traced)
{
    int64_t left_ns = traced->times.total_ns;
    for (size_t i = 0; i < count; i++) {
        struct compiler_pass *row = &profile->passes.items[passes[i]];
        if (row->tool == TOOL_NVCC_CSV && row->step == traced->step && row->arch == traced->arch) {
            int64_t shared_ns = MIN(left_ns, row->times.total_ns);
            nvcc_set_duration(row, row->times.total_ns - shared_ns);
            left_ns -= shared_ns;
        }
    }
}

void nvcc_reconcile(struct profile *profile, const uint32_t *passes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct compiler_pass *pass = &profile->passes.items[passes[i]];
        pass->arch = real_arch(profile, passes, count, pass->arch);
        if (pass->tool == TOOL_NVCC_CSV)
            nvcc_set_duration(pass, pass->table_ns);
    }
    for (size_t i = 0; i < count; i++)
        if (profile->passes.items[passes[i]].tool == TOOL_NVCC)
            subtract_from_table(profile, passes, count, &profile->passes.items[passes[i]]);
}
