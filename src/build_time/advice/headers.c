// Headers that many units parse: to precompile, or to include in fewer of them.
#include "build_time/advice/header_use.h"
#include "build_time/advice/rules.h"
#include "build_time/model/ranking.h"
#include "common/base/path.h"
#include "common/base/quantity.h"

enum {
    HEADERS_TRIED = 60,
    // Reading a precompiled header, and then what is used of it, takes about a tenth of parsing it.
    PRECOMPILED_SAVING_PERCENT = 90,
};

struct candidate {
    uint32_t header;
    str path;
    const struct branch *commonest; // way to be included
};

// The compiler includes its own wrappers whatever the source says, and nothing does without the
// runtime's header.
static bool is_unavoidable(str path)
{
    str name = path_name(path);
    return str_starts(name, "__clang_") || str_contains(name, "hip_runtime") ||
           str_contains(name, "cuda_runtime");
}

static str path_of(const struct profile *profile, const struct branch *branch)
{
    return profile_text(profile, profile->headers.items[branch->row].name);
}

// Such a file means something only at the place where it is included.
static bool is_fragment(const struct profile *profile, const struct profile_row *header)
{
    return header->count >= 2 * (int64_t)header->passes ||
           STR_IS_ANY(path_extension(profile_text(profile, header->name)), ".inc", ".def", ".inl",
                      ".ipp", ".tcc", ".cpp", ".cu", ".hip");
}

// Only an #include that the project wrote can be changed.
static bool is_in_reach(const struct profile *profile, const struct branch *branch)
{
    if (is_unavoidable(path_of(profile, branch)))
        return false;
    while (branch->parent != NO_INDEX) {
        branch = &profile->include_tree.items[branch->parent];
        if (is_unavoidable(path_of(profile, branch)) ||
            profile_is_system_path(profile, path_of(profile, branch)))
            return false;
    }
    return true;
}

static int64_t header_ns(const struct profile *profile, const struct unit *unit, uint32_t header)
{
    return unit_cost(profile, unit, ROW_HEADER, header).total_ns;
}

// clang cannot precompile for host and device at once, and nvcc cannot at all.
static bool can_precompile(const struct profile *profile, const struct unit *unit)
{
    return !unit->offloads && unit->tools == 1U << TOOL_CLANG &&
           !profile_device_ns(profile, &unit->archs);
}

// The header is parsed once more, before any of its units can start.
static bool try_precompiling(struct advisor *advisor, const struct candidate *candidate)
{
    const struct profile *profile = advisor->profile;
    struct scenario scenario = advisor_scenario(advisor);
    int64_t units = 0, total_ns = 0;
    VEC_EACH (unit, &profile->units) {
        int64_t spent_ns =
            can_precompile(profile, unit) ? header_ns(profile, unit, candidate->header) : 0;
        scenario_reduce(&scenario, unit, spent_ns / 100 * PRECOMPILED_SAVING_PERCENT);
        units += spent_ns > 0;
        total_ns += spent_ns;
    }
    int64_t once_ns = total_ns / MAX(units, 1);
    scenario.saved_ns -= once_ns;
    VEC_EACH (replay, &scenario.replays)
        replay->extra_ns += once_ns;
    struct advice advice = {.rule = "precompile-header", .subject = candidate->path.data};
    if (!advisor_weigh(advisor, &scenario, &advice) || units < 2)
        return false;

    struct arena *arena = advisor->arena;
    const char *header = advisor_path(advisor, candidate->path);
    advice.title = arena_printf(arena, "Precompile %s", header);
    advice.evidence =
        arena_printf(arena, "%s with no device code parse it, for %s.",
                     quantity_of(arena, units, "unit"), advisor_cost(advisor, total_ns));
    advice.change = arena_printf(
        arena, "In CMake, %s. Other targets with the same flags can share it through `REUSE_FROM`.",
        prose_code(arena,
                   str_from(arena_printf(arena, "target_precompile_headers(TARGET PRIVATE \"%s\")",
                                         profile_short_path(profile, candidate->path).data))));
    VEC_PUSH(&advisor->found, advice);
    return true;
}

