// Advice on compiling several sources as one unit, so that the headers they share are read once.
// For device code, which cannot have a precompiled header, nothing else does that.
#include "build_time/advice/rules.h"
#include "build_time/includes/clashes.h"
#include "build_time/includes/plan.h"
#include "build_time/includes/symbols.h"
#include "build_time/model/include_graph.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/base/quantity.h"

enum {
    MAX_UNITS_TRIED = 64,
    MAX_BATCH_SIZE = 8,
    MAX_BATCHES = 4,
    // A source joins a batch only if that saves this much of its time. One with much work of its
    // own is better left to another core.
    MIN_SAVING_PERCENT = 30,
};

static const struct advice_rule unity_build = {.name = "unity-build", .slows_rebuilds = true};

struct unity_source {
    uint32_t unit;
    uint64_t key; // equal for those that are compiled and linked alike
    int64_t header_ns, startup_ns;
    include_graphs graphs;
};

typedef VEC(struct unity_source) unity_sources;

struct unity_member {
    uint32_t unit;
    int64_t saved_ns;
};

struct unity_batch {
    uint64_t key;
    VEC(struct unity_member) members; // in the order in which they can be included
    int64_t saved_ns;
    struct map headers; // the set of its pairs of architecture and file
};

typedef VEC(struct unity_batch) unity_batches;

// --- The candidates

static bool is_candidate(const struct profile *profile, const struct unit *unit)
{
    return unit_has_device_code(profile, unit) && !unit->variant && unit->command != NO_INDEX &&
           !profile->commands.items[unit->command].status && include_plans_cover(profile, unit) &&
           is_own_file(profile, profile_text(profile, unit->source));
}

static int compare_sources(const void *a, const void *b)
{
    const struct unity_source *first = a, *second = b;
    int order = COMPARE(second->header_ns, first->header_ns);
    return order ? order : COMPARE(first->unit, second->unit);
}

static struct unity_source measure_source(const struct profile *profile, uint32_t position)
{
    const struct unit *unit = &profile->units.items[position];
    struct unity_source source = {.unit = position};
    VEC_EACH (index, &unit->passes) {
        const struct compiler_pass *pass = &profile->passes.items[*index];
        source.startup_ns += pass->charges.startup_ns;
        VEC_EACH (cost, &pass->costs[ROW_HEADER])
            source.header_ns += cost->self_ns;
    }
    return source;
}

// Those that spend most on headers.
static unity_sources find_sources(const struct profile *profile)
{
    unity_sources all = {0}, sources = {0};
    for (uint32_t i = 0; i < profile->units.count; i++) {
        const struct unit *unit = &profile->units.items[i];
        struct unity_source source = measure_source(profile, i);
        if (source.header_ns >= unit->times.total_ns / 100 * MIN_SAVING_PERCENT &&
            is_candidate(profile, unit))
            VEC_PUSH(&all, source);
    }
    VEC_SORT(&all, compare_sources);
    for (size_t i = 0; all.count > 1 && i < MIN(all.count, MAX_UNITS_TRIED); i++) {
        struct unity_source source = all.items[i];
        const struct unit *unit = &profile->units.items[source.unit];
        uint64_t target = unit_target_key(profile, unit);
        if (!target || unit_defines_main(profile, unit))
            continue;
        source.key = unit_command_key(profile, unit) ^ target ^
                     hash_key(path_extension(str_from(unit->path)));
        source.graphs = unit_include_graphs(profile, unit);
        VEC_PUSH(&sources, source);
    }
    VEC_FREE(&all);
    return sources;
}

// --- The batches

static int64_t saving_in(const struct unity_batch *batch, const struct unity_source *source)
{
    int64_t saved_ns = source->startup_ns;
    VEC_EACH (graph, &source->graphs)
        VEC_EACH (node, &graph->nodes)
            if (map_get(&batch->headers, map_pair(graph->arch, node->file)) != MAP_ABSENT)
                saved_ns += node->self_ns;
    return saved_ns;
}

// The last place in the batch at which the unit clashes with none, or NO_INDEX.
static uint32_t find_place(struct clash_finder *finder, const struct unity_batch *batch,
                           uint32_t unit)
{
    uint32_t place = 0;
    while (place < batch->members.count &&
           !units_clash(finder, batch->members.items[place].unit, unit))
        place++;
    for (size_t i = place; i < batch->members.count; i++)
        if (units_clash(finder, unit, batch->members.items[i].unit))
            return NO_INDEX;
    return place;
}

static void join(struct unity_batch *batch, const struct unity_source *source, uint32_t place,
                 int64_t saved_ns)
{
    VEC_PUSH(&batch->members, (struct unity_member){0});
    struct unity_member *member = &batch->members.items[place];
    memmove(member + 1, member, (batch->members.count - 1 - place) * sizeof *member);
    *member = (struct unity_member){source->unit, saved_ns};
    batch->saved_ns += saved_ns;
    VEC_EACH (graph, &source->graphs)
        VEC_EACH (node, &graph->nodes)
            map_put(&batch->headers, map_pair(graph->arch, node->file), 0);
}

