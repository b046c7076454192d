// The result of `kernkit why` as a document and as JSON.
#include "build_time/report/kernel_family.h"
#include "build_time/why/why.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/symbols/symbol.h"

enum {
    DEFAULT_LIST_ROWS = 10,
    DEFAULT_CANDIDATE_ROWS = 20,
    DEFAULT_JSON_ROWS = 100,
    MAX_SOURCES_NAMED = 4,
};

enum name_style {
    AS_CODE,
    AS_LONG_CODE, // shown with a tag, since it is too long to type
    AS_SYMBOL,
    AS_PATH,
};

static const struct list_format {
    const char *key, *title, *column;
    enum name_style style;
} list_formats[LIST_COUNT] = {
    [LIST_KERNELS] = {"kernels", "Costliest instances", "Kernel", AS_SYMBOL},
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
    [LIST_FUNCTIONS] = {"functions", "Back-end time of its functions", "Function", AS_SYMBOL},
    [LIST_UNITS] = {"units", "Time by unit", "Unit", AS_PATH},
    [LIST_ARCHS] = {"archs", "Time by architecture", "Architecture", AS_CODE},
};

static const struct {
    const char *title;
    enum name_style style;
} topic_formats[] = {
    [TOPIC_FAMILY] = {"Template family", AS_CODE},
    [TOPIC_TEMPLATE] = {"Template", AS_LONG_CODE},
    [TOPIC_HEADER] = {"Header", AS_PATH},
    [TOPIC_FUNCTION_FAMILY] = {"Function family", AS_CODE},
    [TOPIC_FUNCTION] = {"Function", AS_SYMBOL},
    [TOPIC_UNIT] = {"Unit", AS_PATH},
    [TOPIC_STEP] = {"Step", AS_PATH},
    [TOPIC_KERNEL_FAMILY] = {"Kernel family", AS_CODE},
};

static enum name_style style_of_list(const struct why *why, enum list_id id)
{
    bool has_templates = (id == LIST_CALLERS || id == LIST_CALLEES) &&
                         why->candidates.items[0].kind == TOPIC_TEMPLATE;
    return has_templates ? AS_LONG_CODE : list_formats[id].style;
}

static const char *full_name(const struct profile *profile, name_id name, enum name_style style,
                             struct arena *arena)
{
    str text = profile_text(profile, name);
    return style == AS_SYMBOL ? symbol_display_name(text, arena) : text.data;
}

static struct cell name_cell(const struct profile *profile, name_id name, enum name_style style,
                             struct arena *arena)
{
    if (!name)
        return cell_text("(the source file)");
    const char *text = full_name(profile, name, style, arena);
    if (style == AS_PATH)
        return cell_path(profile_short_path(profile, str_from(text)).data);
    return cell_code(text);
}

static struct cell topic_cell(const struct profile *profile, const struct why_topic *topic,
                              struct arena *arena)
{
    if (topic->kind == TOPIC_UNIT)
        return cell_label(unit_label(profile, &profile->units.items[topic->index]));
    return name_cell(profile, topic->name, topic_formats[topic->kind].style, arena);
}

const char *why_topic_name(const struct profile *profile, const struct why_topic *topic,
                           struct arena *arena)
{
    return topic_cell(profile, topic, arena).text;
}

// The row of "Included by" that stands for the source files. If there are several, a note names
// them.
static struct cell sources_cell(const struct why *why, const char **note, struct arena *arena)
{
    const index_list *sources = &why->header.sources;
    const struct unit *units = why->profile->units.items;
    if (sources->count == 1)
        return cell_label(unit_label(why->profile, &units[sources->items[0]]));
    string_list names = {0};
    for (size_t i = 0; i < MIN(sources->count, MAX_SOURCES_NAMED); i++) {
        const char *label = unit_label(why->profile, &units[sources->items[i]]).text;
        ARENA_PUSH(arena, &names, path_name(str_from(label)).data);
    }
    if (sources->count > names.count)
        ARENA_PUSH(arena, &names,
                   arena_printf(arena, "%zu more", sources->count - MAX_SOURCES_NAMED));
    *note = prose_list(arena, &names, " and ");
    return cell_text(quantity_of(arena, (int64_t)sources->count, "source file"));
}

static struct cell entry_cell(const struct why *why, const struct why_entry *entry,
                              enum name_style style, struct arena *arena)
{
    if (entry->unit)
        return cell_label(unit_label(why->profile, entry->unit));
    return name_cell(why->profile, entry->name, style, arena);
}

