#include "graph_run/report/journal.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/report/prose.h"
#include "common/symbols/symbol.h"
#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/report/source_lines.h"

// Sites and graphs are numbered within a process.
struct journal_record {
    json_t *content;
    uint32_t process;
};

struct journal_reader {
    struct run_outcome *outcome;
    struct arena *arena;
    VEC(struct journal_record) records;
    struct map site_ids, graph_ids; // to indexes of the records, and of the graphs
    struct source_lines lines;
};

static uint64_t key_of(const struct journal_record *record, int64_t number)
{
    return map_pair(record->process, (uint32_t)number);
}

static bool is_a(const struct journal_record *record, const char *kind)
{
    const char *actual = json_string_value(json_object_get(record->content, "record"));
    return actual && strcmp(actual, kind) == 0;
}

static void add_records(struct journal_reader *reader, str text)
{
    while (text.length) {
        str line = str_next(&text, '\n');
        struct journal_record record = {json_loadb(line.data, line.length, 0, NULL),
                                        (uint32_t)reader->outcome->process_count};
        if (is_a(&record, "site"))
            map_put(&reader->site_ids, key_of(&record, json_member_count(record.content, "id")),
                    reader->records.count);
        VEC_PUSH(&reader->records, record);
    }
    reader->outcome->process_count++;
}

static const json_t *frames_of(const struct journal_record *site)
{
    return json_object_get(site->content, "frames");
}

// A frame is ["OBJECT", ADDRESS].
static uint32_t frame_id(struct journal_reader *reader, const json_t *frame)
{
    const char *object = text_or(json_string_value(json_array_get(frame, 0)), "");
    uint64_t address = (uint64_t)json_integer_value(json_array_get(frame, 1));
    return source_lines_add(&reader->lines, object, address);
}

static void resolve_sites(struct journal_reader *reader)
{
    VEC_EACH (record, &reader->records) {
        if (!is_a(record, "site"))
            continue;
        const json_t *frames = frames_of(record);
        for (size_t i = 0; i < json_array_size(frames); i++)
            frame_id(reader, json_array_get(frames, i));
    }
    source_lines_resolve(&reader->lines, reader->arena);
}

// The line of a site that `record` refers to, or with a `depth` of 1 the line of its caller.
static struct source_location locate(struct journal_reader *reader,
                                     const struct journal_record *record, int64_t site, int depth)
{
    uint32_t index = map_get(&reader->site_ids, key_of(record, site));
    if (index == MAP_ABSENT)
        return (struct source_location){0};
    const json_t *frames = frames_of(&reader->records.items[index]);
    for (size_t i = 0; i < json_array_size(frames); i++) {
        uint32_t id = frame_id(reader, json_array_get(frames, i));
        const struct stack_frame *frame = &reader->lines.frames.items[id];
        for (size_t j = 0; j < COUNT_OF(frame->locations) && frame->locations[j].file; j++) {
            if (depth == 0)
                return frame->locations[j];
            depth--;
        }
    }
    return (struct source_location){0};
}

