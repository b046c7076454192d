#include "build_time/why/why.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/symbols/symbol.h"

enum {
    GLANCE_ROWS = 10,
    CANDIDATE_ROWS = 20,
    JSON_ROWS = 100,
};

static const char *const topic_titles[] = {
    "Template family", "Template", "Header", "Function family", "Function", "Unit", "Step"};

enum spelling {
    AS_CODE,
    AS_LONG_CODE, // and with a tag to ask for it by
    AS_SYMBOL,
    AS_PATH,
};

static const struct list_style {
    const char *key, *title, *column;
    enum spelling spelling;
} styles[LIST_COUNT] = {
    [LIST_MEMBERS] = {"members", "Costliest members", "Instantiation", AS_LONG_CODE},
    [LIST_CALLERS] = {"instantiated_by", "Instantiated by", "Name", AS_CODE},
    [LIST_CALLEES] = {"instantiates", "Instantiates", "Name", AS_CODE},
    [LIST_INCLUDERS] = {"included_by", "Included by", "Header", AS_PATH},
    [LIST_INCLUDES] = {"includes", "Includes", "Header", AS_PATH},
    [LIST_LINES] = {"lines", "Self time by source line", "Defined at", AS_PATH},
    [LIST_FAMILIES] = {"families", "Template families by self time", "Family", AS_CODE},
    [LIST_TEMPLATES] = {"templates", "Costliest instantiations", "Instantiation", AS_LONG_CODE},
    [LIST_HEADERS] = {"headers", "Headers", "Header", AS_PATH},
    [LIST_FUNCTION_FAMILIES] = {"function_families", "Functions and kernels by family", "Family",
                                AS_CODE},
    [LIST_FUNCTIONS] = {"functions", "Its code, in the back end", "Function", AS_SYMBOL},
    [LIST_UNITS] = {"units", "Units that pay for it", "Unit", AS_PATH},
    [LIST_ARCHS] = {"archs", "Architectures", "Architecture", AS_CODE},
};

static enum spelling spelling_of_topic(enum topic_kind kind)
{
    static const enum spelling spellings[] = {AS_CODE,   AS_LONG_CODE, AS_PATH, AS_CODE,
                                              AS_SYMBOL, AS_PATH,      AS_PATH};
    return spellings[kind];
}

static enum spelling spelling_of_list(const struct why *why, enum list_id id)
{
    bool has_templates = (id == LIST_CALLERS || id == LIST_CALLEES) &&
                         why->candidates.items[0].kind == TOPIC_TEMPLATE;
    return has_templates ? AS_LONG_CODE : styles[id].spelling;
}

static const char *full_name(const struct why *why, name_id name, enum spelling spelling,
                             struct arena *arena)
{
    str text = profile_text(why->profile, name);
    return spelling == AS_SYMBOL ? symbol_readable(text, arena) : text.data;
}

static struct cell name_cell(const struct why *why, name_id name, enum spelling spelling,
                             struct arena *arena)
{
    if (!name)
        return cell_text("(the source file)");
    const char *text = full_name(why, name, spelling, arena);
    return spelling == AS_PATH ? cell_path(profile_short_path(why->profile, str_from(text)).data)
                               : cell_code(text);
}

static struct cell topic_cell(const struct why *why, const struct topic *topic, struct arena *arena)
{
    if (topic->kind == TOPIC_UNIT)
        return cell_label(unit_label(why->profile, &why->profile->units.items[topic->index]));
    return name_cell(why, topic->name, spelling_of_topic(topic->kind), arena);
}

static struct cell entry_cell(const struct why *why, const struct entry *entry,
                              enum spelling spelling, struct arena *arena)
{
    if (entry->unit)
        return cell_label(unit_label(why->profile, entry->unit));
    return name_cell(why, entry->name, spelling, arena);
}

static const char *tag_of(const struct why *why, name_id name, struct arena *arena)
{
    return name ? query_tag(profile_text(why->profile, name), arena) : "";
}

static void add_candidates(const struct why *why, size_t top, struct document *document)
{
    struct arena *arena = &document->arena;
    size_t shown = report_shown(why->candidates.count, report_top(top, CANDIDATE_ROWS));
    document_heading(document,
                     report_heading(arena, "Several names match", shown, why->candidates.count));
    document_remark(document, "Give more of the name, or its tag, as in `kernkit why @1a2b3c4d`.");
    struct table *table =
        DOCUMENT_TABLE(document, column_number("Total"), column_optional(column_number("Count"), 1),
                       column_text("Kind"), column_text("Tag"), column_name("Name"));
    for (const struct topic *topic = why->candidates.items; topic < why->candidates.items + shown;
         topic++)
        TABLE_ROW(table, cell_duration(table, topic->total_ns), cell_count(table, topic->count),
                  cell_text(topic_titles[topic->kind]), cell_text(tag_of(why, topic->name, arena)),
                  topic_cell(why, topic, arena));
}

