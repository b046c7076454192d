#include "kernel_docs/extract/conditions.h"

#include "common/report/prose.h"
#include "kernel_docs/extract/backend.h"

typedef VEC(struct cxx_span) term_list;

static term_list terms_of(const char *condition, struct arena *arena)
{
    cxx_token_list tokens = cxx_tokens_of(str_from(condition), arena);
    struct cxx_span all = cxx_span_of(&tokens);
    term_list terms = {0};
    size_t start = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (STR_IS_ANY(all.items[i].text, "||", "?")) {
            start = terms.count = 0;
            break;
        }
        if (cxx_span_has(all, i, "(")) {
            i = cxx_span_closer(all, i);
        } else if (cxx_span_has(all, i, "&&")) {
            ARENA_PUSH(arena, &terms, (struct cxx_span){all.items + start, i - start});
            start = i + 1;
        }
    }
    ARENA_PUSH(arena, &terms, cxx_span_drop(all, start));
    return terms;
}

static struct cxx_span unwrap(struct cxx_span term)
{
    bool has_brackets = cxx_span_has(term, 0, "(") && cxx_span_closer(term, 0) == term.count - 1;
    return has_brackets ? (struct cxx_span){term.items + 1, term.count - 2} : term;
}

static struct cxx_value ask_backend(void *backend, str name, bool asks_if_defined)
{
    (void)asks_if_defined;
    return backend_defines(*(int *)backend, name);
}

// The backends for which a term may hold, and surely does.
static struct cxx_chance chance_of(struct cxx_span term)
{
    struct cxx_chance all = {0};
    for (int backend = 0; backend < BACKEND_COUNT; backend++) {
        struct cxx_chance one = cxx_chance_of(
            cxx_evaluate(term, (struct cxx_oracle){ask_backend, &backend}), 1U << backend);
        all.possible |= one.possible;
        all.certain |= one.certain;
    }
    return all;
}

const char *condition_simplify(const char *condition, struct arena *arena)
{
    struct arena scratch = {0};
    term_list terms = terms_of(condition, &scratch);
    const char **texts = ARENA_ARRAY(&scratch, const char *, terms.count);
    backend_set later = ALL_BACKENDS;
    size_t first = terms.count;
    for (size_t i = terms.count; i--;) {
        struct cxx_chance chance = chance_of(terms.items[i]);
        if (later & ~chance.certain || first == terms.count)
            texts[--first] = cxx_span_spell(terms.items[i], &scratch);
        later &= chance.possible;
    }
    const char *text =
        first + 1 == terms.count
            ? cxx_span_spell(unwrap(terms.items[first]), arena)
            : prose_join(arena, &(string_list){texts + first, terms.count - first, 0}, " && ");
    arena_free(&scratch);
    return text;
}

static bool negates_any(const term_list *terms, const term_list *others, const char *whole,
                        struct arena *arena)
{
    VEC_EACH (term, terms) {
        if (!cxx_span_has(*term, 0, "!") ||
            (!cxx_span_has(*term, 1, "(") && !cxx_span_has(*term, 1, "defined") && term->count > 2))
            continue;
        const char *negated = cxx_span_spell(unwrap(cxx_span_drop(*term, 1)), arena);
        if (!strstr(whole, negated))
            continue;
        VEC_EACH (other, others)
            if (strcmp(negated, whole) == 0 ||
                strcmp(negated, cxx_span_spell(unwrap(*other), arena)) == 0)
                return true;
    }
    return false;
}

bool conditions_exclude(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    struct arena arena = {0};
    term_list left = terms_of(a, &arena), right = terms_of(b, &arena);
    bool exclude = negates_any(&left, &right, b, &arena) || negates_any(&right, &left, a, &arena);
    arena_free(&arena);
    return exclude;
}
