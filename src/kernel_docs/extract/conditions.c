#include "kernel_docs/extract/conditions.h"

#include "common/report/prose.h"
#include "kernel_docs/extract/backend.h"

typedef VEC(struct cxx_span) term_list;

// Splits a condition at each top-level "&&". One with a top-level "||" or "?" is a single term.
static term_list terms_of(const char *condition, struct arena *arena)
{
    cxx_token_list tokens = cxx_tokens_of(str_from(condition), arena);
    struct cxx_span all = cxx_span_of(&tokens);
    term_list terms = {0};
    size_t start = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (STR_IS_ANY(all.items[i].text, "||", "?")) {
            start = 0;
            terms.count = 0;
            break;
        }
        if (cxx_span_has(all, i, "(")) {
            i = cxx_closing_bracket(all, i);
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
    bool has_brackets =
        cxx_span_has(term, 0, "(") && cxx_closing_bracket(term, 0) == term.count - 1;
    if (!has_brackets)
        return term;
    return (struct cxx_span){term.items + 1, term.count - 2};
}

static struct cxx_value lookup_backend_macro(void *backend, str name, bool is_defined_test)
{
    (void)is_defined_test;
    return backend_defines(*(int *)backend, name);
}

// The truth of a term for each backend.
static struct cxx_truth truth_by_backend(struct cxx_span term)
{
    struct cxx_truth all = {0};
    for (int backend = 0; backend < BACKEND_COUNT; backend++) {
        struct cxx_truth one = cxx_truth_of(
            cxx_evaluate(term, (struct cxx_macro_lookup){lookup_backend_macro, &backend}),
            1U << backend);
        all.possible |= one.possible;
        all.certain |= one.certain;
    }
    return all;
}

const char *condition_simplify(const char *condition, struct arena *arena)
{
    struct arena scratch = {0};
    term_list terms = terms_of(condition, &scratch);
    // Filled from the end: the kept terms are those from `first` on.
    const char **texts = ARENA_ARRAY(&scratch, const char *, terms.count);
    size_t first = terms.count;
    backend_set later = ALL_BACKENDS; // for which all later terms may be true
    for (size_t i = terms.count; i > 0; i--) {
        struct cxx_truth truth = truth_by_backend(terms.items[i - 1]);
        if (later & ~truth.certain || i == terms.count) {
            first--;
            texts[first] = cxx_span_text(terms.items[i - 1], &scratch);
        }
        later &= truth.possible;
    }
    string_list kept = {texts + first, terms.count - first, 0};
    const char *text;
    if (kept.count == 1)
        text = cxx_span_text(unwrap(terms.items[first]), arena);
    else
        text = prose_join(arena, &kept, " && ");
    arena_free(&scratch);
    return text;
}

// Whether one of `terms` negates the condition `other_text`, or one of its terms, `others`.
static bool negates_any(const term_list *terms, const term_list *others, const char *other_text,
                        struct arena *arena)
{
    VEC_EACH (term, terms) {
        if (!cxx_span_has(*term, 0, "!") ||
            (!cxx_span_has(*term, 1, "(") && !cxx_span_has(*term, 1, "defined") && term->count > 2))
            continue;
        const char *negated = cxx_span_text(unwrap(cxx_span_drop(*term, 1)), arena);
        if (!strstr(other_text, negated))
            continue;
        VEC_EACH (other, others)
            if (strcmp(negated, other_text) == 0 ||
                strcmp(negated, cxx_span_text(unwrap(*other), arena)) == 0)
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
