// Finds the C++ function that a registration names. Where a build has several that it could mean,
// none is given.
#include "common/base/hash.h"
#include "kernel_docs/extract/reader.h"

// A name as a registration has it.
struct lookup {
    const struct source *source;
    str scope, qualifier; // around the registration, and before the name; each part ends with "::"
    bool has_using;
};

// "const Tensor &x = {}" has the type "const Tensor &", the name x and the default "{}".
static struct schema_argument read_parameter(struct cxx_span tokens, struct arena *arena)
{
    size_t end = 0;
    while (end < tokens.count && !cxx_is_mark(&tokens.items[end], '='))
        end++;
    const struct cxx_token *last = end > 1 ? &tokens.items[end - 1] : NULL;
    bool has_name = last && last->kind == CXX_WORD && !str_is(last[-1].text, "::") &&
                    !(end == 2 && str_is(last[-1].text, "const")) &&
                    !STR_IS_ANY(last->text, "int", "long", "short", "char", "double", "const");
    const char *type = cxx_span_spell((struct cxx_span){tokens.items, end - has_name}, arena);
    return (struct schema_argument){
        .name = has_name ? arena_copy(arena, last->text) : "",
        .type = type,
        .value = end < tokens.count ? cxx_span_spell(cxx_span_drop(tokens, end + 1), arena) : NULL,
        .is_optional = strstr(type, "optional<") || strstr(type, "Optional<")};
}

static struct function describe(const struct candidate *candidate, struct arena *arena)
{
    const struct cxx_function *found = candidate->function;
    struct arena scratch = {0};
    cxx_token_list declaration = cxx_tokens_of(found->declaration, &scratch),
                   parameters = cxx_tokens_of(found->parameters, &scratch);
    struct function function = {
        .place = {candidate->source->file.path, found->line},
        .declaration = cxx_span_spell(cxx_span_of(&declaration), arena),
        .comment = source_comment_above(candidate->source, found->first_line, arena)};
    for (struct cxx_span rest = cxx_span_of(&parameters);
         rest.count && !(rest.count == 1 && cxx_span_has(rest, 0, "void"));)
        ARENA_PUSH(arena, &function.parameters, read_parameter(cxx_span_next(&rest), arena));
    arena_free(&scratch);
    return function;
}

// The higher, the more surely C++ means this one; 0 if it cannot. An inner namespace hides an
// outer.
static size_t rank(const struct candidate *candidate, const struct lookup *lookup)
{
    str own = str_from(candidate->function->scope);
    bool is_here = candidate->source == lookup->source, is_unit = source_is_unit(candidate->source);
    for (size_t i = 0; i < lookup->source->survey.includes.count; i++)
        is_here |= candidate->source == lookup->source->included[i];
    bool is_private = str_starts(candidate->function->declaration, "static") && is_unit;
    if (candidate->function->is_entry_point || (is_private && !is_here) ||
        own.length < lookup->qualifier.length ||
        !str_equal(str_drop(own, own.length - lookup->qualifier.length), lookup->qualifier))
        return 0;
    own.length -= lookup->qualifier.length;
    bool is_in_sight = str_equal(own, str_take(lookup->scope, own.length));
    if (!is_in_sight && !lookup->has_using)
        return 0;
    return 1 + (size_t)(is_here ? 2 : is_unit) + (is_in_sight ? 4 * (own.length + 1) : 0);
}

static const struct candidate *only_best(const struct candidate *candidate,
                                         const struct lookup *lookup, backend_set backend,
                                         bool has_body)
{
    const struct candidate *best = NULL;
    for (size_t best_rank = 0; candidate; candidate = candidate->namesake) {
        bool is_built =
            candidate->source->listed_for & candidate->function->configurations & backend;
        size_t own =
            is_built && candidate->function->has_body == has_body ? rank(candidate, lookup) : 0;
        best = own > best_rank ? candidate : own == best_rank ? NULL : best;
        best_rank = MAX(best_rank, own);
    }
    return best;
}

static const struct candidate *candidates_for(const struct reader *reader, str name)
{
    uint32_t id = map_get(&reader->candidate_ids, hash_key(name));
    return id == MAP_ABSENT ? NULL : reader->candidates.items[id];
}

static void index_functions(struct reader *reader)
{
    VEC_EACH (source, &reader->sources) {
        VEC_EACH (function, &(*source)->survey.functions) {
            struct candidate *candidate = ARENA_NEW(reader->arena, struct candidate);
            *candidate =
                (struct candidate){*source, function, candidates_for(reader, function->name)};
            map_put(&reader->candidate_ids, hash_key(function->name), reader->candidates.count);
            ARENA_PUSH(reader->arena, &reader->candidates, candidate);
        }
    }
}

// Takes the qualifier off `name`.
static struct lookup lookup_of(const struct registration *registration, str *name)
{
    const struct cxx_survey *survey = &registration->source->survey;
    struct lookup lookup = {
        .source = registration->source, .scope = STR(""), .has_using = survey->has_using};
    for (size_t i = 0; i < survey->includes.count; i++)
        lookup.has_using |=
            lookup.source->included[i] && lookup.source->included[i]->survey.has_using;
    bool is_global = str_cut_prefix(name, "::");
    VEC_EACH (stretch, &survey->scopes)
        lookup.scope = stretch->line <= registration->place.line && !is_global
                           ? str_from(stretch->scope)
                           : lookup.scope;
    size_t colons = str_find_last(*name, "::");
    lookup.qualifier = str_take(*name, colons == STR_NOT_FOUND ? 0 : colons + 2);
    *name = str_drop(*name, lookup.qualifier.length);
    return lookup;
}

void functions_find(struct reader *reader, const struct registration *registration,
                    struct implementation *implementation)
{
    str whole = str_from(registration->function), name = str_trim(str_next(&whole, '<'));
    struct lookup lookup = lookup_of(registration, &name);
    if (!reader->candidates.count)
        index_functions(reader);
    const struct candidate *candidates = candidates_for(reader, name);
    for (backend_set left = implementation->backends ? implementation->backends
                                                     : registration->compiled_for;
         left; left &= left - 1) {
        const struct candidate *body = only_best(candidates, &lookup, left & -left, true);
        const struct candidate *prototype = only_best(candidates, &lookup, left & -left, false);
        if (!body && !prototype)
            continue;
        struct function function = describe(body ? body : prototype, reader->arena);
        if (!function.comment && prototype)
            function.comment = source_comment_above(prototype->source,
                                                    prototype->function->first_line, reader->arena);
        bool is_new = true;
        VEC_EACH (known, &implementation->functions)
            is_new &= known->place.file != function.place.file ||
                      known->place.line != function.place.line;
        if (is_new)
            ARENA_PUSH(reader->arena, &implementation->functions, function);
    }
}