static const char *tag_of(const struct why *why, name_id name, struct arena *arena)
{
    if (!name)
        return "";
    return query_tag(profile_text(why->profile, name), arena);
}

static void add_candidates(const struct why *why, size_t top, struct document *document)
{
    struct arena *arena = &document->arena;
    size_t shown = report_shown(why->candidates.count, report_top(top, DEFAULT_CANDIDATE_ROWS));
    document_heading(document,
                     report_heading(arena, "Several names match", shown, why->candidates.count));
    document_remark(
        document,
        "To choose one, give more of its name or its tag, as in `kernkit why @1a2b3c4d`.");
    struct table *table =
        DOCUMENT_TABLE(document, column_number("Total"), column_optional(column_number("Count"), 1),
                       column_text("Kind"), column_text("Tag"), column_name("Name"));
    for (const struct why_topic *topic = why->candidates.items;
         topic < why->candidates.items + shown; topic++)
        TABLE_ROW(table, cell_duration(table, topic->total_ns), cell_count(table, topic->count),
                  cell_text(topic_formats[topic->kind].title),
                  cell_text(tag_of(why, topic->name, arena)),
                  topic_cell(why->profile, topic, arena));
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
    string_list phases = {0};
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        if (unit->times.phase_ns[phase] > unit->times.total_ns / 100)
            ARENA_PUSH(arena, &phases,
                       arena_printf(arena, "%s %s", phase_keys[phase],
                                    quantity_duration(arena, unit->times.phase_ns[phase])));
    table_fact(facts, "Phases", "%s", prose_join(arena, &phases, ", "));
    if (unit->step != NO_INDEX)
        add_step_facts(&why->profile->schedules.items[unit->schedule].steps.items[unit->step],
                       facts);
}

static void add_rebuild_fact(const struct why *why, struct table *facts)
{
    struct arena *arena = facts->arena;
    int64_t wall_ns = rebuild_wall_ns(why->profile, why->rebuild);
    const char *wall = "";
    if (wall_ns)
        wall = arena_printf(arena, "; %s of wall time, with the links",
                            quantity_duration(arena, wall_ns));
    table_fact(facts, "Rebuild cost", "%s in %s%s",
               quantity_duration(arena, why->rebuild->total_ns),
               quantity_of(arena, why->rebuild->compiles, "compile"), wall);
}

static const char *describe_location(const struct why *why, str location, struct arena *arena)
{
    return prose_code(arena, profile_short_path(why->profile, location));
}

static void add_kernel_facts(const struct why *why, const struct why_topic *topic,
                             struct table *facts)
{
    const struct kernel_family *family = why->kernel_family;
    struct arena *arena = facts->arena;
    if (topic->kind != TOPIC_KERNEL_FAMILY) {
        table_fact(facts, "Kernel", "one of %s that take %s. Its self time is the back end's",
                   quantity_of(arena, (int64_t)family->instances.count, "instance"),
                   quantity_duration(arena, family->cost.total_ns));
        return;
    }
    table_fact(facts, "Spent in", "%s", kernel_cost_describe(&family->cost, arena));
    if (family->cost.apportioned_ns)
        table_fact(facts, "Apportioned", "%s of it, which the tools do not report by kernel",
                   quantity_duration(arena, family->cost.apportioned_ns));
    if (family->fans_out)
        table_fact(facts, "Fans out at", "%s",
                   describe_location(why, str_from(family->fans_out), arena));
}

static void add_kind_facts(const struct why *why, const struct why_topic *topic,
                           struct table *facts)
{
    const struct profile *profile = why->profile;
    struct arena *arena = facts->arena;
    if (topic->kind == TOPIC_UNIT)
        add_unit_facts(why, &profile->units.items[topic->index], facts);
    if (topic->kind == TOPIC_STEP)
        add_step_facts(&profile_schedule(profile)->steps.items[topic->index], facts);
    if (topic->kind == TOPIC_FAMILY && profile->families.items[topic->index].depth > 1)
        table_fact(facts, "Recursion", "up to %s levels deep",
                   quantity_count(arena, profile->families.items[topic->index].depth));
    if (topic->kind == TOPIC_HEADER)
        header_cost_add_facts(&why->header, profile, facts);
    if (why->kernel_family)
        add_kernel_facts(why, topic, facts);
    else if (why->code)
        table_fact(facts, "Back end", "another %s to compile its functions",
                   quantity_duration(arena, why->code->self_ns));
    if (why->location)
        table_fact(facts, "Defined at", "%s",
                   describe_location(why, profile_text(profile, why->location), arena));
    if (why->rebuild)
        add_rebuild_fact(why, facts);
}

