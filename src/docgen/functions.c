// Finds the C++ function that a registration names. Where a build has several that it could mean,
// none is given.
#include "cxx/comment.h"
#include "docgen/reader.h"

struct candidate {
    const struct source *source;
    const struct cxx_function *function;
};

typedef VEC(struct candidate) candidate_list;

// "const Tensor &x = {}" has the type "const Tensor &", the name x and the default "{}".
static struct schema_argument read_parameter(struct cxx_span tokens, struct arena *arena)
{
    size_t end = 0;
    while (end < tokens.count && !cxx_is_mark(&tokens.items[end], '='))
        end++;
    const struct cxx_token *last = end > 1 ? &tokens.items[end - 1] : NULL;
    bool has_name = last && last->kind == CXX_WORD && !str_is(last[-1].text, "::") &&
                    !(end == 2 && str_is(last[-1].text, "const"));
    const char *type = cxx_span_spell((struct cxx_span){tokens.items, end - has_name}, arena);
    return (struct schema_argument){
        .name = has_name ? arena_copy(arena, last->text) : "",
        .type = type,
        .value = end < tokens.count ? cxx_span_spell(cxx_span_drop(tokens, end + 1), arena) : NULL,
        .is_optional = strstr(type, "optional<") || strstr(type, "Optional<")};
}

static struct function describe(struct candidate candidate, struct arena *arena)
{
    const struct cxx_function *found = candidate.function;
    cxx_token_list declaration = cxx_tokens_of(found->declaration, arena),
                   parameters = cxx_tokens_of(found->parameters, arena);
    struct function function = {
        .place = {candidate.source->file.path, found->line},
        .declaration = cxx_span_spell(cxx_span_of(&declaration), arena),
        .comment = cxx_comment_above(candidate.source->file.text, found->first_line, arena)};
    for (struct cxx_span rest = cxx_span_of(&parameters);
         rest.count && !(rest.count == 1 && cxx_span_has(rest, 0, "void"));)
        ARENA_PUSH(arena, &function.parameters, read_parameter(cxx_span_next(&rest), arena));
    return function;
}

// The higher, the more surely C++ means this one; 0 if it cannot.
static int rank(struct candidate candidate, const struct registration *registration, str scope)
{
    str own = str_from(candidate.function->scope);
    bool is_here = candidate.source == registration->source,
         is_unit = source_is_unit(candidate.source);
    for (size_t i = 0; i < registration->source->survey.includes.count; i++)
        is_here |= candidate.source == registration->source->included[i];
    bool is_private = str_starts(candidate.function->declaration, "static") && is_unit;
    if (candidate.function->is_entry_point || (is_private && !is_here) ||
        own.length < scope.length || !str_equal(str_drop(own, own.length - scope.length), scope))
        return 0;
    return 1 + (is_unit && !is_here) + 2 * is_here + 4 * (own.length == scope.length);
}

static const struct candidate *only_best(const candidate_list *candidates,
                                         const struct registration *registration, str scope,
                                         backend_set backend, bool has_body)
{
    const struct candidate *best = NULL;
    int best_rank = 0;
    VEC_EACH (candidate, candidates) {
        bool is_built =
            candidate->source->listed_for & candidate->function->configurations & backend;
        int own = is_built && candidate->function->has_body == has_body
                      ? rank(*candidate, registration, scope)
                      : 0;
        best = own > best_rank ? candidate : own == best_rank ? NULL : best;
        best_rank = MAX(best_rank, own);
    }
    return best;
}

void functions_find(struct reader *reader, const struct registration *registration,
                    struct implementation *implementation)
{
    str whole = str_from(registration->function);
    whole = str_trim(str_next(&whole, '<'));
    str_cut_prefix(&whole, "::");
    size_t colons = str_find_last(whole, "::");
    str scope = str_take(whole, colons == STR_NOT_FOUND ? 0 : colons + 2),
        name = str_drop(whole, scope.length);
    candidate_list candidates = {0};
    VEC_EACH (source, &reader->sources)
        VEC_EACH (function, &(*source)->survey.functions)
            if (str_equal(function->name, name))
                VEC_PUSH(&candidates, (struct candidate){*source, function});

    for (backend_set left = implementation->backends ? implementation->backends
                                                     : registration->compiled_for;
         left; left &= left - 1) {
        const struct candidate *body =
            only_best(&candidates, registration, scope, left & -left, true);
        const struct candidate *prototype =
            only_best(&candidates, registration, scope, left & -left, false);
        if (!body && !prototype)
            continue;
        struct function function = describe(body ? *body : *prototype, reader->arena);
        if (!function.comment && prototype)
            function.comment = describe(*prototype, reader->arena).comment;
        bool is_new = true;
        VEC_EACH (known, &implementation->functions)
            is_new &= known->place.file != function.place.file ||
                      known->place.line != function.place.line;
        if (is_new)
            ARENA_PUSH(reader->arena, &implementation->functions, function);
    }
    VEC_FREE(&candidates);
}
