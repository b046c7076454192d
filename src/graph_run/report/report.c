#include "graph_run/report/report.h"

#include "common/base/map.h"
#include "graph_run/report/drawing.h"

enum {
    MAX_NODES_IN_ORDER = 20 // as many rows as a page shows at first
};

// --- JSON

static json_t *with_location(json_t *object, struct source_location location)
{
    if (location.file)
        json_object_update_new(object,
                               json_pack("{so sI}", "file", json_text_or_null(location.file),
                                         "line", (json_int_t)location.line));
    return object;
}

static json_t *count_json(const struct launch_graph *graph, int64_t count)
{
    if (!graph->has_counts)
        return json_null();
    return json_integer(count);
}

static json_t *graph_json(const struct launch_graph *graph, size_t number)
{
    json_t *nodes = json_array();
    json_t *edges = json_array();
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct graph_node *node = &graph->nodes.items[i];
        json_t *object =
            json_pack("{sI so so so sb}", "id", (json_int_t)i, "type",
                      json_text_or_null(node->type), "name", json_text_or_null(node->kernel),
                      "details", json_text_or_null(node->details), "racing", node->is_racing);
        json_array_append_new(nodes, with_location(object, node->created_at));
        VEC_EACH (next, &node->next)
            json_array_append_new(edges, json_pack("[II]", (json_int_t)i, (json_int_t)*next));
    }
    json_t *object =
        json_pack("{sI sI sI so so so}", "id", (json_int_t)number, "depth",
                  (json_int_t)graph->depth, "width", (json_int_t)graph->width, "instantiations",
                  count_json(graph, graph->instantiations), "launches",
                  count_json(graph, graph->launches), "updates", count_json(graph, graph->updates));
    json_object_update_new(with_location(object, graph->instantiated_at),
                           json_pack("{so so}", "nodes", nodes, "edges", edges));
    return object;
}

static void add_finding_members(json_t *object, const struct graph_finding *item)
{
    json_t *nodes = json_array();
    json_t *locations = json_array();
    for (size_t i = 0; i < item->node_count; i++)
        json_array_append_new(nodes, json_integer(item->nodes[i]));
    VEC_EACH (location, &item->locations)
        json_array_append_new(locations, with_location(json_object(), *location));
    json_t *graph = item->graph == NO_INDEX ? json_null() : json_integer(item->graph + 1);
    json_object_update_new(
        object, json_pack("{so so so}", "graph", graph, "nodes", nodes, "locations", locations));
}

json_t *outcome_json(const struct run_outcome *outcome)
{
    json_t *graphs = json_array();
    for (size_t i = 0; i < outcome->graphs.count; i++)
        json_array_append_new(graphs, graph_json(&outcome->graphs.items[i], i + 1));
    finding_list plain = {0};
    VEC_EACH (item, &outcome->findings)
        VEC_PUSH(&plain, item->finding);
    json_t *findings = findings_json(&plain);
    VEC_FREE(&plain);
    for (size_t i = 0; i < outcome->findings.count; i++)
        add_finding_members(json_array_get(findings, i), &outcome->findings.items[i]);
    return json_pack("{si so si sb so so}", "schema", 1, "program",
                     json_text_or_null(outcome->program), "status", outcome->status, "checked",
                     outcome->was_checked, "graphs", graphs, "findings", findings);
}

// --- The document

// False if there is no graph, or a process crashed before it wrote its counts.
static bool count_launches(const struct run_outcome *outcome, int64_t *launches)
{
    VEC_EACH (graph, &outcome->graphs) {
        if (!graph->has_counts)
            return false;
        *launches += graph->launches;
    }
    return outcome->graphs.count > 0;
}

static const char *findings_summary(const struct run_outcome *outcome, struct arena *arena)
{
    int64_t errors = (int64_t)outcome_count(outcome, SEVERITY_ERROR);
    int64_t warnings = (int64_t)outcome_count(outcome, SEVERITY_WARNING);
    if (errors && warnings)
        return arena_printf(arena, "%s and %s", quantity_of(arena, errors, "error"),
                            quantity_of(arena, warnings, "warning"));
    if (errors)
        return quantity_of(arena, errors, "error");
    if (warnings)
        return quantity_of(arena, warnings, "warning");
    return outcome->was_checked ? "no findings" : "not checked";
}

