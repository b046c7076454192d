// The report of `graph advise`, as a document for text, Markdown and HTML.
#include "graph_advise/report/report.h"

#include "graph_advise/analysis/wording.h"

enum {
    DEFAULT_ROWS = 5
};

const char *const idle_titles[IDLE_COUNT] = {
    [IDLE_LAUNCH] = "Idle between launches",
    [IDLE_BLOCKER] = "Idle around blocking calls",
    [IDLE_HOST] = "Idle during long host pauses",
    [IDLE_DEVICE] = "Idle with work already queued",
};

struct advice_writer {
    struct document *document;
    struct arena *arena;
    const struct assessment *device;
    size_t limit;
    bool is_html;
};

static void add_findings(struct document *document, const finding_list *findings)
{
    VEC_EACH (finding, findings)
        document_finding(document, finding);
}

// HTML shows a fact's leading number in large type. "from" keeps that from stressing a range's
// low end.
static const char *describe_range(const struct advice_writer *writer,
                                  struct estimate_range estimate)
{
    const char *range = wording_estimate(estimate, writer->arena);
    if (!str_contains(str_from(range), " to "))
        return range;
    return arena_printf(writer->arena, "from %s", range);
}

static const char *describe_gain(const struct advice_writer *writer, struct estimate_range estimate)
{
    struct graph_speedup speedup = estimate_speedup(&writer->device->estimate, estimate);
    return arena_printf(writer->arena, "%s: %s", describe_range(writer, estimate),
                        wording_speedup(speedup, writer->arena));
}

static void add_periods(const struct advice_writer *writer, struct table *facts)
{
    const struct assessment *device = writer->device;
    const struct graph_estimate *estimate = &device->estimate;
    struct arena *arena = writer->arena;
    const char *period = quantity_fine_duration(arena, device->timing.period_ns);
    if (device->is_repeating)
        table_fact(facts, "Period", "%s per step (median, measured on the GPU)", period);
    else
        table_fact(facts, "Period", "%s (measured on the GPU)", period);
    if (device->timing.period_ns - estimate->unprofiled_ns > device->timing.period_ns / 100)
        table_fact(facts, "Profiler off", "%s (estimated: %s)",
                   quantity_fine_duration(arena, estimate->unprofiled_ns),
                   wording_estimate(estimate->unprofiled, arena));
    const char *label = device->graphs.ops ? "All in graphs" : "With a graph";
    if (device->verdict.kind == VERDICT_LAUNCH_BOUND) // the heading has the gain
        table_fact(facts, label, "%s", describe_range(writer, estimate->predicted));
    else
        table_fact(facts, label, "%s", describe_gain(writer, estimate->predicted));
    if (device->stalls.count > 1) {
        double stall_ns = (double)device->stalls.extra_ns / (double)device->steps.count;
        table_fact(facts, "With the stalls", "at most %.2f times as fast",
                   ((double)estimate->unprofiled.high_ns + stall_ns) /
                       ((double)estimate->predicted.low_ns + stall_ns));
    }
}

static void add_summary(const struct advice_writer *writer)
{
    const struct assessment *device = writer->device;
    struct arena *arena = writer->arena;
    document_heading(writer->document,
                     arena_printf(arena, "%s: %s", verdict_name(device->verdict.kind),
                                  device->verdict.evidence));
    document_remark(writer->document, wording_device(device, arena));
    if (!device->verdict.has_step)
        return;
    struct table *facts = document_facts(writer->document);
    add_periods(writer, facts);
    table_fact(facts, "GPU busy", "%s, or %s; the median operation takes %s",
               quantity_fine_duration(arena, device->timing.gpu_ns),
               quantity_share(arena, device->timing.gpu_ns, device->timing.period_ns),
               quantity_fine_duration(arena, device->timing.op_ns));
    if (device->ops_with_calls && device->timing.launch_interval_ns)
        table_fact(facts, "Host", "%s from launch to launch, and %s ahead of the GPU (medians)",
                   quantity_fine_duration(arena, device->timing.launch_interval_ns),
                   quantity_fine_duration(arena, MAX(device->timing.lead_ns, 0)));
}

static void add_code(const struct advice_writer *writer)
{
    const struct assessment *device = writer->device;
    struct arena *arena = writer->arena;
    struct graph_code code = graph_code_of(device, arena);
    if (!code.diff)
        return;
    document_heading(writer->document, "What to write");
    const char *what = "the step";
    if (slice_length(code.ops) < slice_length(device->step))
        what = arena_printf(arena, "operations %s to %s of the step",
                            quantity_count(arena, code.ops.first - device->step.first + 1),
                            quantity_count(arena, code.ops.end - device->step.first));
    const char *site = wording_site(device, code.site, arena);
    if (site)
        what = arena_printf(arena, "%s, inside %s", what, site);
    const char *others = "";
    if (device->stretches.count > 1 || device->stretches.items[0].times > 1)
        others = " The estimate assumes a graph for each of the other stretches too.";
    document_remark(writer->document, arena_printf(arena, "Capture %s.%s", what, others));
    document_diff(writer->document, code.diff);
}

