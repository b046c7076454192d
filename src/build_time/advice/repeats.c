// The same instantiation in several units.
#include "build_time/advice/rules.h"
#include "build_time/model/query.h"
#include "build_time/model/ranking.h"
#include "common/base/quantity.h"

enum {
    TEMPLATES_TRIED = 40,
    MAX_DECLARATION_LENGTH = 200,
    // Compilers stop at this depth. And the costliest parents of templates can form a circle.
    MAX_CHAIN_LENGTH = 1024,
};

struct repeat {
    uint32_t row;
    uint32_t last_unit;
    int64_t units, total_ns;
    int64_t unit_ns, longest_unit_ns;
    bool is_told;
    int64_t unshared_ns; // in what it leads to in one unit only
};

typedef VEC(struct repeat) repeat_list;

static int64_t avoidable_ns(const struct repeat *repeat)
{
    return repeat->total_ns - repeat->longest_unit_ns;
}

static int compare_repeats(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    const struct repeat *first = a, *second = b;
    int order = COMPARE(avoidable_ns(second), avoidable_ns(first));
    return order ? order
                 : names_compare(profile->names, profile->templates.items[first->row].name,
                                 profile->templates.items[second->row].name);
}

static int64_t code_ns(const struct compiler_pass *pass)
{
    const int64_t *phase_ns = pass->times.phase_ns;
    return phase_ns[PHASE_IR] + phase_ns[PHASE_OPTIMIZE] + phase_ns[PHASE_CODEGEN];
}

// A function's code is also generated and optimised again. To choose candidates, it is enough to
// give it the share of that work that it has of the instantiating.
static int64_t rough_cost_ns(const struct compiler_pass *pass, const struct cost *cost)
{
    return cost->total_ns + quantity_scale(code_ns(pass), cost->total_ns,
                                           MAX(pass->times.instantiation_ns, cost->total_ns));
}

// For each family, the time that it takes at the request of `top`. The caller frees the result.
static int64_t *find_time_below(const struct profile *profile, uint32_t top)
{
    const struct branches *tree = &profile->family_tree;
    int64_t *below_ns = memory_zeroed(profile->families.count, sizeof *below_ns);
    bool *is_below = memory_zeroed(tree->count, sizeof *is_below);
    for (size_t i = 0; i < tree->count; i++) {
        const struct branch *branch = &tree->items[i];
        is_below[i] =
            branch->row == top || (branch->parent != NO_INDEX && is_below[branch->parent]);
        below_ns[branch->row] += is_below[i] ? branch->total_ns : 0;
    }
    free(is_below);
    return below_ns;
}

// The traces spell a template and its function differently, but not their families. So it is given
// its part of the code of each family that it leads to.
static int64_t closer_cost_ns(const struct profile *profile, const struct compiler_pass *pass,
                              uint32_t index, const int64_t *below_ns)
{
    const struct profile_row *row = &profile->templates.items[index];
    const struct cost *cost = costs_find(&pass->costs[ROW_TEMPLATE], index),
                      *family = costs_find(&pass->costs[ROW_FAMILY], row->family);
    if (!cost || !family || !cost_is_major(pass, cost))
        return 0;
    int64_t named_ns = 0, own_ns = 0;
    VEC_EACH (code, &pass->costs[ROW_FUNCTION_FAMILY]) {
        uint32_t maker =
            map_get(&profile->families.by_name, profile->function_families.items[code->row].name);
        int64_t total_ns =
            maker == MAP_ABSENT || row->is_class ? 0 : profile->families.items[maker].total_ns;
        named_ns += code->self_ns;
        own_ns +=
            total_ns ? quantity_scale(code->self_ns, MIN(below_ns[maker], total_ns), total_ns) : 0;
    }
    // What no function is named for is shared out too, within reason.
    own_ns = quantity_scale(own_ns, MIN(code_ns(pass), 2 * named_ns), named_ns);
    return cost->total_ns + quantity_scale(own_ns, cost->total_ns, family->total_ns);
}