static const char *describe_time(const struct why *why, int64_t duration_ns, struct arena *arena)
{
    return arena_printf(arena, "%s (%s of the compile time)", quantity_duration(arena, duration_ns),
                        quantity_share(arena, duration_ns, why->profile->times.total_ns));
}

static void add_step_facts(const struct step *step, struct table *facts)
{
    struct arena *arena = facts->arena;
    if (step->ran)
        table_fact(facts, "Schedule", "starts at %s and takes %s%s",
                   quantity_duration(arena, step->start_ns),
                   quantity_duration(arena, step->duration_ns),
                   step->is_critical ? ", on the critical path" : "");
    if (step->peak_memory_bytes)
        table_fact(facts, "Peak memory", "%s", quantity_bytes(arena, step->peak_memory_bytes));
}

static void add_unit_facts(const struct why *why, const struct unit *unit, struct table *facts)
{
    struct arena *arena = facts->arena;
    struct buffer phases = {0};
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        if (unit->times.phase_ns[phase] > unit->times.total_ns / 100)
            buffer_printf(&phases, "%s%s %s", phases.length ? ", " : "", phase_keys[phase],
                          quantity_duration(arena, unit->times.phase_ns[phase]));
    table_fact(facts, "Phases", "%s", buffer_finish(&phases, arena));
    if (unit->step != NO_INDEX)
        add_step_facts(&why->profile->schedules.items[unit->schedule].steps.items[unit->step],
                       facts);
}

static void add_kind_facts(const struct why *why, const struct topic *topic, struct table *facts)
{
    const struct profile *profile = why->profile;
    struct arena *arena = facts->arena;
    if (topic->kind == TOPIC_UNIT)
        add_unit_facts(why, &profile->units.items[topic->index], facts);
    if (topic->kind == TOPIC_STEP)
        add_step_facts(&profile_schedule(profile)->steps.items[topic->index], facts);
    if (topic->kind == TOPIC_FAMILY && profile->families.items[topic->index].depth > 1)
        table_fact(facts, "Recursion", "up to %s deep",
                   quantity_count(arena, profile->families.items[topic->index].depth));
    if (why->code)
        table_fact(facts, "Back end", "%s more, for its code",
                   quantity_duration(arena, why->code->self_ns));
    if (why->place)
        table_fact(
            facts, "Defined at", "%s",
            prose_code(arena, profile_short_path(profile, profile_text(profile, why->place))));
    if (why->rebuild) {
        int64_t wall_ns = rebuild_wall_ns(profile, why->rebuild);
        table_fact(facts, "Touching it", "redoes %s, which take %s%s",
                   quantity_of(arena, why->rebuild->compiles, "compile"),
                   quantity_duration(arena, why->rebuild->total_ns),
                   wall_ns ? arena_printf(arena, "; a wait of %s with the links",
                                          quantity_duration(arena, wall_ns))
                           : "");
    }
}

static void add_facts(const struct why *why, const struct topic *topic, struct document *document)
{
    const struct schedule *schedule = profile_schedule(why->profile);
    struct arena *arena = &document->arena;
    document_heading(document, topic_titles[topic->kind]);
    struct table *facts = document_facts(document);
    const char *name = topic_cell(why, topic, arena).text;
    table_fact(facts, "Name", "%s", prose_code(arena, str_from(name)));
    if (topic->total_ns)
        table_fact(facts, "Total time", "%s",
                   topic->kind == TOPIC_STEP ? quantity_duration(arena, topic->total_ns)
                                             : describe_time(why, topic->total_ns, arena));
    if (topic->self_ns != topic->total_ns)
        table_fact(facts, "Self time", "%s", describe_time(why, topic->self_ns, arena));
    if (schedule && why->wall_share_ns)
        table_fact(facts, "Wall time", "%s (%s of the build's)",
                   quantity_duration(arena, why->wall_share_ns),
                   quantity_share(arena, why->wall_share_ns, schedule->wall_ns));
    if (topic->count && topic->kind != TOPIC_UNIT)
        table_fact(facts, "Count", "%s, in %s", quantity_count(arena, topic->count),
                   quantity_of(arena, (int64_t)why->lists[LIST_UNITS].count, "unit"));
    add_kind_facts(why, topic, facts);
    if (why->other_matches && !why->query->is_tag)
        table_fact(facts, "Other matches", "%s, which %s lists",
                   quantity_of(arena, (int64_t)why->other_matches, "longer name"),
                   prose_code(arena, str_from(arena_printf(arena, "kernkit why '%s...'",
                                                           why->query->text))));
}

