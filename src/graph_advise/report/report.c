#include "graph_advise/report/report.h"

#include "graph_advise/analysis/wording.h"

enum {
    USUAL_ROWS = 5
};

const char *const idle_titles[IDLE_COUNT] = {
    [IDLE_LAUNCH] = "Idle between launches",
    [IDLE_BLOCKER] = "Idle around blocking calls",
    [IDLE_HOST] = "Idle in the host's long pauses",
    [IDLE_DEVICE] = "Idle with work already issued",
};

struct page {
    struct document *document;
    struct arena *arena;
    const struct assessment *device;
    size_t limit;
    bool has_figures;
};

static void add_findings(struct document *document, const finding_list *findings)
{
    VEC_EACH (finding, findings)
        document_finding(document, finding);
}

// A page sets a fact's opening figure large, which one end of a range must not be.
static const char *describe_range(const struct page *page, struct estimate estimate)
{
    const char *range = wording_estimate(estimate, page->arena);
    return str_contains(str_from(range), " to ") ? arena_printf(page->arena, "from %s", range)
                                                 : range;
}

static const char *describe_gain(const struct page *page, struct estimate estimate)
{
    double period = (double)page->device->period_ns;
    double least = period / (double)MAX(estimate.high_ns, 1),
           most = period / (double)MAX(estimate.low_ns, 1);
    const char *range = describe_range(page, estimate);
    if (most < 1.01)
        return arena_printf(page->arena, "%s: no gain", range);
    if (least < 1.005)
        return arena_printf(page->arena, "%s: at most %.2f times as fast", range, most);
    int decimals = least < 2 ? 2 : 1;
    return arena_printf(page->arena, "%s: %.*f to %.*f times as fast", range, decimals, least,
                        decimals, most);
}

static void add_summary(const struct page *page)
{
    const struct assessment *device = page->device;
    struct arena *arena = page->arena;
    document_heading(page->document, arena_printf(arena, "%s: %s", verdict_name(device->verdict),
                                                  device->evidence));
    document_remark(page->document, wording_device(device, arena));
    if (!device->is_judged)
        return;
    struct table *facts = document_facts(page->document);
    table_fact(facts, "Period", "%s%s", quantity_fine_duration(arena, device->period_ns),
               device->is_repeating ? ", the median on the GPU's side" : " on the GPU's side");
    table_fact(facts, "GPU busy", "%s, or %s; the median operation takes %s",
               quantity_fine_duration(arena, device->gpu_ns),
               quantity_share(arena, device->gpu_ns, device->period_ns),
               quantity_fine_duration(arena, device->kernel_ns));
    if (device->launched && device->launch_interval_ns)
        table_fact(facts, "Host", "%s from launch to launch, and %s ahead of the GPU (medians)",
                   quantity_fine_duration(arena, device->launch_interval_ns),
                   quantity_fine_duration(arena, MAX(device->lead_ns, 0)));
    table_fact(facts, device->graphs.ops ? "All in graphs" : "With a graph", "%s",
               describe_gain(page, device->predicted));
    if (device->stalls > 1) {
        double stall_ns = (double)device->stall_ns / (double)device->steps.count;
        table_fact(facts, "With the stalls", "at most %.2f times as fast",
                   ((double)device->period_ns + stall_ns) /
                       ((double)device->predicted.low_ns + stall_ns));
    }
}

static void add_time(const struct page *page)
{
    const struct assessment *device = page->device;
    document_heading(page->document, "Where the step's time goes");
    if (page->has_figures)
        document_figure(page->document, figure_of_step(device, 0, page->arena));
    struct table *table =
        DOCUMENT_TABLE(page->document, column_text("The GPU is"), column_number("Time"),
                       column_number("Share"), column_optional(column_text(""), 1));
    for (int part = -1; part < IDLE_COUNT; part++) {
        int64_t time_ns = part < 0 ? device->gpu_ns : device->idle_ns[part];
        if (part < 0 || time_ns)
            TABLE_ROW(table, cell_text(part < 0 ? "Busy" : idle_titles[part]),
                      cell_number(quantity_fine_duration(page->arena, time_ns), (double)time_ns),
                      cell_share(table, time_ns, device->period_ns),
                      cell_bar(table, time_ns, device->period_ns));
    }
    for (size_t i = 0; i < report_shown(device->pauses.count, page->limit); i++) {
        const struct pause *pause = &device->pauses.items[i];
        const char *cause = wording_pause(device, pause, page->arena);
        document_item(page->document, "A pause idles the GPU for %s before operation %s%s%s.",
                      quantity_duration(page->arena, pause->idle_ns),
                      quantity_count(page->arena, pause->op - device->step.first + 1),
                      cause ? ", in " : "", cause ? cause : "");
    }
}

