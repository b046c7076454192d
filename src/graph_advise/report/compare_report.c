// The report of `graph compare`. docs/schemas/graph-compare.json describes its JSON.
#include "graph_advise/analysis/wording.h"
#include "graph_advise/report/report.h"

enum {
    DEFAULT_ROWS = 5
};

static const char *const side_titles[TRACE_SIDES] = {"Before", "After"};

static const char *headline(const struct graph_comparison *comparison, struct arena *arena)
{
    double speedup = comparison->speedup;
    const char *change = "No change";
    if (speedup > 1.005)
        change = arena_printf(arena, "%.2f times as fast", speedup);
    else if (speedup < 0.995)
        change = arena_printf(arena, "%.2f times as slow", 1 / speedup);
    const char *caveat = "";
    if (!comparison->is_same_work)
        caveat = ", but the traces do different work";
    return arena_printf(arena, "%s: %s → %s per step, measured on the GPU%s", change,
                        quantity_fine_duration(arena, comparison->period_ns[TRACE_BEFORE]),
                        quantity_fine_duration(arena, comparison->period_ns[TRACE_AFTER]), caveat);
}

static void add_sides(const struct graph_comparison *comparison, struct document *document)
{
    struct arena *arena = &document->arena;
    struct table *table = DOCUMENT_TABLE(
        document, column_text("Trace"), column_number("Period"), column_number("Busy"),
        column_number("Idle"), column_number("Ops"), column_optional(column_number("In graphs"), 2),
        column_optional(column_number("Repeats"), 1), column_text("Verdict"));
    for (int side = 0; side < TRACE_SIDES; side++) {
        const struct assessment *device = comparison->devices[side];
        const struct graph_audit *audit = &device->graphs;
        TABLE_ROW(
            table, cell_text(side_titles[side]), cell_duration(table, comparison->period_ns[side]),
            cell_duration(table, comparison->gpu_ns[side]),
            cell_duration(table, comparison->period_ns[side] - comparison->gpu_ns[side]),
            cell_count(table, slice_length(device->step) / comparison->steps_in_repeat[side]),
            cell_share(table, audit->ops, audit->ops + audit->eager_ops),
            cell_count(table, device->repeats), cell_text(verdict_name(device->verdict.kind)));
    }
    struct table *facts = document_facts(document);
    const struct assessment *before = comparison->devices[TRACE_BEFORE];
    table_fact(facts, "Before", "%s", wording_device(before, arena));
    table_fact(facts, "After", "%s", wording_device(comparison->devices[TRACE_AFTER], arena));
    if (!before->graphs.ops && comparison->devices[TRACE_AFTER]->graphs.ops)
        table_fact(facts, "Predicted", "a period of %s, from the first trace alone",
                   wording_estimate(before->estimate.predicted, arena));
}

static void add_changes(const struct graph_comparison *comparison, size_t limit,
                        struct document *document)
{
    struct arena *arena = &document->arena;
    size_t count = comparison->changes.count;
    size_t shown = report_shown(count, limit);
    if (!count)
        return;
    document_heading(document, report_heading(arena, "Operations that differ", shown, count));
    struct table *table = DOCUMENT_TABLE(document, column_number("Before"), column_number("After"),
                                         column_main("GPU time"), column_name("Operation"));
    for (size_t i = 0; i < shown; i++) {
        const struct op_change *change = &comparison->changes.items[i];
        int64_t time_ns = (int64_t)(change->time_ns[TRACE_AFTER] - change->time_ns[TRACE_BEFORE]);
        double before = change->count[TRACE_BEFORE], after = change->count[TRACE_AFTER];
        const char *time = arena_printf(arena, "%s%s", time_ns < 0 ? "-" : "+",
                                        quantity_fine_duration(arena, llabs(time_ns)));
        TABLE_ROW(table, cell_number(arena_printf(arena, "%g", before), before),
                  cell_number(arena_printf(arena, "%g", after), after),
                  cell_number(time, (double)time_ns), cell_code(change->name));
    }
}

void graph_comparison_document(const struct graph_comparison *comparison, size_t top, bool is_html,
                               struct document *document)
{
    document->title = "Did a graph help?";
    document_heading(document, headline(comparison, &document->arena));
    add_sides(comparison, document);
    VEC_EACH (finding, &comparison->findings)
        document_finding(document, finding);
    add_changes(comparison, report_top(top, DEFAULT_ROWS), document);
    if (!is_html)
        return;
    int64_t longer_ns = MAX(comparison->devices[TRACE_BEFORE]->timing.period_ns,
                            comparison->devices[TRACE_AFTER]->timing.period_ns);
    for (int side = 0; side < TRACE_SIDES; side++) {
        document_heading(document, side == TRACE_BEFORE ? "A step before" : "A step after");
        document_figure(document,
                        figure_of_step(comparison->devices[side], longer_ns, &document->arena));
    }
}

static json_t *side_json(const struct graph_comparison *comparison, int side)
{
    const struct assessment *device = comparison->devices[side];
    int64_t steps = comparison->steps_in_repeat[side];
    json_t *object = json_object();
    json_object_set_new(object, "trace", json_text_or_null(device->process->path));
    json_object_set_new(object, "device", json_integer(device->device));
    json_object_set_new(object, "verdict", json_string(verdict_name(device->verdict.kind)));
    json_object_set_new(object, "ops", json_integer(slice_length(device->step) / steps));
    json_object_set_new(object, "repeats", json_integer(device->repeats));
    json_object_set_new(object, "steps_in_repeat", json_integer(steps));
    json_object_set_new(object, "gpu_us", graph_json_us(comparison->gpu_ns[side]));
    return object;
}

static json_t *change_json(const struct op_change *change)
{
    json_t *object = json_object();
    json_object_set_new(object, "name", json_text_or_null(change->name));
    json_object_set_new(object, "before_count", json_decimal(change->count[TRACE_BEFORE]));
    json_object_set_new(object, "after_count", json_decimal(change->count[TRACE_AFTER]));
    json_object_set_new(object, "before_us", graph_json_us((int64_t)change->time_ns[TRACE_BEFORE]));
    json_object_set_new(object, "after_us", graph_json_us((int64_t)change->time_ns[TRACE_AFTER]));
    return object;
}

json_t *graph_comparison_json(const struct graph_comparison *comparison, size_t top)
{
    json_t *changes = json_array();
    for (size_t i = 0; i < report_shown(comparison->changes.count, report_top(top, 0)); i++)
        json_array_append_new(changes, change_json(&comparison->changes.items[i]));
    const int64_t *period_ns = comparison->period_ns;
    json_t *object = json_object();
    json_object_set_new(object, "schema", json_integer(1));
    json_object_set_new(object, "before_period_us", graph_json_us(period_ns[TRACE_BEFORE]));
    json_object_set_new(object, "after_period_us", graph_json_us(period_ns[TRACE_AFTER]));
    json_object_set_new(object, "speedup", json_decimal(comparison->speedup));
    json_object_set_new(object, "unprofiled_speedup",
                        graph_json_speedup(comparison->unprofiled_speedup));
    json_object_set_new(object, "same_work", json_boolean(comparison->is_same_work));
    json_object_set_new(object, "before", side_json(comparison, TRACE_BEFORE));
    json_object_set_new(object, "after", side_json(comparison, TRACE_AFTER));
    json_object_set_new(object, "changes", changes);
    json_object_set_new(object, "findings", findings_json(&comparison->findings));
    return object;
}
