#include "graph_run/report/journal.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/report/prose.h"
#include "common/symbols/symbol.h"
#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/report/source_lines.h"

// Sites and graphs are numbered within a process.
struct record {
    json_t *content;
    uint32_t process;
};

struct reader {
    struct outcome *outcome;
    struct arena *arena;
    VEC(struct record) records;
    struct map site_ids, graph_ids; // to places among the records, and among the graphs
    struct source_lines lines;
};

static uint64_t key_of(const struct record *record, int64_t number)
{
    return map_pair(record->process, (uint32_t)number);
}

static bool is_a(const struct record *record, const char *kind)
{
    const char *own = json_string_value(json_object_get(record->content, "record"));
    return own && strcmp(own, kind) == 0;
}

static void add_records(struct reader *reader, str text)
{
    while (text.length) {
        str line = str_next(&text, '\n');
        struct record record = {json_loadb(line.data, line.length, 0, NULL),
                                (uint32_t)reader->outcome->process_count};
        if (is_a(&record, "site"))
            map_put(&reader->site_ids, key_of(&record, json_member_count(record.content, "id")),
                    reader->records.count);
        VEC_PUSH(&reader->records, record);
    }
    reader->outcome->process_count++;
}

// The site's line, or with a `depth` of 1 the line that called its function. Before the lines are
// found, this only asks for them.
static struct location locate(struct reader *reader, const struct record *user, int64_t site,
                              int depth)
{
    uint32_t place = map_get(&reader->site_ids, key_of(user, site));
    json_t *frames = place == MAP_ABSENT
                         ? NULL
                         : json_object_get(reader->records.items[place].content, "frames");
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        const char *object = json_string_value(json_array_get(frame, 0));
        uint32_t id = source_lines_want(&reader->lines, object ? object : "",
                                        json_integer_value(json_array_get(frame, 1)));
        const struct frame *found = &reader->lines.frames.items[id];
        for (size_t j = 0; j < COUNT_OF(found->locations); j++)
            if (found->locations[j].file && !depth--)
                return found->locations[j];
    }
    return (struct location){0};
}

static struct location locate_member(struct reader *reader, const struct record *record,
                                     const json_t *object)
{
    return locate(reader, record, json_member_count(object, "site"), 0);
}

// The runtime numbers the nodes from 1, and has a step of its own after the last.
static bool read_node_number(const json_t *step, size_t node_count, uint32_t *number)
{
    *number = (uint32_t)json_integer_value(step) - 1;
    return *number < node_count;
}

static void read_graph(struct reader *reader, const struct record *record)
{
    struct graph graph = {.instantiated_at = locate_member(reader, record, record->content)};
    const json_t *steps = json_object_get(record->content, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i), *next = json_object_get(step, "next");
        const char *kernel = json_member_text(step, "kernel", reader->arena);
        struct graph_node node = {
            .type = json_member_text(step, "type", reader->arena),
            .details = json_member_text(step, "details", reader->arena),
            .kernel = *kernel ? symbol_readable(str_from(kernel), reader->arena) : NULL,
            .made_at = locate_member(reader, record, step),
        };
        uint32_t number = 0;
        for (size_t j = 0; j < json_array_size(next); j++)
            if (read_node_number(json_array_get(next, j), json_array_size(steps), &number))
                VEC_PUSH(&node.next, number);
        VEC_PUSH(&graph.nodes, node);
    }
    graph_measure(&graph);
    map_put(&reader->graph_ids, key_of(record, json_member_count(record->content, "id")),
            reader->outcome->graphs.count);
    VEC_PUSH(&reader->outcome->graphs, graph);
}

static uint32_t graph_id(const struct reader *reader, const struct record *record, const char *key)
{
    return map_get(&reader->graph_ids, key_of(record, json_member_count(record->content, key)));
}

static void read_counts(const struct reader *reader, const struct record *record)
{
    uint32_t id = graph_id(reader, record, "id");
    if (id == MAP_ABSENT)
        return;
    struct graph *graph = &reader->outcome->graphs.items[id];
    graph->has_counts = true;
    graph->instantiations = json_member_count(record->content, "instantiations");
    graph->launches = json_member_count(record->content, "launches");
    graph->updates = json_member_count(record->content, "updates");
}

static void put_with_names(str text, struct arena *arena, struct buffer *out)
{
    while (text.length) {
        buffer_append(out, str_next(&text, HIPRT_NAME_MARK[0]));
        str name = str_from(arena_copy(arena, str_next(&text, HIPRT_NAME_MARK[0])));
        if (name.length)
            buffer_puts(out, prose_code(arena, kernel_without_parameters(
                                                   str_from(symbol_readable(name, arena)))));
    }
}