static int64_t untraced_ns(const struct why *why)
{
    const struct why_topic *topic = why->candidates.items;
    if (topic->kind != TOPIC_FAMILY)
        return 0;
    return why->profile->families.items[topic->index].untraced_total_ns;
}

static void add_facts(const struct why *why, const struct why_topic *topic,
                      struct document *document)
{
    const struct schedule *schedule = profile_schedule(why->profile);
    struct arena *arena = &document->arena;
    document_heading(document, topic_formats[topic->kind].title);
    struct table *facts = document_facts(document);
    const char *name = why_topic_name(why->profile, topic, arena);
    // An explanation stands below its name.
    if (why->query)
        table_fact(facts, "Name", "%s", prose_code(arena, str_from(name)));
    // A link is not part of the compile time.
    if (topic->total_ns && topic->kind == TOPIC_STEP)
        table_fact(facts, "Total time", "%s", quantity_duration(arena, topic->total_ns));
    else if (topic->total_ns)
        table_fact(facts, "Total time", "%s", describe_time(why, topic->total_ns, arena));
    if (untraced_ns(why))
        table_fact(facts, "In all steps", "%s, with an apportioned share of those without a trace",
                   describe_time(why, topic->total_ns + untraced_ns(why), arena));
    if (topic->self_ns != topic->total_ns)
        table_fact(facts, "Self time", "%s", describe_time(why, topic->self_ns, arena));
    if (schedule && why->wall_share_ns)
        table_fact(facts, "Wall time", "%s (%s of the build)",
                   quantity_duration(arena, why->wall_share_ns),
                   quantity_share(arena, why->wall_share_ns, schedule->wall_ns));
    if (topic->count && topic->kind != TOPIC_UNIT)
        table_fact(facts, topic->kind == TOPIC_KERNEL_FAMILY ? "Instances" : "Count", "%s, in %s",
                   quantity_count(arena, topic->count),
                   quantity_of(arena, (int64_t)why->lists[LIST_UNITS].count, "unit"));
    add_kind_facts(why, topic, facts);
    if (why->query && why->other_matches && !why->query->is_tag)
        table_fact(facts, "Other matches", "%s, which %s lists",
                   quantity_of(arena, (int64_t)why->other_matches, "longer name"),
                   prose_code(arena, str_from(arena_printf(arena, "kernkit why '%s...'",
                                                           why->query->text))));
}

// Whether a Self column would say anything that the totals do not.
static bool has_distinct_self_times(const struct why_list *list)
{
    VEC_EACH (entry, list)
        if (entry->self_ns && entry->self_ns != entry->total_ns)
            return true;
    return false;
}

static void add_list(const struct why *why, enum list_id id, size_t top, struct document *document)
{
    const struct why_list *list = &why->lists[id];
    struct arena *arena = &document->arena;
    enum name_style style = style_of_list(why, id);
    size_t shown = report_shown(list->count, report_top(top, DEFAULT_LIST_ROWS));
    struct column self = column_number("Self");
    struct column tag = column_optional(column_text("Tag"), 2);
    self.hidden = !has_distinct_self_times(list);
    tag.hidden = style != AS_LONG_CODE && style != AS_SYMBOL;
    document_heading(document, report_heading(arena, list_formats[id].title, shown, list->count));
    struct table *table = DOCUMENT_TABLE(document, column_number(self.hidden ? "Time" : "Total"),
                                         self, column_optional(column_number("Count"), 1), tag,
                                         column_name(list_formats[id].column));
    for (const struct why_entry *entry = list->items; entry < list->items + shown; entry++) {
        struct cell name = entry_cell(why, entry, style, arena);
        const char *note = NULL;
        if (id == LIST_INCLUDERS && !entry->name && why->header.sources.count)
            name = sources_cell(why, &note, arena);
        else if (entry->location && entry->location != why->location)
            note = path_name(profile_text(why->profile, entry->location)).data;
        TABLE_ROW(table, cell_duration(table, entry->total_ns),
                  cell_duration(table, entry->self_ns), cell_count(table, entry->count),
                  cell_text(tag_of(why, entry->name, arena)), name);
        if (note)
            table_add_note(table, note);
    }
}

// The list of kernels has their whole cost, which these lists only divide.
static bool is_part_of_kernels(const struct why *why, enum list_id id)
{
    return why->lists[LIST_KERNELS].count &&
           (id == LIST_MEMBERS || id == LIST_LINES || id == LIST_FUNCTIONS);
}