static void add_step(const struct page *page)
{
    const struct assessment *device = page->device;
    struct arena *arena = page->arena;
    int64_t kernels = 0;
    for (uint32_t i = device->step.first; i < device->step.end; i++)
        kernels += device->ops[i].kind == OP_KERNEL;
    document_heading(page->document, device->graphs.ops || device->verdict == VERDICT_GPU_BOUND
                                         ? "The step"
                                         : "What to capture");
    struct table *facts = document_facts(page->document);
    table_fact(facts, "Length", "%s, with %s",
               quantity_of(arena, slice_length(device->step), "operation"),
               quantity_of(arena, kernels, "kernel"));
    if (device->is_repeating)
        table_fact(facts, "Repeats", "%s", quantity_of(arena, device->repeats, "time"));
    if (device->layers)
        table_fact(facts, "Layers", "%s of %s inside the one step",
                   quantity_of(arena, device->layers, "repeat"),
                   quantity_of(arena, device->layer_ops, "operation"));
    const char *site = wording_site(device, &device->step_site, arena);
    if (site)
        table_fact(facts, "Inside", "%s", site);
    table_fact(facts, "First", "%s",
               wording_op(device, device->ops[device->step.first].name, arena));
    table_fact(facts, "Last", "%s",
               wording_op(device, device->ops[device->step.end - 1].name, arena));
}

static void add_blockers(const struct page *page)
{
    const struct assessment *device = page->device;
    size_t count = device->blockers.count, shown = report_shown(count, page->limit);
    document_heading(page->document,
                     report_heading(page->arena, "What blocks capture", shown, count));
    if (!count)
        document_remark(
            page->document,
            !device->launched      ? "Without launch records, waits and allocation cannot be seen."
            : device->is_repeating ? "Nothing that the trace shows: no waits, blocking copies or "
                                     "allocation, and the steps are alike."
                                   : "Nothing that the trace shows: no waits, blocking copies or "
                                     "allocation.");
    for (size_t i = 0; i < shown; i++) {
        const struct blocker *blocker = &device->blockers.items[i];
        struct blocker_wording words = wording_blocker(device, blocker, page->arena);
        struct table *card = document_card(
            page->document,
            arena_printf(page->arena, "%zu. %s: %s", i + 1, words.title, words.subject),
            words.count);
        const char *site = wording_site(device, &blocker->site, page->arena);
        table_fact(card, "Cost", "%s", words.cost);
        if (site)
            table_fact(card, "Where", "%s", site);
        table_fact(card, "Fix", "%s", words.fix);
    }
}

static void add_stretches(const struct page *page)
{
    const struct assessment *device = page->device;
    size_t count = device->stretches.count, shown = report_shown(count, page->limit);
    if (!count || slice_length(device->stretches.items[0].slice) == slice_length(device->step))
        return;
    document_heading(page->document,
                     report_heading(page->arena,
                                    device->graphs.ops ? "Eager stretches between the graphs"
                                                       : "Stretches to capture as they are",
                                    shown, count));
    struct table *table = DOCUMENT_TABLE(
        page->document, column_number("Ops"), column_number("Times"),
        column_optional(column_number("At"), 1), column_optional(column_number("Busy"), 2),
        column_number("Idle"), column_name("First operation"));
    for (size_t i = 0; i < shown; i++) {
        const struct op_stretch *stretch = &device->stretches.items[i];
        const name_id *ranges = stretch->site.ranges;
        name_id site = ranges[ranges[RANGE_FRAME] ? RANGE_FRAME : RANGE_ANNOTATION];
        TABLE_ROW(table, cell_count(table, slice_length(stretch->slice)),
                  cell_count(table, stretch->times),
                  cell_count(table, stretch->slice.first - device->step.first + 1),
                  cell_duration(table, stretch->gpu_ns), cell_duration(table, stretch->idle_ns),
                  cell_code(wording_whole_op(device, device->ops[stretch->slice.first].name,
                                             page->arena)));
        if (site)
            table_add_note(table,
                           wording_plain(wording_name(device, site, page->arena), page->arena));
    }
}

static void add_saving(const struct page *page)
{
    const struct assessment *device = page->device;
    struct arena *arena = page->arena;
    struct estimate saved = {device->period_ns - device->predicted.high_ns,
                             device->period_ns - device->predicted.low_ns};
    document_heading(page->document, device->graphs.ops ? "What capturing the rest would save"
                                                        : "What a graph would save");
    struct table *facts = document_facts(page->document);
    table_fact(facts, "Saving", "%s a step%s", describe_range(page, saved),
               device->has_blocking_calls ? ", with the blocking calls left in place" : "");
    if (device->unblocked.low_ns < device->predicted.low_ns - device->predicted.low_ns / 100)
        table_fact(facts, "Period without blockers", "%s", describe_gain(page, device->unblocked));
    const char *cost = quantity_duration(arena, device->set_up_ns);
    if (device->break_even)
        table_fact(facts, "Repaid after", "%s, if capture and instantiation take %s",
                   quantity_of(arena, device->break_even, "replay"), cost);
    else
        table_fact(facts, "Repaid after", "perhaps never; capture and instantiation take about %s",
                   cost);
    add_findings(page->document, &device->findings[TOPIC_ESTIMATE]);
}

