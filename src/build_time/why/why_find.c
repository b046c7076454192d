// Any part of a family's name is also part of all its members' names. So single templates and
// functions are looked at only for a whole name, or when nothing larger matches.
#include "build_time/why/why.h"
#include "common/base/path.h"
#include "common/base/suggest.h"
#include "common/base/utf8.h"
#include "common/symbols/demangle.h"
#include "common/symbols/family.h"

const char *const topic_keys[] = {"family",   "template", "header", "function_family",
                                  "function", "unit",     "step",   NULL};

struct search {
    struct why *why;
    enum topic_kind wanted;
    int best_rank;
};

static int rank_of(enum topic_kind kind, enum match match)
{
    // By enum match
    static const int functions[] = {0, 1, 2, 7}, templates[] = {0, 3, 4, 8},
                     others[] = {0, 5, 6, 9};
    return (kind == TOPIC_FUNCTION   ? functions
            : kind == TOPIC_TEMPLATE ? templates
                                     : others)[match];
}

static bool is_single(enum topic_kind kind)
{
    return kind == TOPIC_TEMPLATE || kind == TOPIC_FUNCTION;
}

static void offer(struct search *search, struct topic topic, enum match match)
{
    struct why *why = search->why;
    if (match == MATCH_NONE)
        return;
    int rank = rank_of(topic.kind, match);
    why->other_matches += !is_single(topic.kind);
    if (rank > search->best_rank)
        why->candidates.count = 0;
    search->best_rank = MAX(search->best_rank, rank);
    if (rank == search->best_rank)
        VEC_PUSH(&why->candidates, topic);
}

static bool is_wanted(const struct search *search, enum topic_kind kind)
{
    return search->wanted == TOPIC_ANY || search->wanted == kind;
}

// Demangling takes milliseconds, so only the functions of the family that the query names get it.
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
    bool is_near = query_match(&start, family) != MATCH_NONE ||
                   memmem(text, strlen(text), family.data, family.length);
    const enum demangle_style styles[] = {DEMANGLE_WITHOUT_RETURN_TYPE, DEMANGLE_WHOLE};
    for (size_t i = 0; is_near && match == MATCH_NONE && i < COUNT_OF(styles); i++) {
        char *name = demangle(symbol.data, symbol.length, styles[i]);
        match = name ? query_match(why->query, str_from(name)) : MATCH_NONE;
        free(name);
    }
    arena_free(&arena);
    return match;
}

static enum match match_path(const struct why *why, str path)
{
    return MAX(query_match(why->query, path),
               query_match(why->query, profile_short_path(why->profile, path)));
}

static void search_rows(struct search *search, enum topic_kind kind)
{
    const struct profile *profile = search->why->profile;
    const struct profile_rows *rows = &profile->rows[kind];
    if (!is_wanted(search, kind) || search->best_rank > rank_of(kind, MATCH_WHOLE))
        return;
    for (uint32_t i = 0; i < rows->count; i++) {
        const struct profile_row *row = &rows->items[i];
        str name = profile_text(profile, row->name);
        // A kernel's templates and its code are one topic.
        if (kind == TOPIC_FUNCTION_FAMILY && search->wanted == TOPIC_ANY &&
            map_get(&profile->families.by_name, row->name) != MAP_ABSENT)
            continue;
        enum match match = kind == TOPIC_FUNCTION ? match_function(search->why, row)
                           : kind == TOPIC_HEADER ? match_path(search->why, name)
                                                  : query_match(search->why->query, name);
        offer(search,
              (struct topic){kind, i, row->name, row->count, MAX(row->total_ns, row->self_ns),
                             row->self_ns},
              match);
    }
}

static struct topic unit_topic(const struct profile *profile, uint32_t index)
{
    const struct unit *unit = &profile->units.items[index];
    return (struct topic){TOPIC_UNIT,
                          index,
                          names_intern(profile->names, str_from(unit->name)),
                          (int64_t)unit->archs.count,
                          unit->times.total_ns,
                          unit->times.total_ns};
}

static void search_paths(struct search *search)
{
    struct why *why = search->why;
    const struct profile *profile = why->profile;
    for (uint32_t i = 0; is_wanted(search, TOPIC_UNIT) && i < profile->units.count; i++)
        offer(search, unit_topic(profile, i),
              match_path(why, str_from(profile->units.items[i].name)));
    VEC_EACH (rebuild, &why->rebuilds)
        if (is_wanted(search, TOPIC_HEADER) &&
            map_get(&profile->headers.by_name, rebuild->header) == MAP_ABSENT)
            offer(search, (struct topic){TOPIC_HEADER, NO_INDEX, rebuild->header, 0, 0, 0},
                  match_path(why, profile_text(profile, rebuild->header)));
}

// A step that compiled a unit stands for that unit. Its name has the source's in it, so steps are
// looked at only when nothing else matches.
static void search_steps(struct search *search)
{
    const struct profile *profile = search->why->profile;
    const struct schedule *schedule = profile_schedule(profile);
    if (!schedule || !is_wanted(search, TOPIC_STEP))
        return;
    index_list *units = profile_units_by_step(profile, 0);
    for (uint32_t i = 0; i < schedule->steps.count; i++) {
        const struct step *step = &schedule->steps.items[i];
        struct topic topic = {TOPIC_STEP,
                              i,
                              names_intern(profile->names, str_from(step->output)),
                              0,
                              step->duration_ns,
                              step->duration_ns};
        if (step->kind != STEP_PHONY)
            offer(search, units[i].count == 1 ? unit_topic(profile, units[i].items[0]) : topic,
                  match_path(search->why, str_from(step->output)));
    }
    profile_free_units_by_step(profile, 0, units);
}

static int compare_topics(const void *a, const void *b, void *names)
{
    const struct topic *first = a, *second = b;
    int order = COMPARE(second->total_ns, first->total_ns);
    order = order ? order : names_compare(names, first->name, second->name);
    return order ? order : COMPARE(first->kind, second->kind);
}

static const char *last_part(str name)
{
    size_t scope = str_find_last(name, "::");
    return scope == STR_NOT_FOUND ? path_name(name).data : name.data + scope + strlen("::");
}

static bool explain_no_match(const struct why *why, struct error *error)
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
                     "What is quicker than the granularity leaves no trace",
                     UTF8_ARG(why->query->text, 200));
}

bool why_find(struct why *why, const struct profile *profile, const struct query *query,
              enum topic_kind kind, struct error *error)
{
    *why = (struct why){.profile = profile, .query = query, .rebuilds = rebuilds_find(profile)};
    struct search search = {why, kind, 0};
    search_rows(&search, TOPIC_FAMILY);
    search_rows(&search, TOPIC_FUNCTION_FAMILY);
    search_rows(&search, TOPIC_HEADER);
    search_paths(&search);
    search_rows(&search, TOPIC_TEMPLATE);
    if (!why->candidates.count)
        search_steps(&search);
    if (!why->candidates.count)
        search_rows(&search, TOPIC_FUNCTION);
    VEC_EACH (topic, &why->candidates)
        why->other_matches -= !is_single(topic->kind);
    VEC_SORT_WITH(&why->candidates, compare_topics, profile->names);
    return why->candidates.count || explain_no_match(why, error);
}

void why_free(struct why *why)
{
    for (size_t i = 0; i < LIST_COUNT; i++) {
        VEC_FREE(&why->lists[i]);
        map_free(&why->lists[i].by_name);
    }
    VEC_FREE(&why->candidates);
    rebuilds_free(&why->rebuilds);
}
