#include "build_time/why/why_header.h"

#include "build_time/model/include_graph.h"
#include "common/base/quantity.h"

static const struct {
    const char *key, *title;
} readers[READER_COUNT] = {
    [READER_PREPROCESSOR] = {"preprocess", "preprocessors"},
    [READER_CUDAFE] = {"cudafe", "cudafe++"},
    [READER_CICC] = {"cicc", "cicc"},
    [READER_HOST_COMPILER] = {"host_compiler", "nvcc's host compiler"},
    [READER_GCC] = {"gcc", "gcc"},
    [READER_CLANG] = {"clang", "clang"},
};

static enum header_reader reader_of(const struct compiler_pass *pass)
{
    if (pass->tool == TOOL_CLANG)
        return READER_CLANG;
    if (pass->tool == TOOL_LAUNCHER)
        return READER_GCC;
    if (pass->step == PHASE_PREPROCESS)
        return READER_PREPROCESSOR;
    if (pass->step == PHASE_CUDAFE)
        return READER_CUDAFE;
    return pass->step == PHASE_CICC ? READER_CICC : READER_HOST_COMPILER;
}

// The cost of the header with that name, or null if it has no row.
static struct header_cost *cost_of(struct header_cost *costs, const struct profile *profile,
                                   name_id header)
{
    uint32_t row = map_get(&profile->headers.by_name, header);
    return row == MAP_ABSENT ? NULL : &costs[row];
}

static void add_savings(struct header_cost *costs, const struct profile *profile,
                        const struct unit *unit)
{
    include_graphs graphs = unit_include_graphs(profile, unit);
    VEC_EACH (graph, &graphs) {
        int64_t *saved_ns = include_graph_savings(graph);
        for (size_t node = 0; node < graph->nodes.count; node++) {
            struct header_cost *cost = cost_of(costs, profile, graph->nodes.items[node].file);
            if (!cost || !saved_ns[node])
                continue;
            cost->saved_ns += saved_ns[node];
            cost->is_upper_bound |= !graph->is_complete;
        }
        free(saved_ns);
    }
    include_graphs_free(&graphs);
}

static void add_pass(struct header_cost *costs, const struct profile *profile,
                     const struct compiler_pass *pass, struct arena *arena)
{
    VEC_EACH (in_pass, &pass->costs[ROW_HEADER])
        costs[in_pass->row].reader_ns[reader_of(pass)] += in_pass->total_ns;
    VEC_EACH (index, &pass->includes) {
        const struct include *include = &profile->includes.items[*index];
        struct header_cost *cost = include->from ? NULL : cost_of(costs, profile, include->to);
        if (!cost || include->is_forced)
            continue;
        if (!cost->sources.count || *VEC_LAST(&cost->sources) != pass->unit)
            ARENA_PUSH(arena, &cost->sources, pass->unit);
    }
}

struct header_cost *header_costs_find(const struct profile *profile, struct arena *arena)
{
    struct header_cost *costs = ARENA_ARRAY(arena, struct header_cost, profile->headers.count);
    for (size_t i = 0; i < profile->headers.count; i++)
        costs[i].apportioned_ns = profile->headers.items[i].apportioned_ns;
    VEC_EACH (unit, &profile->units) {
        VEC_EACH (pass, &unit->passes)
            add_pass(costs, profile, &profile->passes.items[*pass], arena);
        add_savings(costs, profile, unit);
    }
    return costs;
}

void header_cost_add_facts(const struct header_cost *cost, const struct profile *profile,
                           struct table *facts)
{
    struct arena *arena = facts->arena;
    string_list parts = {0};
    for (size_t i = 0; i < READER_COUNT; i++)
        if (cost->reader_ns[i])
            ARENA_PUSH(arena, &parts,
                       arena_printf(arena, "%s %s", readers[i].title,
                                    quantity_duration(arena, cost->reader_ns[i])));
    if (parts.count > 1)
        table_fact(facts, "Spent in", "%s", prose_join(arena, &parts, ", "));
    if (cost->apportioned_ns)
        table_fact(facts, "Apportioned", "%s of it, which the tools do not report by header",
                   quantity_duration(arena, cost->apportioned_ns));
    if (cost->saved_ns)
        table_fact(facts, "Without it", "%s%s less (%s), if the code needs nothing of it",
                   cost->is_upper_bound ? "at most " : "", quantity_duration(arena, cost->saved_ns),
                   quantity_share(arena, cost->saved_ns, profile->times.total_ns));
}

json_t *header_cost_json(const struct header_cost *cost)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < READER_COUNT; i++)
        if (cost->reader_ns[i])
            json_array_append_new(steps, json_pack("{ss so}", "name", readers[i].key, "total_us",
                                                   json_us(cost->reader_ns[i])));
    return json_pack("{so so so sb}", "steps", steps, "apportioned_us",
                     json_us(cost->apportioned_ns), "saved_us", json_us(cost->saved_ns),
                     "is_upper_bound", cost->is_upper_bound);
}
