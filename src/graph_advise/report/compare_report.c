// The answer of `graph compare`. docs/schemas/graph-compare.json describes its JSON.
#include "graph_advise/analysis/compare.h"
#include "graph_advise/analysis/wording.h"
#include "graph_advise/report/report.h"

enum {
    USUAL_ROWS = 5
};

static const char *headline(const struct graph_comparison *comparison, struct arena *arena)
{
    double speedup = comparison->speedup;
    const char *change = speedup > 1.005   ? arena_printf(arena, "%.2f times as fast", speedup)
                         : speedup < 0.995 ? arena_printf(arena, "%.2f times as slow", 1 / speedup)
                                           : "No change";
    return arena_printf(arena, "%s: %s → %s a step, on the GPU's side%s", change,
                        quantity_fine_duration(arena, comparison->period_ns[TRACE_BEFORE]),
                        quantity_fine_duration(arena, comparison->period_ns[TRACE_AFTER]),
                        comparison->is_same_work ? "" : ", but for different work");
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
        TABLE_ROW(table, cell_text(side ? "After" : "Before"),
                  cell_duration(table, comparison->period_ns[side]),
                  cell_duration(table, comparison->gpu_ns[side]),
                  cell_duration(table, comparison->period_ns[side] - comparison->gpu_ns[side]),
                  cell_count(table, slice_length(device->step) / comparison->steps_in_repeat[side]),
                  cell_share(table, audit->ops, audit->ops + audit->eager_ops),
                  cell_count(table, device->repeats), cell_text(verdict_name(device->verdict)));
    }
    struct table *facts = document_facts(document);
    const struct assessment *before = comparison->devices[TRACE_BEFORE];
    table_fact(facts, "Before", "%s", wording_device(before, arena));
    table_fact(facts, "After", "%s", wording_device(comparison->devices[TRACE_AFTER], arena));
    if (!before->graphs.ops && comparison->devices[TRACE_AFTER]->graphs.ops)
        table_fact(facts, "Predicted", "a period of %s, from the first trace alone",
                   wording_estimate(before->predicted, arena));
}

static void add_changes(const struct graph_comparison *comparison, size_t limit,
                        struct document *document)
{
    struct arena *arena = &document->arena;
    size_t count = comparison->changes.count, shown = report_shown(count, limit);
    if (!count)
        return;
    document_heading(document, report_heading(arena, "Operations that differ", shown, count));
    struct table *table = DOCUMENT_TABLE(document, column_number("Before"), column_number("After"),
                                         column_number("GPU time"), column_name("Operation"));
    for (size_t i = 0; i < shown; i++) {
        const struct op_change *change = &comparison->changes.items[i];
        int64_t time_ns = (int64_t)(change->time_ns[TRACE_AFTER] - change->time_ns[TRACE_BEFORE]);
        TABLE_ROW(table, cell_number(arena_printf(arena, "%g", change->count[0]), change->count[0]),
                  cell_number(arena_printf(arena, "%g", change->count[1]), change->count[1]),
                  cell_number(arena_printf(arena, "%s%s", time_ns < 0 ? "-" : "+",
                                           quantity_fine_duration(arena, llabs(time_ns))),
                              (double)time_ns),
                  cell_code(change->name));
    }
}

void graph_comparison_document(const struct graph_comparison *comparison, size_t top, bool is_page,
                               struct document *document)
{
    document->title = "Did a graph help?";
    document_heading(document, headline(comparison, &document->arena));
    add_sides(comparison, document);
    VEC_EACH (finding, &comparison->findings)
        document_finding(document, finding);
    add_changes(comparison, report_top(top, USUAL_ROWS), document);
    int64_t longer_ns = MAX(comparison->devices[TRACE_BEFORE]->period_ns,
                            comparison->devices[TRACE_AFTER]->period_ns);
    for (int side = 0; is_page && side < TRACE_SIDES; side++) {
        document_heading(document, side ? "A step after" : "A step before");
        document_figure(document,
                        figure_of_step(comparison->devices[side], longer_ns, &document->arena));
    }
}

static json_t *side_json(const struct graph_comparison *comparison, int side)
{
    const struct assessment *device = comparison->devices[side];
    return json_pack("{so si ss sI sI sI so}", "trace", json_text_or_null(device->process->path),
                     "device", device->device, "verdict", verdict_name(device->verdict), "ops",
                     (json_int_t)(slice_length(device->step) / comparison->steps_in_repeat[side]),
                     "repeats", (json_int_t)device->repeats, "steps_in_repeat",
                     (json_int_t)comparison->steps_in_repeat[side], "gpu_us",
                     graph_json_us(comparison->gpu_ns[side]));
}

json_t *graph_comparison_json(const struct graph_comparison *comparison, size_t top)
{
    json_t *changes = json_array();
    for (size_t i = 0; i < report_shown(comparison->changes.count, report_top(top, 0)); i++) {
        const struct op_change *change = &comparison->changes.items[i];
        json_array_append_new(
            changes, json_pack("{so so so so so}", "name", json_text_or_null(change->name),
                               "before_count", json_decimal(change->count[TRACE_BEFORE]),
                               "after_count", json_decimal(change->count[TRACE_AFTER]), "before_us",
                               graph_json_us((int64_t)change->time_ns[TRACE_BEFORE]), "after_us",
                               graph_json_us((int64_t)change->time_ns[TRACE_AFTER])));
    }
    return json_pack("{si so so so sb so so so so}", "schema", 1, "before_period_us",
                     graph_json_us(comparison->period_ns[TRACE_BEFORE]), "after_period_us",
                     graph_json_us(comparison->period_ns[TRACE_AFTER]), "speedup",
                     json_decimal(comparison->speedup), "same_work", comparison->is_same_work,
                     "before", side_json(comparison, TRACE_BEFORE), "after",
                     side_json(comparison, TRACE_AFTER), "changes", changes, "findings",
                     findings_json(&comparison->findings));
}
