// Advice on kernels that several units compile. Each unit has its own device code, so all of the
// work is done again.
#include "build_time/advice/rules.h"
#include "build_time/includes/clashes.h"
#include "build_time/model/kernels.h"
#include "build_time/model/source_index.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/symbols/family.h"
#include "common/symbols/symbol.h"

enum {
    MAX_FAMILIES_TRIED = 40,
    MAX_DECLARATIONS = 256,
    MAX_DECLARATION_LENGTH = 2000,
};

// One kernel of the build.
struct holding {
    uint32_t keeper; // the first unit that has it, which goes on compiling it
    uint32_t copies; // in units that are built as the keeper is; 0 if its symbol proves nothing
};

// Families that are repeated in the same units, as the kernels of one library call are.
struct duplicates {
    index_list families; // costliest first
    index_list units;    // that have a repeated kernel, in order
    const struct holding *holdings;
    int64_t instances;
};

typedef VEC(struct duplicates) duplicates_list;

// --- Which kernels are the same

// One source that is compiled twice has other macros, or it would not be.
static bool are_built_alike(const struct unit *first, const struct unit *second)
{
    if (first->source == second->source || first->archs.count != second->archs.count)
        return false;
    VEC_EACH (entry, &first->archs)
        if (!arch_list_find(&second->archs, entry->arch))
            return false;
    return true;
}

// Each unit has its own anonymous namespace, numbering of closures and main, all spelt alike.
static bool is_local_to_unit(str symbol)
{
    return str_contains(symbol, "_GLOBAL__N") || str_contains(symbol, "$_") ||
           str_contains(symbol, "Z4main");
}

static struct holding *find_holdings(const struct kernels *kernels, struct arena *arena)
{
    const struct profile *profile = kernels->profile;
    struct holding *holdings = ARENA_ARRAY(arena, struct holding, kernels->all.count);
    for (size_t i = 0; i < kernels->all.count; i++)
        holdings[i].keeper = NO_INDEX;
    VEC_EACH (batch, &kernels->batches) {
        VEC_EACH (copy, &batch->copies) {
            struct holding *holding = &holdings[copy->kernel];
            if (holding->keeper == NO_INDEX) {
                str symbol = profile_text(profile, kernels->all.items[copy->kernel].symbol);
                *holding = (struct holding){batch->unit, !is_local_to_unit(symbol)};
            } else if (holding->copies && are_built_alike(&profile->units.items[holding->keeper],
                                                          &profile->units.items[batch->unit])) {
                holding->copies++;
            }
        }
    }
    return holdings;
}

static bool is_repeated_in(const struct kernels *kernels, struct holding holding, uint32_t unit)
{
    const struct unit *units = kernels->profile->units.items;
    return holding.copies > 1 &&
           (unit == holding.keeper || are_built_alike(&units[holding.keeper], &units[unit]));
}

static struct duplicates find_duplicates(const struct kernels *kernels, uint32_t index,
                                         const struct holding *holdings, struct arena *arena)
{
    const struct kernel_family *family = &kernels->families.items[index];
    struct duplicates found = {.holdings = holdings};
    ARENA_PUSH(arena, &found.families, index);
    VEC_EACH (position, &family->batches) {
        const struct kernel_batch *batch = &kernels->batches.items[*position];
        bool has_repeat = false;
        VEC_EACH (copy, &batch->copies)
            has_repeat |= is_repeated_in(kernels, holdings[copy->kernel], batch->unit);
        if (has_repeat)
            ARENA_PUSH(arena, &found.units, batch->unit);
    }
    return found;
}

// Sources may each define their own static kernel of one name, and nvcc gives them one symbol.
static bool is_defined_in_header(struct kernels *kernels, struct kernel_family *family)
{
    kernel_family_locate(kernels, family);
    if (!family->location)
        return false;
    str file = path_name(location_file(str_from(family->location)));
    VEC_EACH (batch, &family->batches) {
        const struct unit *unit =
            &kernels->profile->units.items[kernels->batches.items[*batch].unit];
        if (str_equal(file, path_name(str_from(unit->path))))
            return false;
    }
    return true;
}

// One symbol may then stand for other code in each.
static bool is_configured_apart(struct clash_finder *finder, const struct kernel_family *family,
                                const index_list *units)
{
    return units_configure_apart(finder, units, location_file(str_from(family->location)));
}

static void keep_true_copies(struct kernels *kernels, struct clash_finder *finder,
                             struct duplicates *found)
{
    size_t kept = 0;
    VEC_EACH (index, &found->families) {
        struct kernel_family *family = &kernels->families.items[*index];
        if (!is_defined_in_header(kernels, family) ||
            is_configured_apart(finder, family, &found->units))
            continue;
        found->families.items[kept++] = *index;
        VEC_EACH (kernel, &family->instances)
            found->instances += found->holdings[*kernel].copies > 1;
    }
    found->families.count = kept;
}