static void add_list(const struct why *why, enum list_id id, size_t top, struct document *document)
{
    const struct entries *list = &why->lists[id];
    struct arena *arena = &document->arena;
    enum spelling spelling = spelling_of_list(why, id);
    size_t shown = report_shown(list->count, report_top(top, GLANCE_ROWS));
    struct column self = column_number("Self"), tag = column_optional(column_text("Tag"), 2);
    self.hidden = true;
    tag.hidden = spelling != AS_LONG_CODE && spelling != AS_SYMBOL;
    VEC_EACH (entry, list)
        self.hidden &= !entry->self_ns || entry->self_ns == entry->total_ns;
    document_heading(document, report_heading(arena, styles[id].title, shown, list->count));
    struct table *table = DOCUMENT_TABLE(document, column_number(self.hidden ? "Time" : "Total"),
                                         self, column_optional(column_number("Count"), 1), tag,
                                         column_name(styles[id].column));
    for (const struct entry *entry = list->items; entry < list->items + shown; entry++) {
        TABLE_ROW(table, cell_duration(table, entry->total_ns),
                  cell_duration(table, entry->self_ns), cell_count(table, entry->count),
                  cell_text(tag_of(why, entry->name, arena)),
                  entry_cell(why, entry, spelling, arena));
        if (entry->place && entry->place != why->place)
            table_add_note(table, path_name(profile_text(why->profile, entry->place)).data);
    }
}

void why_document(const struct why *why, size_t top, struct document *document)
{
    document->title = "Where the time goes";
    if (why->candidates.count != 1) {
        add_candidates(why, top, document);
        return;
    }
    add_facts(why, why->candidates.items, document);
    for (enum list_id id = 0; id < LIST_COUNT; id++)
        if (why->lists[id].count)
            add_list(why, id, top, document);
}

static json_t *name_json(const struct why *why, name_id name, enum spelling spelling)
{
    struct arena arena = {0};
    json_t *text = name ? json_text_or_null(full_name(why, name, spelling, &arena)) : json_null();
    arena_free(&arena);
    return text;
}

static json_t *entry_json(const struct why *why, const struct entry *entry, enum spelling spelling)
{
    struct arena arena = {0};
    json_t *object =
        json_pack("{so so sI so so so}", "name", name_json(why, entry->name, spelling), "tag",
                  json_text_or_null(entry->name ? tag_of(why, entry->name, &arena) : NULL), "count",
                  (json_int_t)entry->count, "total_us", json_us(entry->total_ns), "self_us",
                  json_us(entry->self_ns), "place", name_json(why, entry->place, AS_PATH));
    arena_free(&arena);
    return object;
}

static json_t *topic_json(const struct why *why, const struct topic *topic, name_id place)
{
    const struct entry entry = {topic->name,     place,          topic->count,
                                topic->total_ns, topic->self_ns, NULL};
    json_t *object = entry_json(why, &entry, spelling_of_topic(topic->kind));
    json_object_set_new(object, "kind", json_string(topic_keys[topic->kind]));
    return object;
}

static json_t *subject_json(const struct why *why)
{
    const struct profile *profile = why->profile;
    const struct topic *topic = why->candidates.items;
    json_t *object = topic_json(why, topic, why->place);
    json_object_update_new(
        object,
        json_pack("{so so so so}", "wall_share_us",
                  profile_schedule(profile) ? json_us(why->wall_share_ns) : json_null(), "depth",
                  json_count_or_null(topic->kind == TOPIC_FAMILY
                                         ? profile->families.items[topic->index].depth
                                         : 0),
                  "backend_us", why->code ? json_us(why->code->self_ns) : json_null(), "rebuild",
                  why->rebuild ? rebuild_json(profile, why->rebuild, true) : json_null()));
    return object;
}

json_t *why_json(const struct why *why, size_t top)
{
    size_t limit = report_top(top, JSON_ROWS);
    bool is_clear = why->candidates.count == 1;
    json_t *candidates = json_array();
    for (size_t i = 0; !is_clear && i < report_shown(why->candidates.count, limit); i++)
        json_array_append_new(candidates, topic_json(why, &why->candidates.items[i], NAME_NONE));
    json_t *result =
        json_pack("{si so so so}", "schema", 1, "query", json_text_or_null(why->query->text),
                  "subject", is_clear ? subject_json(why) : json_null(), "candidates", candidates);
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        json_t *array = json_array();
        for (size_t i = 0; i < report_shown(why->lists[id].count, limit); i++)
            json_array_append_new(
                array, entry_json(why, &why->lists[id].items[i], spelling_of_list(why, id)));
        json_object_set_new(result, styles[id].key, array);
    }
    return result;
}
