// Device architectures: fewer of them, or nvcc's ways to compile them on more cores.
#include "build_time/advice/rules.h"
#include "common/base/buffer.h"
#include "common/base/quantity.h"

enum {
    // Where the machine is not known.
    ASSUMED_CORES = 4,
};

static const char *describe_costs(const struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    struct buffer text = {0};
    VEC_EACH (entry, &profile->archs)
        if (entry->arch != profile->host)
            buffer_printf(&text, "%s%s %s", text.length ? ", " : "",
                          advisor_code(advisor, entry->arch),
                          quantity_duration(advisor->arena, entry->times.total_ns));
    return buffer_finish(&text, advisor->arena);
}

static const char *describe_choice(struct arena *arena, str arch)
{
    str number = arch;
    if (!str_cut_prefix(&number, "sm_") && !str_cut_prefix(&number, "compute_"))
        return arena_printf(arena,
                            "`-DGPU_TARGETS=%s`, `CMAKE_HIP_ARCHITECTURES` or `PYTORCH_ROCM_ARCH`",
                            arch.data);
    return arena_printf(arena, "`-DCMAKE_CUDA_ARCHITECTURES=%s` or `TORCH_CUDA_ARCH_LIST`",
                        number.data);
}

// The estimate keeps the costliest, so it holds whichever one the user keeps.
void advise_on_archs(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct arch_times *kept = NULL;
    int64_t count = 0;
    VEC_EACH (entry, &profile->archs) {
        if (entry->arch != profile->host && !arch_is_generic(profile_text(profile, entry->arch))) {
            kept = !kept || entry->times.total_ns > kept->times.total_ns ? entry : kept;
            count++;
        }
    }
    if (count < 2)
        return;
    struct scenario scenario = advisor_scenario(advisor);
    VEC_EACH (entry, &profile->archs)
        if (entry != kept && entry->arch != profile->host &&
            !arch_is_generic(profile_text(profile, entry->arch)))
            scenario_drop_arch(&scenario, entry->arch);
    str arch = profile_text(profile, kept->arch);
    struct advice advice = {.rule = "fewer-architectures", .subject = arch.data};
    if (!advisor_weigh(advisor, &scenario, &advice))
        return;

    struct arena *arena = advisor->arena;
    advice.title = arena_printf(arena, "While developing, build for one of the %s",
                                quantity_of(arena, count, "architecture"));
    advice.evidence =
        arena_printf(arena, "Each is a compile of its own: %s.", describe_costs(advisor));
    advice.change = arena_printf(
        arena, "Name only your own GPU, as in %s. `kernkit whatif --drop-arch` tries any choice.",
        describe_choice(arena, arch));
    VEC_PUSH(&advisor->found, advice);
}

static int64_t cores_of(const struct profile *profile)
{
    const struct schedule *schedule = profile_schedule(profile);
    return !schedule ? ASSUMED_CORES : schedule->cores ? schedule->cores : schedule->jobs;
}

// With --threads the architectures compile side by side, and the host compiler follows them.
static int64_t hidden_by_threads(const struct profile *profile, const struct unit *unit)
{
    int64_t all_ns = profile_device_ns(profile, &unit->archs), longest_ns = 0;
    VEC_EACH (entry, &unit->archs)
        longest_ns = MAX(longest_ns, entry->arch == profile->host ? 0 : entry->times.total_ns);
    return all_ns - MAX(longest_ns, all_ns / cores_of(profile));
}

// --split-compile shares out the kernels among threads for the optimiser and for ptxas.
static int64_t hidden_by_splitting(const struct profile *profile, const struct unit *unit)
{
    int64_t hidden_ns = 0;
    VEC_EACH (entry, &unit->archs) {
        int64_t all_ns = 0, largest_ns = 0;
        VEC_EACH (index, &unit->passes) {
            const struct compiler_pass *pass = &profile->passes.items[*index];
            VEC_EACH (cost, &pass->costs[ROW_FUNCTION]) {
                if (pass->arch == entry->arch && pass->step == PHASE_CICC) {
                    all_ns += cost->self_ns;
                    largest_ns = MAX(largest_ns, cost->self_ns);
                }
            }
        }
        int64_t shared_ns =
            entry->times.phase_ns[PHASE_OPTIMIZE] + entry->times.phase_ns[PHASE_PTXAS];
        hidden_ns +=
            quantity_scale(shared_ns, all_ns - MAX(largest_ns, all_ns / cores_of(profile)), all_ns);
    }
    return hidden_ns;
}

static const struct nvcc_option {
    const char *rule, *flag, *work, *caveat;
    bool is_threads;
    int64_t (*hidden_ns)(const struct profile *profile, const struct unit *unit);
} nvcc_options[] = {
    {"nvcc-threads", "--threads", "compiles the architectures",
     "Each thread needs the memory of a compile. `kernkit profile` turns the option down again, "
     "because nvcc cannot trace with it.",
     true, hidden_by_threads},
    {"nvcc-split-compile", "--split-compile", "optimises and assembles the kernels",
     "It can change the code that nvcc makes, so measure the kernels afterwards.", false,
     hidden_by_splitting},
};

static bool lacks_option(const struct profile *profile, const struct unit *unit,
                         const struct nvcc_option *option)
{
    const struct compile_command *command =
        unit->command == NO_INDEX ? NULL : &profile->commands.items[unit->command];
    return unit->tools & (1U << TOOL_NVCC | 1U << TOOL_NVCC_CSV) &&
           !(command && (option->is_threads ? command->has_threads : command->splits_compile));
}

// Neither option saves any work, so it helps only where the build leaves cores idle.
static void try_option(struct advisor *advisor, const struct nvcc_option *option)
{
    const struct profile *profile = advisor->profile;
    struct scenario scenario = advisor_scenario(advisor);
    int64_t units = 0, hidden_ns = 0;
    VEC_EACH (unit, &profile->units) {
        int64_t unit_ns =
            lacks_option(profile, unit, option) ? option->hidden_ns(profile, unit) : 0;
        if (unit_ns > 0)
            scenario_overlap(&scenario, unit, unit_ns);
        units += unit_ns > 0;
        hidden_ns += unit_ns;
    }
    struct advice advice = {.rule = option->rule, .subject = option->flag};
    if (!advisor_weigh(advisor, &scenario, &advice) || !units)
        return;

    struct arena *arena = advisor->arena;
    advice.title = arena_printf(arena, "Give nvcc `%s`", option->flag);
    advice.evidence = arena_printf(
        arena, "In %s, nvcc %s one after another. On %s, %s could overlap.",
        quantity_of(arena, units, "unit"), option->work,
        quantity_of(arena, cores_of(profile), "core"), advisor_cost(advisor, hidden_ns));
    advice.change = arena_printf(arena, "Add `%s=%d` to its flags. %s", option->flag,
                                 (int)MIN(cores_of(profile), 64), option->caveat);
    VEC_PUSH(&advisor->found, advice);
}

void advise_on_nvcc(struct advisor *advisor)
{
    for (size_t i = 0; i < COUNT_OF(nvcc_options); i++)
        try_option(advisor, &nvcc_options[i]);
}