// A source joins the batch in which it saves most, or begins one.
static void add_source(const struct profile *profile, struct clash_finder *finder,
                       unity_batches *batches, const struct unity_source *source, size_t size)
{
    struct unity_batch *best = NULL;
    uint32_t best_place = 0;
    int64_t best_ns = profile->units.items[source->unit].times.total_ns / 100 * MIN_SAVING_PERCENT;
    VEC_EACH (batch, batches) {
        if (batch->key != source->key || batch->members.count == size)
            continue;
        int64_t saved_ns = saving_in(batch, source);
        uint32_t place = saved_ns > best_ns ? find_place(finder, batch, source->unit) : NO_INDEX;
        if (place != NO_INDEX) {
            best = batch;
            best_place = place;
            best_ns = saved_ns;
        }
    }
    if (best) {
        join(best, source, best_place, best_ns);
        return;
    }
    VEC_PUSH(batches, (struct unity_batch){.key = source->key});
    join(VEC_LAST(batches), source, 0, 0);
}

static int compare_batches(const void *a, const void *b)
{
    const struct unity_batch *first = a, *second = b;
    int order = COMPARE(second->saved_ns, first->saved_ns);
    return order ? order : COMPARE(first->members.items->unit, second->members.items->unit);
}

static void drop_batches(unity_batches *batches, size_t kept)
{
    for (; batches->count > kept; batches->count--) {
        VEC_FREE(&VEC_LAST(batches)->members);
        map_free(&VEC_LAST(batches)->headers);
    }
}

static unity_batches find_batches(const struct profile *profile, struct clash_finder *finder,
                                  const unity_sources *sources, size_t size)
{
    unity_batches batches = {0};
    VEC_EACH (source, sources)
        add_source(profile, finder, &batches, source, size);
    VEC_SORT(&batches, compare_batches);
    size_t kept = 0;
    while (kept < MIN(batches.count, MAX_BATCHES) && batches.items[kept].saved_ns)
        kept++;
    drop_batches(&batches, kept);
    return batches;
}

// --- The advice

static const char *list_sources(const struct advisor *advisor, const struct unity_batch *batch)
{
    const struct profile *profile = advisor->profile;
    string_list names = {0};
    VEC_EACH (member, &batch->members) {
        str path = profile_text(profile, profile->units.items[member->unit].source);
        ARENA_PUSH(advisor->arena, &names,
                   prose_code(advisor->arena, profile_short_path(profile, path)));
    }
    return prose_list(advisor->arena, &names, " and ");
}

static void describe(const struct advisor *advisor, const unity_batches *batches,
                     struct advice *advice)
{
    struct arena *arena = advisor->arena;
    string_list lists = {0};
    int64_t sources = 0;
    VEC_EACH (batch, batches) {
        ARENA_PUSH(arena, &lists, list_sources(advisor, batch));
        sources += (int64_t)batch->members.count;
    }
    advice->subject = advisor->profile->units.items[batches->items->members.items->unit].path;
    advice->title = arena_printf(arena, "Compile %s as %s", quantity_of(arena, sources, "source"),
                                 quantity_of(arena, (int64_t)batches->count, "unit"));
    advice->evidence = arena_printf(
        arena,
        "They spend %s on headers that another of them reads too, and none of their names clash.",
        advisor_cost(advisor, advice->cpu_ns));
    advice->change =
        arena_printf(arena,
                     "In their place, compile one source that includes, in order, %s. An edit to "
                     "one of them then compiles the others too.",
                     prose_join(arena, &lists, "; and one that includes "));
}

// False if the build would wait longer, for want of units to keep its jobs busy.
static bool try_batches(struct advisor *advisor, const unity_batches *batches)
{
    const struct unit *units = advisor->profile->units.items;
    struct scenario scenario = advisor_scenario(advisor);
    VEC_EACH (batch, batches) {
        VEC_EACH (member, &batch->members) {
            scenario_reduce(&scenario, &units[member->unit], member->saved_ns);
            scenario_join(&scenario, &units[batch->members.items->unit], &units[member->unit]);
        }
    }
    if (scenario_run(&scenario) > advisor->wall_ns) {
        scenario_free(&scenario);
        return false;
    }
    struct advice advice = {.rule = &unity_build};
    if (advisor_estimate(advisor, &scenario, &advice)) {
        describe(advisor, batches, &advice);
        VEC_PUSH(&advisor->found, advice);
    }
    return true;
}

void advise_on_unity(struct advisor *advisor)
{
    unity_sources sources = find_sources(advisor->profile);
    struct clash_finder *finder = clash_finder_create(advisor->profile);
    bool is_settled = false;
    for (size_t size = MAX_BATCH_SIZE; size > 1 && !is_settled; size /= 2) {
        unity_batches batches = find_batches(advisor->profile, finder, &sources, size);
        is_settled = !batches.count || try_batches(advisor, &batches);
        drop_batches(&batches, 0);
        VEC_FREE(&batches);
    }
    clash_finder_free(finder);
    VEC_EACH (source, &sources)
        include_graphs_free(&source->graphs);
    VEC_FREE(&sources);
}