static struct source_location locate_member(struct journal_reader *reader,
                                            const struct journal_record *record,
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

static void read_graph(struct journal_reader *reader, const struct journal_record *record)
{
    struct launch_graph graph = {.instantiated_at = locate_member(reader, record, record->content)};
    const json_t *steps = json_object_get(record->content, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        const json_t *next = json_object_get(step, "next");
        const char *kernel = json_member_text(step, "kernel", reader->arena);
        struct graph_node node = {
            .type = json_member_text(step, "type", reader->arena),
            .details = json_member_text(step, "details", reader->arena),
            .created_at = locate_member(reader, record, step),
        };
        if (*kernel)
            node.kernel = symbol_display_name(str_from(kernel), reader->arena);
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

static uint32_t graph_id(const struct journal_reader *reader, const struct journal_record *record,
                         const char *key)
{
    return map_get(&reader->graph_ids, key_of(record, json_member_count(record->content, key)));
}

static void read_counts(const struct journal_reader *reader, const struct journal_record *record)
{
    uint32_t id = graph_id(reader, record, "id");
    if (id == MAP_ABSENT)
        return;
    struct launch_graph *graph = &reader->outcome->graphs.items[id];
    graph->has_counts = true;
    graph->instantiations = json_member_count(record->content, "instantiations");
    graph->launches = json_member_count(record->content, "launches");
    graph->updates = json_member_count(record->content, "updates");
}

// Appends the text with its marked symbols demangled.
static void put_with_names(str text, struct arena *arena, struct buffer *out)
{
    while (text.length) {
        buffer_append(out, str_next(&text, HIPRT_NAME_MARK[0]));
        str name = str_from(arena_copy(arena, str_next(&text, HIPRT_NAME_MARK[0])));
        if (!name.length)
            continue;
        str readable = kernel_without_parameters(str_from(symbol_display_name(name, arena)));
        buffer_puts(out, prose_code(arena, readable));
    }
}

// Replaces the marked sites with their lines, which are also added to the finding.
static const char *read_message(struct journal_reader *reader, const struct journal_record *record,
                                struct graph_finding *item)
{
    struct buffer out = {0};
    str rest = str_from(json_member_text(record->content, "text", reader->arena));
    while (rest.length) {
        int64_t site = 0;
        put_with_names(str_next(&rest, HIPRT_SITE_MARK[0]), reader->arena, &out);
        str number = str_next(&rest, HIPRT_SITE_MARK[0]);
        bool wants_caller = str_cut_suffix(&number, HIPRT_CALLER_MARK);
        if (!str_to_count(number, &site))
            continue;
        struct source_location location = locate(reader, record, site, 0);
        struct source_location caller = locate(reader, record, site, 1);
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

static void mark_nodes(struct launch_graph *graph, const json_t *steps, struct graph_finding *item)
{
    for (size_t i = 0; i < MIN(json_array_size(steps), COUNT_OF(item->nodes)); i++) {
        uint32_t *node = &item->nodes[item->node_count];
        if (read_node_number(json_array_get(steps, i), graph->nodes.count, node))
            item->node_count++;
    }
    if (item->node_count == 1) {
        graph->nodes.items[item->nodes[0]].has_bad_access = true;
    } else if (item->node_count == 2) {
        graph->nodes.items[item->nodes[0]].is_racing = true;
        graph->nodes.items[item->nodes[1]].is_racing = true;
        VEC_PUSH(&graph->races, (struct graph_race){{item->nodes[0], item->nodes[1]}});
    }
}

static enum severity read_severity(const char *name)
{
    for (enum severity severity = 0; severity_names[severity]; severity++)
        if (strcmp(name, severity_names[severity]) == 0)
            return severity;
    return SEVERITY_ERROR;
}

static bool read_finding(struct journal_reader *reader, const struct journal_record *record,
                         struct error *error)
{
    const char *rule_name = json_member_text(record->content, "rule", reader->arena);
    enum rule rule;
    if (!rule_find(str_from(rule_name), &rule))
        return error_set(
            error, "the program reported the unknown rule '%s'; build it again with this kernkit",
            rule_name);
    struct graph_finding item = {.graph = graph_id(reader, record, "graph")};
    enum severity severity =
        read_severity(json_member_text(record->content, "severity", reader->arena));
    const char *message = read_message(reader, record, &item);
    struct source_location location = locate_member(reader, record, record->content);
    if (!location.file && item.locations.count)
        location = item.locations.items[0];
    item.finding = (struct finding){rule, severity, message, location.file, location.line};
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
    if (!order)
        order = COMPARE(first->graph, second->graph);
    if (!order)
        order = COMPARE(first->nodes[0], second->nodes[0]);
    if (!order)
        order = COMPARE(first->nodes[1], second->nodes[1]);
    if (!order)
        order = COMPARE(first->finding.line, second->finding.line);
    if (!order)
        order = strcmp(first->finding.message, second->finding.message);
    return order;
}

// One line of source may be many instructions, and many processes may run it.
static void remove_duplicates(struct run_outcome *outcome)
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

static bool has_findings(const struct journal_reader *reader)
{
    VEC_EACH (record, &reader->records)
        if (is_a(record, "finding"))
            return true;
    return false;
}

static bool read_records(struct journal_reader *reader, bool wants_nodes, struct error *error)
{
    if (wants_nodes || has_findings(reader))
        resolve_sites(reader);
    VEC_EACH (record, &reader->records) {
        if (is_a(record, "graph"))
            read_graph(reader, record);
        else if (is_a(record, "counts"))
            read_counts(reader, record);
        else if (is_a(record, "finding") && !read_finding(reader, record, error))
            return false;
    }
    VEC_SORT(&reader->outcome->findings, compare_findings);
    remove_duplicates(reader->outcome);
    return true;
}

bool journal_read(const char *folder, bool wants_nodes, struct run_outcome *outcome,
                  struct error *error)
{
    struct journal_reader reader = {.outcome = outcome, .arena = &outcome->arena};
    string_list names = {0};
    bool ok = folder_list(folder, reader.arena, &names, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        str text;
        ok = file_read(path_join(reader.arena, folder, names.items[i]), reader.arena, &text, error);
        if (ok)
            add_records(&reader, text);
    }
    if (ok)
        ok = read_records(&reader, wants_nodes, error);
    VEC_EACH (record, &reader.records)
        json_decref(record->content);
    VEC_FREE(&reader.records);
    VEC_FREE(&names);
    map_free(&reader.site_ids);
    map_free(&reader.graph_ids);
    source_lines_free(&reader.lines);
    return ok;
}
