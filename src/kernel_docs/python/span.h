// Expressions and statements are never made into trees: they stay runs of tokens with balanced
// brackets, and are taken apart here. A zeroed span is empty.
#pragma once

#include "common/base/buffer.h"
#include "kernel_docs/python/lexer.h"

struct py_span {
    const struct py_token *first, *end;
};

// Visits the tokens that are outside brackets, and the opening brackets.
#define PY_EACH(token, span)                                                                       \
    for (const struct py_token *token = (span).first; (token) != (span).end;                       \
         (token) += (token)->size)

static inline bool py_is_empty(struct py_span span)
{
    return span.first == span.end;
}

static inline bool py_starts(struct py_span span, const char *text)
{
    return !py_is_empty(span) && py_is(span.first, text);
}

// Whether it is that one token.
static inline bool py_is_only(struct py_span span, const char *text)
{
    return py_starts(span, text) && span.first + span.first->size == span.end;
}

static inline struct py_span py_inside(const struct py_token *bracket)
{
    return (struct py_span){bracket + 1, bracket + bracket->size - 1};
}

// The tokens of one expression that was kept in a string, in `arena`. Empty if it is anything else.
struct py_span py_span_of_text(str text, struct arena *arena);

// Takes the first token, or the whole bracket that it opens, if it is spelt so.
bool py_take(struct py_span *rest, const char *text);

// Takes the tokens before the first `separator` outside brackets, and the separator with them.
struct py_span py_next(struct py_span *rest, const char *separator);

bool py_has(struct py_span span, const char *text); // outside brackets

// Takes a dotted name, such as "a.b.c". Empty if there is none.
struct py_span py_take_dotted(struct py_span *rest);

// Without any round brackets around all of it that make no tuple.
struct py_span py_unwrap(struct py_span span);

// What a list, tuple or set holds, or else all of it.
struct py_span py_items(struct py_span span);

// On one line, with a space where the source has any, and no comma before a closing bracket.
const char *py_spell(struct py_span span, struct arena *arena);

// The value of one or more plain string literals, or null if it is anything else.
const char *py_literal(struct py_span span, struct arena *arena);

// The arguments of a call.
struct py_argument {
    str keyword; // or nothing
    struct py_span value;
    bool is_starred;
};

struct py_argument py_next_argument(struct py_span *rest);

// Empty if it is not given. `position` is -1 for one that must be named.
struct py_span py_find_argument(struct py_span arguments, int position, str keyword);

// The parameters of a function. A lone "*" or "/" has no name.
struct py_parameter {
    str name, stars;
    struct py_span annotation, value;
};

struct py_parameter py_next_parameter(struct py_span *rest);