static void add_duplicates(duplicates_list *list, struct duplicates found, struct arena *arena)
{
    VEC_EACH (other, list) {
        if (other->units.count == found.units.count &&
            memcmp(other->units.items, found.units.items, found.units.count * sizeof(uint32_t)) ==
                0) {
            ARENA_PUSH(arena, &other->families, found.families.items[0]);
            return;
        }
    }
    ARENA_PUSH(arena, list, found);
}

// --- The edit

// Whether nothing shows that the units end up in different programs or libraries.
static bool may_be_linked_together(struct kernels *kernels, const index_list *units)
{
    const struct profile *profile = kernels->profile;
    uint32_t consumer = unit_consumer(profile, &profile->units.items[units->items[0]]);
    size_t programs = 0;
    VEC_EACH (index, units) {
        const struct unit *unit = &profile->units.items[*index];
        programs += unit_defines_main(profile, unit);
        if (programs > 1 || unit_consumer(profile, unit) != consumer)
            return false;
    }
    return true;
}

static bool can_be_declared_extern(struct kernels *kernels, const struct kernel_family *family)
{
    const struct source_function *kernel = kernel_family_definition(kernels, family);
    if (!kernel || kernel->file->is_system || !family->parameters.count)
        return false;
    for (size_t i = kernel->first; i < kernel->name; i++)
        if (STR_IS_ANY(kernel->file->tokens.items[i].text, "static", "inline", "CUTLASS_GLOBAL"))
            return false;
    return true;
}

static bool uses_nvcc(const struct unit *unit)
{
    return unit->tools >> TOOL_NVCC & 1;
}

// False if an instance is too long to write, or involves a type that has no name.
static bool declare_batch(const struct kernels *kernels, const struct kernel_batch *batch,
                          const struct holding *holdings, string_list *lines, struct arena *arena)
{
    VEC_EACH (copy, &batch->copies) {
        struct holding holding = holdings[copy->kernel];
        if (!is_repeated_in(kernels, holding, batch->unit))
            continue;
        str symbol = profile_text(kernels->profile, kernels->all.items[copy->kernel].symbol);
        str name = str_from(symbol_display_name(symbol, arena));
        if (name.length > MAX_DECLARATION_LENGTH || str_contains(name, "'") ||
            lines->count == MAX_DECLARATIONS)
            return false;
        ARENA_PUSH(arena, lines,
                   arena_printf(arena, "%stemplate __global__ void %s;",
                                holding.keeper == batch->unit ? "" : "extern ", name.data));
    }
    return true;
}

// At the end of the source every type is declared, and compilers instantiate a function no sooner.
static bool edit_unit(struct kernels *kernels, const struct duplicates *found, uint32_t unit,
                      struct edit *edit, struct arena *arena)
{
    string_list lines = {0};
    VEC_EACH (family, &found->families) {
        VEC_EACH (position, &kernels->families.items[*family].batches) {
            const struct kernel_batch *batch = &kernels->batches.items[*position];
            if (batch->unit == unit &&
                !declare_batch(kernels, batch, found->holdings, &lines, arena))
                return false;
        }
    }
    struct edited_file file;
    const char *path =
        source_index_select(kernels_sources(kernels), &kernels->profile->units.items[unit]);
    if (!path || !edited_file_read(arena_copy(arena, str_from(path)), arena, &file))
        return false;
    const char *gap = str_ends(file.bytes, "\n") ? "\n" : "\n\n";
    const char *text = arena_printf(arena, "%s%s\n", gap, prose_join(arena, &lines, "\n"));
    edit_replace(edit, &file, file.bytes.length, 0, text, arena);
    return true;
}

static bool can_edit(struct kernels *kernels, const struct duplicates *found)
{
    VEC_EACH (family, &found->families)
        if (!can_be_declared_extern(kernels, &kernels->families.items[*family]))
            return false;
    return true;
}

static void write_edits(const struct profile *profile, const struct advice *advice,
                        struct arena *arena, edit_list *edits)
{
    struct kernels *kernels = profile_kernels(profile);
    const struct duplicates *found = advice->detail;
    if (!can_edit(kernels, found) || !may_be_linked_together(kernels, &found->units))
        return;
    struct edit edit = {.title = advice->title, .moves_code = true};
    VEC_EACH (unit, &found->units)
        if (!edit_unit(kernels, found, *unit, &edit, arena))
            return;
    if (uses_nvcc(&profile->units.items[found->units.items[0]]))
        ARENA_PUSH(arena, &edit.flags.added, "-static-global-template-stub=false");
    ARENA_PUSH(arena, edits, edit);
}

