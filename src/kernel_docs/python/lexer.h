// The tokens of Python 3. Comments, blank lines and line ends inside brackets give none.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

enum py_kind {
    PY_NAME, // keywords too
    PY_NUMBER,
    PY_STRING,
    PY_MARK,
    PY_LINE_END,
};

struct py_token {
    const char *data;
    uint32_t length, line;
    uint32_t size;   // in tokens: 1, or for an opening bracket all through its partner
    uint16_t indent; // of the first on a line
    uint8_t kind;
};

typedef VEC(struct py_token) py_token_list;

struct py_fault {
    const char *cause; // null if there is none
    uint32_t line;
};

// `text` must be as source_text.h leaves it. The tokens end with PY_LINE_END, unless there are
// none. After a fault they are those of the whole statements before it.
struct py_fault py_tokenize(str text, py_token_list *tokens);

static inline str py_text(const struct py_token *token)
{
    return (str){token->data, token->length};
}

static inline bool py_is(const struct py_token *token, const char *text)
{
    return token->data[0] == text[0] && str_is(py_text(token), text);
}

// The text between a string's quotes, and its prefix.
str py_string_inside(const struct py_token *token, bool *is_raw, bool *is_formatted);