void why_document(const struct why *why, size_t top, struct document *document)
{
    document->title = "Where the time goes";
    if (why->candidates.count != 1) {
        add_candidates(why, top, document);
        return;
    }
    add_facts(why, why->candidates.items, document);
    if (why->candidates.items[0].kind == TOPIC_KERNEL_FAMILY)
        kernel_family_add_axes(why->profile, why->kernel_family, "Parameters",
                               report_top(top, DEFAULT_LIST_ROWS), document);
    for (enum list_id id = 0; id < LIST_COUNT; id++)
        if (why->lists[id].count && !is_part_of_kernels(why, id))
            add_list(why, id, top, document);
}

static json_t *name_json(const struct why *why, name_id name, enum name_style style,
                         struct arena *scratch)
{
    if (!name)
        return json_null();
    return json_text_or_null(full_name(why->profile, name, style, scratch));
}

static json_t *entry_json(const struct why *why, const struct why_entry *entry,
                          enum name_style style)
{
    struct arena scratch = {0};
    json_t *tag = entry->name ? json_string(tag_of(why, entry->name, &scratch)) : json_null();
    json_t *object = json_object();
    json_object_set_new(object, "name", name_json(why, entry->name, style, &scratch));
    json_object_set_new(object, "tag", tag);
    json_object_set_new(object, "count", json_integer(entry->count));
    json_object_set_new(object, "total_us", json_us(entry->total_ns));
    json_object_set_new(object, "self_us", json_us(entry->self_ns));
    json_object_set_new(object, "place", name_json(why, entry->location, AS_PATH, &scratch));
    arena_free(&scratch);
    return object;
}

static json_t *topic_json(const struct why *why, const struct why_topic *topic, name_id location)
{
    const struct why_entry entry = {
        .name = topic->name,
        .location = location,
        .count = topic->count,
        .total_ns = topic->total_ns,
        .self_ns = topic->self_ns,
    };
    json_t *object = entry_json(why, &entry, topic_formats[topic->kind].style);
    json_object_set_new(object, "kind", json_string(topic_keys[topic->kind]));
    return object;
}

static json_t *subject_json(const struct why *why)
{
    const struct profile *profile = why->profile;
    const struct why_topic *topic = why->candidates.items;
    json_t *object = topic_json(why, topic, why->location);
    json_t *wall_share = json_null();
    json_t *depth = json_null();
    json_t *backend = json_null();
    json_t *rebuild = json_null();
    json_t *kernel_family = json_null();
    if (profile_schedule(profile))
        wall_share = json_us(why->wall_share_ns);
    if (topic->kind == TOPIC_FAMILY)
        depth = json_count_or_null(profile->families.items[topic->index].depth);
    if (why->code)
        backend = json_us(why->code->self_ns);
    if (why->rebuild)
        rebuild = rebuild_json(profile, why->rebuild, true);
    if (why->kernel_family)
        kernel_family = kernel_family_json(profile_kernels(profile), why->kernel_family);
    json_object_set_new(object, "kernel_family", kernel_family);
    json_object_set_new(object, "wall_share_us", wall_share);
    json_object_set_new(object, "depth", depth);
    json_object_set_new(object, "backend_us", backend);
    json_object_set_new(object, "rebuild", rebuild);
    json_object_set_new(object, "untraced_total_us", json_us(untraced_ns(why)));
    json_object_set_new(object, "header",
                        topic->kind == TOPIC_HEADER ? header_cost_json(&why->header) : json_null());
    return object;
}

json_t *why_json(const struct why *why, size_t top)
{
    size_t limit = report_top(top, DEFAULT_JSON_ROWS);
    json_t *subject = json_null();
    json_t *candidates = json_array();
    if (why->candidates.count == 1) {
        subject = subject_json(why);
    } else {
        for (size_t i = 0; i < report_shown(why->candidates.count, limit); i++)
            json_array_append_new(candidates,
                                  topic_json(why, &why->candidates.items[i], NAME_NONE));
    }
    json_t *result =
        json_pack("{si so so so}", "schema", 1, "query", json_text_or_null(why->query->text),
                  "subject", subject, "candidates", candidates);
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        json_t *array = json_array();
        for (size_t i = 0; i < report_shown(why->lists[id].count, limit); i++)
            json_array_append_new(
                array, entry_json(why, &why->lists[id].items[i], style_of_list(why, id)));
        json_object_set_new(result, list_formats[id].key, array);
    }
    return result;
}