static void add_pass(const struct compiler_pass *pass, repeat_list *repeats, struct map *index)
{
    VEC_EACH (cost, &pass->costs[ROW_TEMPLATE]) {
        if (!cost_is_major(pass, cost))
            continue;
        uint32_t place = map_get_or_put(index, cost->row, repeats->count);
        if (place >= repeats->count)
            VEC_PUSH(repeats, (struct repeat){.row = cost->row, .last_unit = NO_INDEX});
        struct repeat *repeat = &repeats->items[place];
        if (repeat->last_unit != pass->unit) {
            repeat->last_unit = pass->unit;
            repeat->unit_ns = 0;
            repeat->units++;
        }
        int64_t spent_ns = rough_cost_ns(pass, cost);
        repeat->total_ns += spent_ns;
        repeat->unit_ns += spent_ns;
        repeat->longest_unit_ns = MAX(repeat->longest_unit_ns, repeat->unit_ns);
    }
}

// A lambda, an unnamed type and anything in an anonymous namespace have no name that another unit
// could use, and nor has what is local to a function. Each compiler spells these in its own way.
static bool can_be_named(str name)
{
    static const char *const marks[] = {"(lambda",  "lambda [",   "{lambda",    "'lambda",
                                        "<lambda",  "(anonymous", "`anonymous", "(unnamed",
                                        "<unnamed", "_GLOBAL__N", "$_",         ")::"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (str_contains(name, marks[i]))
            return false;
    return true;
}

// Each unit's own anonymous namespace is another one, though it is spelt the same.
static bool is_each_units_own(str name)
{
    return str_contains(name, "anonymous namespace") || str_contains(name, "<unnamed>");
}

// "Gemm<float>" of "Gemm<float>::run", or "" if the name is not that of a plain member.
static str class_of(str name)
{
    size_t end = str_find_last(name, ">::");
    bool is_plain = end != STR_NOT_FOUND && !str_ends(name, ">");
    return is_plain ? str_take(name, end + 1) : STR("");
}

static const char *describe_change(const struct advisor *advisor, const struct profile_row *row)
{
    struct arena *arena = advisor->arena;
    str name = profile_text(advisor->profile, row->name), owner = class_of(name);
    if (row->is_class || !can_be_named(name))
        return arena_printf(
            arena,
            "Put the code that needs it into one source file, behind a plain function that "
            "the others call. It cannot be declared as instantiated elsewhere: %s.",
            row->is_class ? "every unit that uses a class needs its members"
                          : "it involves a type that has no name");
    str shown = owner.length ? owner : name;
    const char *spelling =
        shown.length <= MAX_DECLARATION_LENGTH ? arena_copy(arena, shown) : "NAME";
    const char *declaration = arena_printf(arena,
                                           owner.length ? "extern template class %s;"
                                                        : "extern template RESULT %s(PARAMETERS);",
                                           spelling);
    return arena_printf(
        arena,
        "Add %s to its header, and the same without `extern` to one source file. Its body must "
        "not be inline, which one inside a class is.%s%s",
        prose_code(arena, str_from(declaration)),
        row->device_ns ? " A `__device__` function also needs `-fgpu-rdc` or `-rdc=true`." : "",
        shown.length <= MAX_DECLARATION_LENGTH
            ? ""
            : arena_printf(arena, " `kernkit why %s` prints NAME.", query_tag(name, arena)));
}

// The first unit keeps the work.
static bool try_repeat(struct advisor *advisor, const struct repeat *repeat)
{
    const struct profile *profile = advisor->profile;
    const struct profile_row *row = &profile->templates.items[repeat->row];
    struct scenario scenario = advisor_scenario(advisor);
    int64_t total_ns = 0, *below_ns = find_time_below(profile, row->family);
    VEC_EACH (unit, &profile->units) {
        int64_t spent_ns = 0;
        VEC_EACH (pass, &unit->passes)
            spent_ns +=
                closer_cost_ns(profile, &profile->passes.items[*pass], repeat->row, below_ns);
        scenario_reduce(&scenario, unit, total_ns ? spent_ns : 0);
        total_ns += spent_ns;
    }
    free(below_ns);
    str name = profile_text(profile, row->name);
    bool declares = !row->is_class && can_be_named(name);
    struct advice advice = {.rule = declares ? "extern-template" : "repeated-instantiation",
                            .subject = name.data};
    if (!advisor_weigh(advisor, &scenario, &advice))
        return false;

    struct arena *arena = advisor->arena;
    advice.title = arena_printf(arena, "Instantiate %s once", advisor_code(advisor, row->name));
    advice.evidence = arena_printf(
        arena, "%s each instantiate it, for %s%s.", quantity_of(arena, repeat->units, "unit"),
        advisor_cost(advisor, total_ns), row->is_class ? "" : " with its code");
    advice.change = describe_change(advisor, row);
    VEC_PUSH(&advisor->found, advice);
    return true;
}

// Examples and tests often include one file after defining its types in their own ways. The
// templates in it then have the same names in each unit, and differ only in what they lead to.
static void find_unshared(const struct profile *profile, repeat_list *repeats,
                          const struct map *index)
{
    VEC_EACH (repeat, repeats) {
        uint32_t row =
            repeat->units == 1 ? profile->templates.items[repeat->row].longest_parent : NO_INDEX;
        for (size_t steps = 0; row != NO_INDEX && steps < MAX_CHAIN_LENGTH; steps++) {
            uint32_t place = map_get(index, row);
            struct repeat *outer = place == MAP_ABSENT ? NULL : &repeats->items[place];
            if (!outer || outer->units == 1)
                break;
            outer->unshared_ns = MIN(outer->unshared_ns + repeat->total_ns, outer->total_ns);
            row = profile->templates.items[row].longest_parent;
        }
    }
}

static bool is_shared(const struct repeat *repeat)
{
    return repeat->units > 1 && repeat->unshared_ns <= repeat->total_ns / repeat->units / 4;
}

// What a kernel asks for must stay where it can be inlined. And a lambda is spelt the same in every
// instantiation of the template around it, so it is the same only if that is.
static bool can_move(const struct advisor *advisor, const struct repeat *repeat,
                     const repeat_list *repeats, const struct map *index)
{
    const struct profile *profile = advisor->profile;
    const struct profile_row *row = &profile->templates.items[repeat->row];
    str name = profile_text(profile, row->name);
    bool is_named = can_be_named(name);
    if (!is_shared(repeat) || is_each_units_own(name))
        return false;
    for (size_t steps = 0; row->longest_parent != NO_INDEX && steps < MAX_CHAIN_LENGTH; steps++) {
        uint32_t place = map_get(index, row->longest_parent);
        const struct repeat *outer = place == MAP_ABSENT ? NULL : &repeats->items[place];
        row = &profile->templates.items[row->longest_parent];
        if (advisor_is_kernel(advisor, row->family) ||
            (outer && (outer->is_told || (!is_named && !is_shared(outer)))))
            return false;
    }
    return true;
}

void advise_on_repeats(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    repeat_list repeats = {0};
    struct map index = {0};
    VEC_EACH (unit, &profile->units)
        VEC_EACH (pass, &unit->passes)
            add_pass(&profile->passes.items[*pass], &repeats, &index);
    find_unshared(profile, &repeats, &index);
    VEC_SORT_WITH(&repeats, compare_repeats, profile);
    for (size_t i = 0; i < repeats.count; i++)
        map_put(&index, repeats.items[i].row, i);
    size_t tried = 0;
    VEC_EACH (repeat, &repeats) {
        if (tried == TEMPLATES_TRIED || !advisor_may_matter(advisor, avoidable_ns(repeat)))
            break;
        if (can_move(advisor, repeat, &repeats, &index)) {
            repeat->is_told = try_repeat(advisor, repeat);
            tried++;
        }
    }
    VEC_FREE(&repeats);
    map_free(&index);
}