const char *outcome_summary(const struct run_outcome *outcome, struct arena *arena)
{
    struct buffer text = {0};
    buffer_puts(&text, quantity_of(arena, (int64_t)outcome->graphs.count, "graph"));
    int64_t launches = 0;
    if (count_launches(outcome, &launches))
        buffer_printf(&text, ", %s %s", quantity_count(arena, launches),
                      launches == 1 ? "launch" : "launches");
    buffer_printf(&text, ": %s", findings_summary(outcome, arena));
    return buffer_finish(&text, arena);
}

void outcome_add_findings(const struct run_outcome *outcome, struct document *document)
{
    VEC_EACH (item, &outcome->findings) {
        struct finding finding = item->finding;
        if (item->node_count && outcome->graphs.count > 1)
            finding.message =
                arena_printf(&document->arena, "Graph %u: %s", item->graph + 1, finding.message);
        finding.message =
            arena_printf(&document->arena, "%s [%s]", finding.message, rule_names[finding.rule]);
        const char *target = NULL;
        if (item->node_count && item->graph < outcome->graphs.count &&
            item->nodes[0] < outcome->graphs.items[item->graph].nodes.count &&
            outcome->graphs.items[item->graph].nodes.count <= MAX_DRAWN_NODES)
            target = drawing_node_id(item->graph + 1, item->nodes[0], &document->arena);
        document_finding_at(document, &finding, target);
    }
}

static const char *finding_label(const struct graph_node *node)
{
    if (node->is_racing)
        return "race";
    if (node->has_bad_access)
        return "bad access";
    return "";
}

static void add_node(struct table *table, const struct graph_node *node, size_t id)
{
    TABLE_ROW(table, cell_text(arena_printf(table->arena, "%zu", id)), cell_text(node->type),
              cell_text(finding_label(node)), cell_text(node->details),
              cell_text(graph_node_origin(node, table->arena)),
              node->kernel ? cell_code(node->kernel) : cell_text(""));
}

// A long table begins with the nodes that have a finding.
static void add_nodes(const struct launch_graph *graph, struct document *document)
{
    struct table *table =
        DOCUMENT_TABLE(document, column_number("Node"), column_text("Type"), column_text("Finding"),
                       column_optional(column_text("Details"), 1),
                       column_optional(column_text("From"), 2), column_name("Kernel"));
    const struct graph_node *nodes = graph->nodes.items;
    bool is_short = graph->nodes.count <= MAX_NODES_IN_ORDER;
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (is_short || *finding_label(&nodes[i]))
            add_node(table, &nodes[i], i);
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (!is_short && !*finding_label(&nodes[i]))
            add_node(table, &nodes[i], i);
}

static void add_count(struct table *facts, const char *label, int64_t count)
{
    table_fact(facts, label, "%s", quantity_count(facts->arena, count));
}

static void add_graph(const struct launch_graph *graph, size_t number, struct document *document)
{
    struct arena *arena = &document->arena;
    document_heading(document, arena_printf(arena, "Graph %zu", number));
    struct table *facts = document_facts(document);
    table_fact(facts, "Instantiated at", "%s", location_text(graph->instantiated_at, arena));
    add_count(facts, "Nodes", (int64_t)graph->nodes.count);
    add_count(facts, "Depth", graph->depth);
    add_count(facts, "Width", graph->width);
    if (graph->has_counts) {
        add_count(facts, "Instantiations", graph->instantiations);
        add_count(facts, "Updates", graph->updates);
        add_count(facts, "Launches", graph->launches);
    }
    if (graph->nodes.count > MAX_DRAWN_NODES)
        document_remark(document,
                        "This graph is too large to draw here. Write a `.dot` report to see it.");
    else if (graph->nodes.count)
        document_graph(document, drawing_svg(graph, number, arena));
    if (graph->nodes.count)
        add_nodes(graph, document);
}

void outcome_document(const struct run_outcome *outcome, struct document *document)
{
    document->title = arena_printf(&document->arena, "Graphs of %s", outcome->program);
    document_heading(document, "Summary");
    struct table *facts = document_facts(document);
    add_count(facts, "Graphs", (int64_t)outcome->graphs.count);
    if (outcome->was_checked) {
        add_count(facts, "Errors", (int64_t)outcome_count(outcome, SEVERITY_ERROR));
        add_count(facts, "Warnings", (int64_t)outcome_count(outcome, SEVERITY_WARNING));
    } else {
        table_fact(facts, "Checks", "off");
    }
    table_fact(facts, "Exit status", "%d", outcome->status);
    if (outcome->findings.count)
        document_heading(document, "Findings");
    outcome_add_findings(outcome, document);
    for (size_t i = 0; i < outcome->graphs.count; i++)
        add_graph(&outcome->graphs.items[i], i + 1, document);
}
