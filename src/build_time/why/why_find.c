// Finds what a query names. Any part of a family's name is also part of its members' names, so
// single templates and functions win only by a whole name, or when nothing larger matches.
#include "build_time/why/why.h"
#include "common/base/path.h"
#include "common/base/suggest.h"
#include "common/base/utf8.h"
#include "common/symbols/demangle.h"
#include "common/symbols/family.h"

const char *const topic_keys[] = {"family",   "template", "header", "function_family",
                                  "function", "unit",     "step",   "kernel_family",
                                  NULL};

struct why_search {
    struct why *why;
    enum topic_kind wanted;
    int best_rank;
    struct kernels *kernels;
    struct map kernel_templates; // the rows of families that instantiate to kernels
    struct map kernel_stubs;     // the rows of function families that are their stubs
};

static struct why_topic unit_topic(const struct profile *profile, uint32_t index)
{
    const struct unit *unit = &profile->units.items[index];
    return (struct why_topic){
        .kind = TOPIC_UNIT,
        .index = index,
        .name = names_intern(profile->names, str_from(unit->name)),
        .count = (int64_t)unit->archs.count,
        .total_ns = unit->times.total_ns,
        .self_ns = unit->times.total_ns,
    };
}

struct why_topic why_topic_at(const struct profile *profile, enum topic_kind kind, uint32_t index)
{
    if (kind == TOPIC_UNIT)
        return unit_topic(profile, index);
    const struct kernels *kernels = profile_kernels(profile);
    struct why_topic topic = {.kind = kind, .index = index};
    if (kind == TOPIC_KERNEL_FAMILY) {
        const struct kernel_family *family = &kernels->families.items[index];
        topic.name = family->name;
        topic.count = (int64_t)family->instances.count;
        topic.total_ns = family->cost.total_ns;
        topic.self_ns = family->cost.total_ns;
        return topic;
    }
    const struct profile_row *row = &profile->rows[kind].items[index];
    topic.name = row->name;
    topic.count = row->count;
    topic.total_ns = MAX(row->total_ns, row->self_ns);
    topic.self_ns = row->self_ns;
    uint32_t kernel = map_get(&kernels->by_symbol, row->name);
    if (kind == TOPIC_FUNCTION && kernel != MAP_ABSENT)
        topic.total_ns = kernels->all.items[kernel].total_ns;
    return topic;
}

// Only the matches with the highest rank are candidates.
static int rank_of(enum topic_kind kind, enum match match)
{
    static const int functions[] = {[MATCH_PART] = 1, [MATCH_TAIL] = 2, [MATCH_WHOLE] = 7};
    static const int templates[] = {[MATCH_PART] = 3, [MATCH_TAIL] = 4, [MATCH_WHOLE] = 8};
    static const int others[] = {[MATCH_PART] = 5, [MATCH_TAIL] = 6, [MATCH_WHOLE] = 9};
    if (kind == TOPIC_FUNCTION)
        return functions[match];
    if (kind == TOPIC_TEMPLATE)
        return templates[match];
    return others[match];
}

static bool is_instance(enum topic_kind kind)
{
    return kind == TOPIC_TEMPLATE || kind == TOPIC_FUNCTION;
}

static void add_match(struct why_search *search, struct why_topic topic, enum match match)
{
    struct why *why = search->why;
    if (match == MATCH_NONE)
        return;
    int rank = rank_of(topic.kind, match);
    if (!is_instance(topic.kind))
        why->other_matches++;
    if (rank > search->best_rank)
        why->candidates.count = 0;
    search->best_rank = MAX(search->best_rank, rank);
    if (rank == search->best_rank)
        VEC_PUSH(&why->candidates, topic);
}

static bool is_wanted(const struct why_search *search, enum topic_kind kind)
{
    return search->wanted == TOPIC_ANY || search->wanted == kind;
}

// Demangling takes milliseconds, so it is done only for the family that the query names.
static enum match match_function(const struct why *why, const struct profile_row *function)
{
    const struct profile *profile = why->profile;
    str symbol = profile_text(profile, function->name);
    enum match match = query_match(why->query, symbol);
    if (match != MATCH_NONE || !why->query->pieces.count || !strpbrk(why->query->text, "<("))
        return match;
    str family = profile_text(profile, profile->function_families.items[function->family].name);
    struct arena arena = {0};
    const struct query start = query_parse(
        arena_copy(&arena, family_of_name(str_from(why->query->pieces.items[0]))), &arena);
    // The JSON's names start with their return type, and the reports' do not.
    const char *const text = why->query->text;
    bool is_same_family = query_match(&start, family) != MATCH_NONE ||
                          memmem(text, strlen(text), family.data, family.length);
    const enum demangle_style styles[] = {DEMANGLE_WITHOUT_RETURN_TYPE, DEMANGLE_WHOLE};
    for (size_t i = 0; is_same_family && match == MATCH_NONE && i < COUNT_OF(styles); i++) {
        char *name = demangle(symbol.data, symbol.length, styles[i]);
        if (name)
            match = query_match(why->query, str_from(name));
        free(name);
    }
    arena_free(&arena);
    return match;
}

