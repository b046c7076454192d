// Helpers that take Python expressions and statements apart. There is no syntax tree: a span is a
// run of tokens with balanced brackets. A zeroed span is empty.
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

// Whether the span is just the token `text`, or just the bracket that `text` opens.
static inline bool py_is_only(struct py_span span, const char *text)
{
    return py_starts(span, text) && span.first + span.first->size == span.end;
}

static inline struct py_span py_inside(const struct py_token *bracket)
{
    return (struct py_span){bracket + 1, bracket + bracket->size - 1};
}

// Tokenizes an expression that is held in a string. Empty unless `text` is one logical line.
struct py_span py_span_of_text(str text, struct arena *arena);

// If the first token is `text`, removes it, with all of the bracket that it opens.
static inline bool py_take(struct py_span *rest, const char *text)
{
    bool found = py_starts(*rest, text);
    if (found)
        rest->first += rest->first->size;
    return found;
}

// Removes and returns the tokens before the first `separator` outside brackets, which it drops.
struct py_span py_next(struct py_span *rest, const char *separator);

bool py_has(struct py_span span, const char *text); // outside brackets

// Takes a dotted name, such as "a.b.c". Empty if there is none.
struct py_span py_take_dotted(struct py_span *rest);

// Strips enclosing parentheses, unless they form a tuple.
struct py_span py_unwrap(struct py_span span);

// The contents of a list, tuple or set. Any other span is returned whole.
struct py_span py_items(struct py_span span);

// Joins the tokens on one line, with single spaces and without multi-line trailing commas.
const char *py_span_text(struct py_span span, struct arena *arena);

// The value of one or more plain string literals, or null if it is anything else.
const char *py_literal(struct py_span span, struct arena *arena);

// The arguments of a call.
struct py_argument {
    str keyword; // empty if it is positional
    struct py_span value;
    bool is_starred;
};

struct py_argument py_next_argument(struct py_span *rest);

// Empty if the call does not pass it. `position` is -1 for a keyword-only argument.
struct py_span py_find_argument(struct py_span arguments, int position, str keyword);

// The parameters of a function. A lone "*" or "/" has no name.
struct py_parameter {
    str name, stars;
    struct py_span annotation, value;
};

struct py_parameter py_next_parameter(struct py_span *rest);