static const char *describe_cut(const struct advisor *advisor, const struct candidate *candidate)
{
    const struct profile *profile = advisor->profile;
    uint32_t parent = candidate->commonest->parent;
    const char *caveat =
        "The traces cannot prove that a unit does without it; the compiler will say.";
    if (parent == NO_INDEX)
        return arena_printf(advisor->arena, "Take the `#include` out of those units. %s", caveat);
    return arena_printf(
        advisor->arena,
        "Move the `#include` out of %s, with what needs it there, to the sources that use it. %s",
        advisor_path(advisor, path_of(profile, &profile->include_tree.items[parent])), caveat);
}

// A header that has no templates leaves no sign of its use, so nothing can be said about it.
static bool try_cutting(struct advisor *advisor, const struct candidate *candidate)
{
    const struct profile *profile = advisor->profile;
    struct arena scratch = {0}, *arena = advisor->arena;
    const struct signs signs = signs_find(profile, candidate->header, &scratch);
    struct scenario scenario = advisor_scenario(advisor);
    const struct unit *example = NULL;
    int64_t units = 0, idle_units = 0;
    VEC_EACH (unit, &profile->units) {
        int64_t spent_ns = header_ns(profile, unit, candidate->header);
        units += spent_ns > 0;
        if (spent_ns && signs.count && !signs_show_use(&signs, profile, unit, spent_ns)) {
            scenario_reduce(&scenario, unit, spent_ns);
            example = example ? example : unit;
            idle_units++;
        }
    }
    arena_free(&scratch);
    struct advice advice = {.rule = "cut-header", .subject = candidate->path.data};
    if (!advisor_weigh(advisor, &scenario, &advice) || !example)
        return false;

    advice.title =
        arena_printf(arena, "Include %s in fewer units", advisor_path(advisor, candidate->path));
    advice.evidence = arena_printf(
        arena,
        "Of the %s that parse it, %s show%s no sign of using it, such as %s. They spend %s in it.",
        quantity_of(arena, units, "unit"), quantity_count(arena, idle_units),
        idle_units == 1 ? "s" : "", advisor_label(advisor, unit_label(advisor->profile, example)),
        advisor_cost(advisor, advice.cpu_ns));
    advice.change = describe_cut(advisor, candidate);
    VEC_PUSH(&advisor->found, advice);
    return true;
}

static bool is_below_any(const struct profile *profile, const struct branch *branch,
                         const struct map *headers)
{
    while (branch->parent != NO_INDEX) {
        branch = &profile->include_tree.items[branch->parent];
        if (map_get(headers, branch->row) != MAP_ABSENT)
            return true;
    }
    return false;
}

// The costliest come first, and so before what they include, which is then not mentioned again.
void advise_on_headers(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    struct arena arena = {0};
    struct ranking ranking = rank_rows(profile, &profile->headers, MEASURE_TOTAL, 0, &arena);
    const struct include_chains *chains = rank_chains(profile, &arena);
    struct map precompiled = {0}, cut = {0};
    for (size_t i = 0, tried = 0; i < ranking.count && tried < HEADERS_TRIED; i++) {
        const struct branch *commonest = chains[ranking.rows[i] - profile->headers.items].best[0];
        if (!advisor_may_matter(advisor, ranking.rows[i]->total_ns))
            break;
        if (!commonest || is_fragment(profile, ranking.rows[i]) ||
            !is_in_reach(profile, commonest) || is_below_any(profile, commonest, &cut))
            continue;
        const struct candidate candidate = {commonest->row, path_of(profile, commonest), commonest};
        tried++;
        if (try_cutting(advisor, &candidate))
            map_put(&cut, candidate.header, 0);
        if (!is_below_any(profile, commonest, &precompiled) &&
            try_precompiling(advisor, &candidate))
            map_put(&precompiled, candidate.header, 0);
    }
    map_free(&precompiled);
    map_free(&cut);
    arena_free(&arena);
}