static void add_time_row(const struct advice_writer *writer, struct table *table, const char *title,
                         int64_t time_ns)
{
    int64_t period_ns = writer->device->timing.period_ns;
    TABLE_ROW(table, cell_text(title),
              cell_number(quantity_fine_duration(writer->arena, time_ns), (double)time_ns),
              cell_share(table, time_ns, period_ns), cell_bar(table, time_ns, period_ns));
}

static void add_pause(const struct advice_writer *writer, const struct pause *pause)
{
    struct arena *arena = writer->arena;
    const char *duration = quantity_duration(arena, pause->idle_ns);
    const char *op = quantity_count(arena, pause->op - writer->device->step.first + 1);
    const char *cause = wording_pause(writer->device, pause, arena);
    if (cause)
        document_item(writer->document,
                      "The GPU is idle for %s before operation %s, while the host is in %s.",
                      duration, op, cause);
    else
        document_item(writer->document,
                      "The GPU is idle for %s before operation %s, while the host pauses.",
                      duration, op);
}

static void add_time(const struct advice_writer *writer)
{
    const struct assessment *device = writer->device;
    document_heading(writer->document, "Where the step's time goes, as recorded");
    if (writer->is_html)
        document_figure(writer->document, figure_of_step(device, 0, writer->arena));
    struct table *table =
        DOCUMENT_TABLE(writer->document, column_text("The GPU is"), column_number("Time"),
                       column_number("Share"), column_optional(column_text(""), 1));
    add_time_row(writer, table, "Busy", device->timing.gpu_ns);
    for (enum idle_cause cause = 0; cause < IDLE_COUNT; cause++)
        if (device->timing.idle_ns[cause])
            add_time_row(writer, table, idle_titles[cause], device->timing.idle_ns[cause]);
    for (size_t i = 0; i < report_shown(device->pauses.count, writer->limit); i++)
        add_pause(writer, &device->pauses.items[i]);
}

// In a page, a click shows the whole name.
static void add_op_fact(const struct advice_writer *writer, struct table *facts, const char *label,
                        name_id name)
{
    if (writer->is_html)
        TABLE_ROW(facts, cell_text(label),
                  cell_code(wording_full_op(writer->device, name, writer->arena)));
    else
        table_fact(facts, label, "%s", wording_op(writer->device, name, writer->arena));
}

static void add_step(const struct advice_writer *writer)
{
    const struct assessment *device = writer->device;
    struct arena *arena = writer->arena;
    int64_t kernels = 0;
    for (uint32_t i = device->step.first; i < device->step.end; i++)
        if (device->ops[i].kind == OP_KERNEL)
            kernels++;
    const char *heading = "What to capture";
    if (device->graphs.ops || device->verdict.kind == VERDICT_GPU_BOUND)
        heading = "The step";
    document_heading(writer->document, heading);
    struct table *facts = document_facts(writer->document);
    table_fact(facts, "Length", "%s, including %s",
               quantity_of(arena, slice_length(device->step), "operation"),
               quantity_of(arena, kernels, "kernel"));
    if (device->is_repeating)
        table_fact(facts, "Repeats", "%s", quantity_of(arena, device->repeats, "time"));
    if (device->marks.trust)
        table_fact(facts, "Marked by", "%s", wording_name(device, device->marks.name, arena));
    if (device->layers)
        table_fact(facts, "Layers", "%s of %s within the step",
                   quantity_of(arena, device->layers, "repeat"),
                   quantity_of(arena, device->layer_ops, "operation"));
    const char *site = wording_site(device, &device->step_site, arena);
    if (site)
        table_fact(facts, "Inside", "%s", site);
    add_op_fact(writer, facts, "First", device->ops[device->step.first].name);
    add_op_fact(writer, facts, "Last", device->ops[device->step.end - 1].name);
}

static const char *describe_no_blockers(const struct assessment *device)
{
    if (!device->ops_with_calls)
        return "Unknown: synchronisation and allocation cannot be detected without launch records.";
    if (!device->is_repeating)
        return "Nothing in the trace: no synchronisation, blocking copies or allocation.";
    return "Nothing in the trace: no synchronisation, blocking copies, allocation or changes "
           "between steps.";
}