static enum match match_path(const struct why *why, str path)
{
    enum match full = query_match(why->query, path);
    enum match relative = query_match(why->query, profile_short_path(why->profile, path));
    return MAX(full, relative);
}

static enum match match_row(const struct why *why, enum topic_kind kind,
                            const struct profile_row *row)
{
    str name = profile_text(why->profile, row->name);
    if (kind == TOPIC_FUNCTION)
        return match_function(why, row);
    if (kind == TOPIC_HEADER)
        return match_path(why, name);
    return query_match(why->query, name);
}

// A kernel's templates and its code are one topic, and so are any other function's.
static bool is_part_of_other_topic(const struct why_search *search, enum topic_kind kind,
                                   uint32_t index)
{
    const struct profile *profile = search->why->profile;
    name_id name = profile->rows[kind].items[index].name;
    if (search->wanted != TOPIC_ANY)
        return false;
    if (kind == TOPIC_FAMILY)
        return map_get(&search->kernel_templates, index) != MAP_ABSENT;
    return kind == TOPIC_FUNCTION_FAMILY &&
           (kernels_find_family(search->kernels, name) ||
            map_get(&search->kernel_stubs, index) != MAP_ABSENT ||
            map_get(&profile->families.by_name, name) != MAP_ABSENT);
}

static void search_kernel_families(struct why_search *search)
{
    const struct profile *profile = search->why->profile;
    if (!is_wanted(search, TOPIC_KERNEL_FAMILY))
        return;
    for (uint32_t i = 0; i < search->kernels->families.count; i++) {
        const struct kernel_family *family = &search->kernels->families.items[i];
        enum match match = query_match(search->why->query, profile_text(profile, family->name));
        map_put(&search->kernel_stubs, family->stubs, i);
        VEC_EACH (row, &family->templates) {
            str name = profile_text(profile, profile->families.items[*row].name);
            enum match as_template = query_match(search->why->query, name);
            match = MAX(match, as_template);
            map_put(&search->kernel_templates, *row, i);
        }
        add_match(search, why_topic_at(profile, TOPIC_KERNEL_FAMILY, i), match);
    }
}

static void search_rows(struct why_search *search, enum topic_kind kind)
{
    const struct profile *profile = search->why->profile;
    const struct profile_rows *rows = &profile->rows[kind];
    if (!is_wanted(search, kind) || search->best_rank > rank_of(kind, MATCH_WHOLE))
        return;
    for (uint32_t i = 0; i < rows->count; i++) {
        if (!is_part_of_other_topic(search, kind, i))
            add_match(search, why_topic_at(profile, kind, i),
                      match_row(search->why, kind, &rows->items[i]));
    }
}

static void search_units(struct why_search *search)
{
    const struct profile *profile = search->why->profile;
    if (!is_wanted(search, TOPIC_UNIT))
        return;
    for (uint32_t i = 0; i < profile->units.count; i++)
        add_match(search, unit_topic(profile, i),
                  match_path(search->why, str_from(profile->units.items[i].name)));
}

// The headers that are in .ninja_deps and in no trace.
static void search_untraced_headers(struct why_search *search)
{
    const struct profile *profile = search->why->profile;
    if (!is_wanted(search, TOPIC_HEADER))
        return;
    VEC_EACH (rebuild, &search->why->index->rebuilds) {
        if (map_get(&profile->headers.by_name, rebuild->header) != MAP_ABSENT)
            continue;
        struct why_topic topic = {.kind = TOPIC_HEADER, .index = NO_INDEX, .name = rebuild->header};
        add_match(search, topic, match_path(search->why, profile_text(profile, rebuild->header)));
    }
}