static const struct advice_rule duplicate_kernel = {.name = "duplicate-kernel",
                                                    .write_edits = write_edits};

// --- The advice

static void remove_copies(struct kernels *kernels, const struct duplicates *found,
                          struct scenario *scenario)
{
    bool *dropped = memory_zeroed(kernels->all.count, sizeof *dropped);
    VEC_EACH (family, &found->families) {
        VEC_EACH (position, &kernels->families.items[*family].batches) {
            const struct kernel_batch *batch = &kernels->batches.items[*position];
            VEC_EACH (copy, &batch->copies) {
                struct holding holding = found->holdings[copy->kernel];
                dropped[copy->kernel] =
                    holding.keeper != batch->unit && is_repeated_in(kernels, holding, batch->unit);
            }
            scenario_reduce(scenario, &kernels->profile->units.items[batch->unit],
                            kernel_batch_saving_ns(kernels, batch, dropped));
        }
    }
    free(dropped);
}

static const char *describe_change(const struct advisor *advisor, const struct duplicates *found)
{
    struct kernels *kernels = profile_kernels(advisor->profile);
    if (!may_be_linked_together(kernels, &found->units))
        return "Move the launch into a library that these programs link, behind a function that is "
               "not a template.";
    if (!can_edit(kernels, found))
        return "Move the launch into one source file, behind a function that is not a template, "
               "and call that from the others. A `static` kernel must move with it.";
    const char *flag = "";
    if (uses_nvcc(&advisor->profile->units.items[found->units.items[0]]))
        flag = " nvcc also needs `-static-global-template-stub=false`.";
    return arena_printf(advisor->arena,
                        "Instantiate each explicitly in one source, and declare it "
                        "`extern template __global__` in the others.%s",
                        flag);
}

static void try_duplicates(struct advisor *advisor, const struct duplicates *found)
{
    struct arena *arena = advisor->arena;
    struct kernels *kernels = profile_kernels(advisor->profile);
    const struct kernel_family *first = &kernels->families.items[found->families.items[0]];
    struct scenario scenario = advisor_scenario(advisor);
    remove_copies(kernels, found, &scenario);
    str name = profile_text(advisor->profile, first->name);
    struct advice advice = {.rule = &duplicate_kernel, .subject = name.data, .detail = found};
    if (!advisor_estimate(advisor, &scenario, &advice))
        return;
    advice.units = found->units;
    advisor_set_place(advisor, &advice, first->location);
    const char *others = "";
    if (found->families.count > 1)
        others = arena_printf(arena, " and %zu more", found->families.count - 1);
    advice.title =
        arena_printf(arena, "Compile %s%s once", prose_code(arena, family_last_part(name)), others);
    advice.evidence =
        arena_printf(arena, "%s compile the same %s, defined%s. The copies take %s.",
                     quantity_of(arena, (int64_t)found->units.count, "unit"),
                     quantity_of(arena, found->instances, "kernel"),
                     advisor_at(advisor, first->location), advisor_cost(advisor, advice.cpu_ns));
    advice.change = describe_change(advisor, found);
    VEC_PUSH(&advisor->found, advice);
}

// An upper bound, which spares small families the search of the sources.
static int64_t repeated_ns(const struct kernels *kernels, const struct duplicates *found)
{
    int64_t total_ns = 0;
    VEC_EACH (family, &found->families)
        VEC_EACH (kernel, &kernels->families.items[*family].instances)
            if (found->holdings[*kernel].copies > 1)
                total_ns += kernels->all.items[*kernel].total_ns;
    return total_ns;
}

void advise_on_duplicate_kernels(struct advisor *advisor)
{
    struct kernels *kernels = profile_kernels(advisor->profile);
    struct arena *arena = advisor->arena;
    const struct holding *holdings = find_holdings(kernels, arena);
    duplicates_list list = {0};
    for (uint32_t i = 0, tried = 0; i < kernels->families.count && tried < MAX_FAMILIES_TRIED;
         i++) {
        struct duplicates found = find_duplicates(kernels, i, holdings, arena);
        if (!found.units.count)
            continue;
        add_duplicates(&list, found, arena);
        tried++;
    }
    struct clash_finder *finder = clash_finder_create(advisor->profile);
    VEC_EACH (found, &list) {
        if (!advisor_may_matter(advisor, repeated_ns(kernels, found)))
            continue;
        keep_true_copies(kernels, finder, found);
        if (found->families.count)
            try_duplicates(advisor, found);
    }
    clash_finder_free(finder);
}