static void add_audit(const struct page *page)
{
    const struct graph_audit *audit = &page->device->graphs;
    struct arena *arena = page->arena;
    if (!audit->launches && !audit->instantiations && !page->device->findings[TOPIC_GRAPHS].count)
        return;
    document_heading(page->document, "Graphs in use");
    struct table *facts =
        audit->launches || audit->instantiations ? document_facts(page->document) : NULL;
    if (audit->launches) {
        table_fact(facts, "In graphs", "%s of the operations, and %s of the GPU's time",
                   quantity_share(arena, audit->ops, audit->ops + audit->eager_ops),
                   quantity_share(arena, audit->gpu_ns, audit->gpu_ns + audit->eager_gpu_ns));
        table_fact(
            facts, "Launches", "%.4g a step, of %s",
            (double)audit->launches / (double)page->device->steps.count,
            quantity_of(arena, audit->distinct, audit->distinct > 1 ? "different graph" : "graph"));
        table_fact(
            facts, "Median graph", "%s%s%s", quantity_of(arena, audit->median_nodes, "operation"),
            audit->median_launch_ns ? ", launched in " : "",
            audit->median_launch_ns ? quantity_duration(arena, audit->median_launch_ns) : "");
    }
    if (audit->instantiations)
        table_fact(facts, "Instantiated", "%s in the trace, taking %s%s",
                   quantity_of(arena, audit->instantiations, "time"),
                   quantity_duration(arena, audit->instantiate_ns),
                   audit->instantiations > 1 ? " each" : "");
    add_findings(page->document, &page->device->findings[TOPIC_GRAPHS]);
}

static void add_overview(const struct graph_advice *advice, struct document *document)
{
    struct arena *arena = &document->arena;
    document_heading(document, "All devices");
    struct table *table =
        DOCUMENT_TABLE(document, column_text("Verdict"), column_optional(column_number("Ops"), 1),
                       column_number("Period"), column_optional(column_number("Busy"), 3),
                       column_optional(column_number("With a graph"), 2), column_name("Device"));
    VEC_EACH (device, &advice->devices) {
        const struct cell none = cell_number("-", 0);
        bool has = device->is_judged;
        TABLE_ROW(table, cell_text(verdict_name(device->verdict)),
                  has ? cell_count(table, slice_length(device->step)) : none,
                  has ? cell_duration(table, device->period_ns) : none,
                  has ? cell_share(table, device->gpu_ns, device->period_ns) : none,
                  has ? cell_number(wording_estimate(device->predicted, arena),
                                    (double)device->predicted.high_ns)
                      : none,
                  cell_text(wording_device(device, arena)));
    }
}

// The ranks of one job mostly say the same thing.
static bool is_like_an_earlier(const struct graph_advice *advice, const struct assessment *device)
{
    for (const struct assessment *other = advice->devices.items; other < device; other++)
        if (other->verdict == device->verdict && device->is_judged &&
            slice_length(other->step) == slice_length(device->step) &&
            other->blockers.count == device->blockers.count &&
            llabs(other->period_ns - device->period_ns) <= other->period_ns / 10 &&
            llabs(other->gpu_ns - device->gpu_ns) <= other->period_ns / 10)
            return true;
    return false;
}

static void add_details(const struct page *page)
{
    static void (*const sections[])(const struct page *page) = {
        add_time, add_step, add_audit, add_blockers, add_stretches, add_saving};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (page->device->is_judged || sections[i] == add_audit)
            sections[i](page);
}

void graph_advice_document(const struct graph_advice *advice, size_t top, bool is_page,
                           struct document *document)
{
    struct arena *arena = &document->arena;
    struct page page = {document, arena, NULL, report_top(top, USUAL_ROWS), is_page};
    bool has_many = advice->devices.count > 1;
    int64_t passed_over = 0;
    document->title = "Would a graph help?";
    VEC_EACH (device, &advice->devices) {
        page.device = device;
        if (top && !is_page && is_like_an_earlier(advice, device)) {
            passed_over++;
            continue;
        }
        if (has_many)
            document_part(document, wording_device(device, arena));
        add_summary(&page);
        if (device == advice->devices.items)
            add_findings(document, &advice->findings);
        add_findings(document, &device->findings[TOPIC_TRACE]);
        if (has_many && device == advice->devices.items)
            add_overview(advice, document);
        add_details(&page);
    }
    if (passed_over) {
        document_heading(document, "The other devices");
        document_remark(document,
                        arena_printf(arena, "`--top 0` also details %s much like those above.",
                                     quantity_of(arena, passed_over, "device")));
    }
}