static void add_blockers(const struct advice_writer *writer)
{
    const struct assessment *device = writer->device;
    size_t count = device->blockers.count;
    size_t shown = report_shown(count, writer->limit);
    document_heading(writer->document,
                     report_heading(writer->arena, "What blocks capture", shown, count));
    if (!count)
        document_remark(writer->document, describe_no_blockers(device));
    for (size_t i = 0; i < shown; i++) {
        const struct blocker *blocker = &device->blockers.items[i];
        struct blocker_wording wording = wording_blocker(device, blocker, writer->arena);
        struct table *card = document_card(
            writer->document,
            arena_printf(writer->arena, "%zu. %s: %s", i + 1, wording.title, wording.subject),
            wording.count);
        const char *site = wording_site(device, &blocker->site, writer->arena);
        if (writer->is_html && strstr(wording.subject, "…"))
            add_op_fact(writer, card, "Name", blocker->name);
        table_fact(card, "Cost", "%s", wording.cost);
        if (site)
            table_fact(card, "Where", "%s", site);
        table_fact(card, "Fix", "%s", wording.fix);
    }
}

static void add_stretches(const struct advice_writer *writer)
{
    const struct assessment *device = writer->device;
    size_t count = device->stretches.count;
    size_t shown = report_shown(count, writer->limit);
    if (!count || slice_length(device->stretches.items[0].slice) == slice_length(device->step))
        return;
    const char *title = "Stretches that can be captured unchanged";
    if (device->graphs.ops)
        title = "Eager stretches between the graphs";
    document_heading(writer->document, report_heading(writer->arena, title, shown, count));
    struct table *table = DOCUMENT_TABLE(
        writer->document, column_number("Ops"), column_number("Times"),
        column_optional(column_number("At"), 1), column_optional(column_number("Busy"), 2),
        column_main("Idle"), column_name("First operation"));
    for (size_t i = 0; i < shown; i++) {
        const struct op_stretch *stretch = &device->stretches.items[i];
        name_id site = stretch->site.ranges[RANGE_FRAME];
        if (!site)
            site = stretch->site.ranges[RANGE_ANNOTATION];
        TABLE_ROW(table, cell_count(table, slice_length(stretch->slice)),
                  cell_count(table, stretch->times),
                  cell_count(table, stretch->slice.first - device->step.first + 1),
                  cell_duration(table, stretch->gpu_ns), cell_duration(table, stretch->idle_ns),
                  cell_code(wording_full_op(device, device->ops[stretch->slice.first].name,
                                            writer->arena)));
        if (site)
            table_add_note(table,
                           wording_plain(wording_name(device, site, writer->arena), writer->arena));
    }
}

static void add_saving(const struct advice_writer *writer)
{
    const struct assessment *device = writer->device;
    const struct graph_estimate *estimate = &device->estimate;
    struct arena *arena = writer->arena;
    const char *heading = "What a graph would save";
    if (device->graphs.ops)
        heading = "What capturing the rest would save";
    document_heading(writer->document, heading);

    struct table *facts = document_facts(writer->document);
    struct estimate_range saved = {
        MAX(estimate->unprofiled.low_ns - estimate->predicted.high_ns, 0),
        MAX(estimate->unprofiled.high_ns - estimate->predicted.low_ns, 0)};
    const char *condition = "";
    if (estimate->has_blocking_calls)
        condition = ", with the blocking calls left in place";
    if (saved.high_ns)
        table_fact(facts, "Saving", "%s per step%s", describe_range(writer, saved), condition);
    else
        table_fact(facts, "Saving", "none%s", condition);
    if (estimate->unblocked.low_ns < estimate->predicted.low_ns - estimate->predicted.low_ns / 100)
        table_fact(facts, "Period without blockers", "%s",
                   describe_gain(writer, estimate->unblocked));
    const char *cost = quantity_duration(arena, estimate->setup_ns);
    if (estimate->break_even)
        table_fact(facts, "Break-even", "%s, if capture and instantiation take %s",
                   quantity_of(arena, estimate->break_even, "replay"), cost);
    else
        table_fact(facts, "Break-even",
                   "may never be reached; capture and instantiation take about %s", cost);
    add_findings(writer->document, &device->findings[TOPIC_ESTIMATE]);
}

static void add_graph_launches(const struct advice_writer *writer, struct table *facts)
{
    const struct graph_audit *audit = &writer->device->graphs;
    struct arena *arena = writer->arena;
    table_fact(facts, "In graphs", "%s of the operations, and %s of the GPU time",
               quantity_share(arena, audit->ops, audit->ops + audit->eager_ops),
               quantity_share(arena, audit->gpu_ns, audit->gpu_ns + audit->eager_gpu_ns));
    double per_step = (double)audit->launches / (double)writer->device->steps.count;
    const char *noun = audit->distinct > 1 ? "different graph" : "graph";
    table_fact(facts, "Launches", "%.4g per step, of %s", per_step,
               quantity_of(arena, audit->distinct, noun));
    const char *size = quantity_of(arena, audit->median_nodes, "operation");
    if (audit->median_launch_ns)
        table_fact(facts, "Median graph", "%s, launched in %s", size,
                   quantity_duration(arena, audit->median_launch_ns));
    else
        table_fact(facts, "Median graph", "%s", size);
}