static const char *read_message(struct reader *reader, const struct record *record,
                                struct graph_finding *item)
{
    struct buffer out = {0};
    for (str rest = str_from(json_member_text(record->content, "text", reader->arena));
         rest.length;) {
        int64_t site = 0;
        put_with_names(str_next(&rest, HIPRT_SITE_MARK[0]), reader->arena, &out);
        str number = str_next(&rest, HIPRT_SITE_MARK[0]);
        bool wants_caller = str_cut_suffix(&number, HIPRT_CALLER_MARK);
        if (!str_to_count(number, &site))
            continue;
        struct location location = locate(reader, record, site, 0),
                        caller = locate(reader, record, site, 1);
        buffer_puts(&out, location_text(location, reader->arena));
        if (location.file)
            VEC_PUSH(&item->locations, location);
        if (wants_caller && caller.file) {
            buffer_printf(&out, " (called from %s)", location_text(caller, reader->arena));
            VEC_PUSH(&item->locations, caller);
        }
    }
    return buffer_finish(&out, reader->arena);
}

static void mark_nodes(struct graph *graph, const json_t *steps, struct graph_finding *item)
{
    for (size_t i = 0; i < MIN(json_array_size(steps), COUNT_OF(item->nodes)); i++)
        item->node_count += read_node_number(json_array_get(steps, i), graph->nodes.count,
                                             &item->nodes[item->node_count]);
    bool is_race = item->node_count == 2;
    for (size_t i = 0; i < item->node_count; i++) {
        graph->nodes.items[item->nodes[i]].is_racing |= is_race;
        graph->nodes.items[item->nodes[i]].is_faulty |= !is_race;
    }
    if (is_race)
        VEC_PUSH(&graph->races, (struct graph_race){{item->nodes[0], item->nodes[1]}});
}

static bool read_finding(struct reader *reader, const struct record *record, struct error *error)
{
    const char *rule_name = json_member_text(record->content, "rule", reader->arena);
    enum rule rule;
    if (!rule_find(str_from(rule_name), &rule))
        return error_set(
            error, "the program reported the unknown rule '%s'; build it again with this kernkit",
            rule_name);
    struct graph_finding item = {.graph = graph_id(reader, record, "graph")};
    const char *severity = json_member_text(record->content, "severity", reader->arena);
    const char *message = read_message(reader, record, &item);
    struct location location = locate_member(reader, record, record->content);
    if (!location.file && item.locations.count)
        location = item.locations.items[0];
    item.finding = (struct finding){rule, SEVERITY_ERROR, message, location.file, location.line};
    for (enum severity i = 0; severity_names[i]; i++)
        item.finding.severity =
            strcmp(severity, severity_names[i]) == 0 ? i : item.finding.severity;
    if (item.graph != NO_INDEX)
        mark_nodes(&reader->outcome->graphs.items[item.graph],
                   json_object_get(record->content, "steps"), &item);
    VEC_PUSH(&reader->outcome->findings, item);
    return true;
}

// Workers write findings in any order.
static int compare_findings(const void *a, const void *b)
{
    const struct graph_finding *first = a, *second = b;
    int order = COMPARE(first->finding.severity, second->finding.severity);
    order = order ? order : COMPARE(first->graph, second->graph);
    order = order ? order
                  : COMPARE(map_pair(first->nodes[0], first->nodes[1]),
                            map_pair(second->nodes[0], second->nodes[1]));
    order = order ? order : COMPARE(first->finding.line, second->finding.line);
    return order ? order : strcmp(first->finding.message, second->finding.message);
}

// One line of source may be many instructions, and many processes may run it.
static void drop_repeats(struct outcome *outcome)
{
    size_t kept = 0;
    VEC_EACH (item, &outcome->findings) {
        if (kept && compare_findings(&outcome->findings.items[kept - 1], item) == 0)
            VEC_FREE(&item->locations);
        else
            outcome->findings.items[kept++] = *item;
    }
    outcome->findings.count = kept;
}

static bool interpret(struct reader *reader, bool wants_nodes, struct error *error)
{
    VEC_EACH (record, &reader->records)
        wants_nodes |= is_a(record, "finding");
    VEC_EACH (record, &reader->records)
        if (wants_nodes && is_a(record, "site"))
            locate(reader, record, json_member_count(record->content, "id"), 0);
    source_lines_find(&reader->lines, reader->arena);
    VEC_EACH (record, &reader->records) {
        if (is_a(record, "graph"))
            read_graph(reader, record);
        else if (is_a(record, "counts"))
            read_counts(reader, record);
        else if (is_a(record, "finding") && !read_finding(reader, record, error))
            return false;
    }
    VEC_SORT(&reader->outcome->findings, compare_findings);
    drop_repeats(reader->outcome);
    return true;
}

bool journal_read(const char *folder, bool wants_nodes, struct outcome *outcome,
                  struct error *error)
{
    struct reader reader = {.outcome = outcome, .arena = &outcome->arena};
    string_list names = {0};
    bool ok = folder_list(folder, reader.arena, &names, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        str text;
        ok = file_read(path_join(reader.arena, folder, names.items[i]), reader.arena, &text, error);
        if (ok)
            add_records(&reader, text);
    }
    if (ok)
        ok = interpret(&reader, wants_nodes, error);
    VEC_EACH (record, &reader.records)
        json_decref(record->content);
    VEC_FREE(&reader.records);
    VEC_FREE(&names);
    map_free(&reader.site_ids);
    map_free(&reader.graph_ids);
    source_lines_free(&reader.lines);
    return ok;
}
