// Headers that many units parse: to precompile, or to include in fewer of them.
#include <strings.h>

#include "advice/rules.h"
#include "base/path.h"
#include "base/quantity.h"
#include "compile/ranking.h"

enum {
    HEADERS_TRIED = 60,
    // Reading a precompiled header, and then what is used of it, takes about a tenth of parsing it.
    PRECOMPILED_SAVING_PERCENT = 90,
    SHORTEST_CLUE = 3,
};

struct candidate {
    uint32_t header;
    str path;
    const struct branch *commonest; // way to be included
    str clues[2];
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
static bool is_fragment(const struct profile *profile, const struct row *header)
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
        scenario_save(&scenario, unit, spent_ns / 100 * PRECOMPILED_SAVING_PERCENT);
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

static bool has_clue(const struct candidate *candidate, str name)
{
    for (size_t i = 0; i < COUNT_OF(candidate->clues); i++) {
        str clue = candidate->clues[i];
        for (size_t at = 0; clue.length >= SHORTEST_CLUE && at + clue.length <= name.length; at++)
            if (strncasecmp(name.data + at, clue.data, clue.length) == 0)
                return true;
    }
    return false;
}

// Traces do not say which declarations a unit uses. But a library's templates and functions are
// mostly named after its header or its folder, and newer traces say where a template is defined.
struct signs {
    bool *families, *function_families;
    int64_t count;
};

static void mark_by_place(const struct profile *profile, const struct candidate *candidate,
                          bool *families)
{
    struct map inside = {0}; // the header, and those that it is the first to include
    bool *below = memory_zeroed(profile->include_tree.count, sizeof *below);
    for (size_t i = 0; i < profile->include_tree.count; i++) {
        const struct branch *branch = &profile->include_tree.items[i];
        below[i] = branch->row == candidate->header ||
                   (branch->parent != NO_INDEX && below[branch->parent]);
        // What the standard library brings along, anything else would have brought too.
        bool is_shared =
            branch->row != candidate->header && str_contains(path_of(profile, branch), "/c++/");
        if (below[i] && !is_shared)
            map_put(&inside, profile->headers.items[branch->row].name, 0);
    }
    struct map verdicts = {0};
    VEC_EACH (row, &profile->templates) {
        uint32_t verdict = row->place ? map_get(&verdicts, row->place) : false;
        if (verdict == MAP_ABSENT) {
            name_id file =
                names_intern(profile->names, place_file(profile_text(profile, row->place)));
            map_put(&verdicts, row->place, verdict = map_get(&inside, file) != MAP_ABSENT);
        }
        families[row->family] |= verdict;
    }
    map_free(&verdicts);
    map_free(&inside);
    free(below);
}

static struct signs find_signs(const struct profile *profile, const struct candidate *candidate,
                               struct arena *arena)
{
    struct signs signs = {ARENA_ARRAY(arena, bool, profile->families.count),
                          ARENA_ARRAY(arena, bool, profile->function_families.count), 0};
    mark_by_place(profile, candidate, signs.families);
    for (size_t i = 0; i < profile->families.count; i++) {
        signs.families[i] |=
            has_clue(candidate, profile_text(profile, profile->families.items[i].name));
        signs.count += signs.families[i];
    }
    for (size_t i = 0; i < profile->function_families.count; i++) {
        name_id name = profile->function_families.items[i].name;
        uint32_t family = map_get(&profile->families.by_name, name);
        str text = profile_text(profile, name);
        signs.function_families[i] = (family != MAP_ABSENT && signs.families[family]) ||
                                     (has_clue(candidate, text) && !str_starts(text, "_GLOBAL_"));
    }
    return signs;
}

// Merely parsing a header instantiates some of its templates, but makes no code from them.
static bool shows_use(const struct profile *profile, const struct unit *unit,
                      const struct signs *signs, int64_t header_ns)
{
    int64_t template_ns = 0;
    VEC_EACH (index, &unit->passes) {
        const struct pass *pass = &profile->passes.items[*index];
        VEC_EACH (cost, &pass->costs[ROW_FUNCTION_FAMILY])
            if (signs->function_families[cost->row])
                return true;
        VEC_EACH (cost, &pass->costs[ROW_FAMILY])
            template_ns += signs->families[cost->row] ? cost->self_ns : 0;
    }
    return template_ns > header_ns / 4;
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
    const struct signs signs = find_signs(profile, candidate, &scratch);
    struct scenario scenario = advisor_scenario(advisor);
    const struct unit *example = NULL;
    int64_t units = 0, idle_units = 0;
    VEC_EACH (unit, &profile->units) {
        int64_t spent_ns = header_ns(profile, unit, candidate->header);
        units += spent_ns > 0;
        if (spent_ns && signs.count && !shows_use(profile, unit, &signs, spent_ns)) {
            scenario_save(&scenario, unit, spent_ns);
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
        idle_units == 1 ? "s" : "", advisor_path(advisor, str_from(example->name)),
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

static struct candidate describe_candidate(const struct profile *profile,
                                           const struct branch *commonest)
{
    str path = path_of(profile, commonest), folder = path_name(path_folder(path));
    bool is_telling = profile_is_system_path(profile, path) && !str_is(folder, "include") &&
                      !str_contains(path, "/c++/");
    return (struct candidate){commonest->row,
                              path,
                              commonest,
                              {path_stem(path_name(path)), is_telling ? folder : STR("")}};
}

// The costliest come first, and so before what they include, which is then not mentioned again.
void advise_on_headers(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    struct arena arena = {0};
    struct ranking ranking = rank_rows(profile, &profile->headers, MEASURE_TOTAL, 0, &arena);
    const struct chains *chains = rank_chains(profile, &arena);
    struct map precompiled = {0}, cut = {0};
    for (size_t i = 0, tried = 0; i < ranking.count && tried < HEADERS_TRIED; i++) {
        const struct branch *commonest = chains[ranking.rows[i] - profile->headers.items].best[0];
        if (!advisor_may_matter(advisor, ranking.rows[i]->total_ns))
            break;
        if (!commonest || is_fragment(profile, ranking.rows[i]) ||
            !is_in_reach(profile, commonest) || is_below_any(profile, commonest, &cut))
            continue;
        const struct candidate candidate = describe_candidate(profile, commonest);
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