static void add_audit(const struct advice_writer *writer)
{
    const struct graph_audit *audit = &writer->device->graphs;
    const finding_list *findings = &writer->device->findings[TOPIC_GRAPHS];
    struct arena *arena = writer->arena;
    bool has_facts = audit->launches || audit->instantiations;
    if (!has_facts && !findings->count)
        return;
    document_heading(writer->document, "Graphs in use");
    if (has_facts) {
        struct table *facts = document_facts(writer->document);
        if (audit->launches)
            add_graph_launches(writer, facts);
        if (audit->instantiations)
            table_fact(facts, "Instantiated", "%s in the trace, taking %s%s",
                       quantity_of(arena, audit->instantiations, "time"),
                       quantity_duration(arena, audit->instantiate_ns),
                       audit->instantiations > 1 ? " each" : "");
    }
    add_findings(writer->document, findings);
}

static void add_overview(const struct graph_advice *advice, struct document *document)
{
    struct arena *arena = &document->arena;
    document_heading(document, "All devices");
    struct table *table =
        DOCUMENT_TABLE(document, column_text("Verdict"), column_optional(column_number("Ops"), 1),
                       column_main("Period"), column_optional(column_number("Busy"), 3),
                       column_optional(column_number("With a graph"), 2), column_name("Device"));
    VEC_EACH (device, &advice->devices) {
        struct cell verdict = cell_text(verdict_name(device->verdict.kind));
        struct cell name = cell_text(wording_device(device, arena));
        if (!device->verdict.has_step) {
            struct cell none = cell_number("-", 0);
            TABLE_ROW(table, verdict, none, none, none, none, name);
            continue;
        }
        struct estimate_range predicted = device->estimate.predicted;
        TABLE_ROW(table, verdict, cell_count(table, slice_length(device->step)),
                  cell_duration(table, device->timing.period_ns),
                  cell_share(table, device->timing.gpu_ns, device->timing.period_ns),
                  cell_number(wording_estimate(predicted, arena), (double)predicted.high_ns), name);
    }
}

static bool are_alike(const struct assessment *earlier, const struct assessment *device)
{
    if (earlier->verdict.kind != device->verdict.kind ||
        slice_length(earlier->step) != slice_length(device->step) ||
        earlier->blockers.count != device->blockers.count)
        return false;
    int64_t tolerance_ns = earlier->timing.period_ns / 10;
    return llabs(earlier->timing.period_ns - device->timing.period_ns) <= tolerance_ns &&
           llabs(earlier->timing.gpu_ns - device->timing.gpu_ns) <= tolerance_ns;
}

// The ranks of one job mostly give the same report.
static bool is_like_an_earlier_device(const struct graph_advice *advice,
                                      const struct assessment *device)
{
    if (!device->verdict.has_step)
        return false;
    for (const struct assessment *earlier = advice->devices.items; earlier < device; earlier++)
        if (are_alike(earlier, device))
            return true;
    return false;
}

static void add_details(const struct advice_writer *writer)
{
    if (!writer->device->verdict.has_step) {
        add_audit(writer);
        return;
    }
    add_code(writer);
    add_time(writer);
    add_step(writer);
    add_audit(writer);
    add_blockers(writer);
    add_stretches(writer);
    add_saving(writer);
}

void graph_advice_document(const struct graph_advice *advice, size_t top, bool is_html,
                           struct document *document)
{
    struct arena *arena = &document->arena;
    struct advice_writer writer = {document, arena, NULL, report_top(top, DEFAULT_ROWS), is_html};
    bool has_many_devices = advice->devices.count > 1;
    int64_t omitted = 0;
    document->title = "Would a graph help?";
    VEC_EACH (device, &advice->devices) {
        writer.device = device;
        if (top && !is_html && is_like_an_earlier_device(advice, device)) {
            omitted++;
            continue;
        }
        if (has_many_devices)
            document_part(document, wording_device(device, arena));
        add_summary(&writer);
        if (device == advice->devices.items)
            add_findings(document, &advice->findings);
        add_findings(document, &device->findings[TOPIC_TRACE]);
        if (has_many_devices && device == advice->devices.items)
            add_overview(advice, document);
        add_details(&writer);
    }
    if (omitted) {
        document_heading(document, "The other devices");
        document_remark(
            document,
            arena_printf(arena, "Not shown: %s with results like those above. `--top 0` shows all.",
                         quantity_of(arena, omitted, "device")));
    }
}
