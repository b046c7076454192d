// Tokenizes Python 3. Comments, blank lines and newlines inside brackets produce no token.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

enum py_kind {
    PY_NAME, // keywords too
    PY_NUMBER,
    PY_STRING,
    PY_OPERATOR,
    PY_LINE_END,
};

struct py_token {
    const char *data;
    uint32_t length, line;
    uint32_t size;   // 1, or for an opening bracket the token count through its closing one
    uint16_t indent; // meaningful for the first token of a line
    uint8_t kind;
};

typedef VEC(struct py_token) py_token_list;

struct py_syntax_error {
    const char *message; // null if there is none
    uint32_t line;
};

// `text` must have been normalized by source_text.h. The tokens, if any, end with PY_LINE_END.
// After a syntax error they cover only the complete statements before it.
struct py_syntax_error py_tokenize(str text, py_token_list *tokens);

static inline str py_text(const struct py_token *token)
{
    return (str){token->data, token->length};
}

static inline bool py_is(const struct py_token *token, const char *text)
{
    if (token->data[0] != text[0])
        return false;
    return text[1] ? str_is(py_text(token), text) : token->length == 1;
}

// Returns the text between a string's quotes, and says what its prefix means.
str py_string_inside(const struct py_token *token, bool *is_raw, bool *is_formatted);