// A step that compiled one unit stands for that unit. Its output contains the source's name, so
// steps are searched only when nothing else matches.
static void search_steps(struct why_search *search)
{
    const struct profile *profile = search->why->profile;
    const struct schedule *schedule = profile_schedule(profile);
    if (!schedule || !is_wanted(search, TOPIC_STEP))
        return;
    index_list *units = profile_units_by_step(profile, 0);
    for (uint32_t i = 0; i < schedule->steps.count; i++) {
        const struct step *step = &schedule->steps.items[i];
        if (step->kind == STEP_PHONY)
            continue;
        struct why_topic topic = {
            .kind = TOPIC_STEP,
            .index = i,
            .name = names_intern(profile->names, str_from(step->output)),
            .total_ns = step->duration_ns,
            .self_ns = step->duration_ns,
        };
        if (units[i].count == 1)
            topic = unit_topic(profile, units[i].items[0]);
        add_match(search, topic, match_path(search->why, str_from(step->output)));
    }
    profile_free_units_by_step(profile, 0, units);
}

// To instantiate a kernel is a small part of its cost, so its code is preferred to its template.
static void prefer_kernels(struct why_search *search)
{
    struct why *why = search->why;
    const struct profile_row *templates = why->profile->templates.items;
    VEC_EACH (topic, &why->candidates)
        if (topic->kind != TOPIC_TEMPLATE ||
            map_get(&search->kernel_templates, templates[topic->index].family) == MAP_ABSENT)
            return;
    size_t template_count = why->candidates.count;
    why->candidates.count = 0;
    search->best_rank = 0;
    search_rows(search, TOPIC_FUNCTION);
    // With no match the templates are still in place.
    if (!why->candidates.count)
        why->candidates.count = template_count;
}

static int compare_topics(const void *a, const void *b, void *names)
{
    const struct why_topic *first = a, *second = b;
    if (first->total_ns != second->total_ns)
        return COMPARE(second->total_ns, first->total_ns);
    if (first->name != second->name)
        return names_compare(names, first->name, second->name);
    return COMPARE(first->kind, second->kind);
}

static const char *last_part(str name)
{
    size_t scope = str_find_last(name, "::");
    if (scope == STR_NOT_FOUND)
        return path_name(name).data;
    return name.data + scope + strlen("::");
}

static bool set_no_match_error(const struct why *why, struct error *error)
{
    static const enum row_kind kinds[] = {ROW_FAMILY, ROW_HEADER, ROW_FUNCTION_FAMILY};
    const struct profile *profile = why->profile;
    string_list names = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        VEC_EACH (row, &profile->rows[kinds[i]])
            VEC_PUSH(&names, last_part(profile_text(profile, row->name)));
    VEC_EACH (unit, &profile->units)
        VEC_PUSH(&names, last_part(str_from(unit->name)));
    VEC_SORT(&names, string_pointer_compare);
    struct suggestion suggestion = {.typed = str_from(last_part(str_from(why->query->text)))};
    VEC_EACH (name, &names)
        suggestion_offer(&suggestion, *name);
    VEC_FREE(&names);
    if (suggestion.best && strcmp(suggestion.best, why->query->text) != 0)
        return error_set(error, "nothing in the build is called '%.*s'; did you mean '%s'?",
                         UTF8_ARG(why->query->text, 200), suggestion.best);
    return error_set(error,
                     "no family, template, header, kernel, unit or step has '%.*s' in its name. "
                     "Anything faster than the trace granularity is not recorded",
                     UTF8_ARG(why->query->text, 200));
}

bool why_find(struct why *why, enum topic_kind kind, struct error *error)
{
    const struct profile *profile = why->profile;
    struct why_search search = {.why = why, .wanted = kind, .kernels = profile_kernels(profile)};
    search_kernel_families(&search);
    search_rows(&search, TOPIC_FAMILY);
    search_rows(&search, TOPIC_FUNCTION_FAMILY);
    search_rows(&search, TOPIC_HEADER);
    search_units(&search);
    search_untraced_headers(&search);
    search_rows(&search, TOPIC_TEMPLATE);
    if (!why->candidates.count)
        search_steps(&search);
    if (!why->candidates.count)
        search_rows(&search, TOPIC_FUNCTION);
    else
        prefer_kernels(&search);
    map_free(&search.kernel_templates);
    map_free(&search.kernel_stubs);
    VEC_EACH (topic, &why->candidates)
        if (!is_instance(topic->kind))
            why->other_matches--;
    VEC_SORT_WITH(&why->candidates, compare_topics, profile->names);
    if (!why->candidates.count)
        return set_no_match_error(why, error);
    return true;
}

void why_free(struct why *why)
{
    for (size_t i = 0; i < LIST_COUNT; i++) {
        VEC_FREE(&why->lists[i]);
        map_free(&why->lists[i].by_name);
    }
    VEC_FREE(&why->candidates);
}
