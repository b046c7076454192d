// The JSON lexer. It is as strict as RFC 8259, except that it accepts bytes that are not UTF-8,
// because compilers copy file names into traces unchanged.
//
// The text must be followed by a NUL and SCAN_PADDING more readable bytes. No token contains a NUL,
// so nothing here checks for the end of the text. Reaching it is reported as a syntax error, and
// the caller tells the two apart by the error's position.
//
// Each function takes the position of a token and returns the position after it, or records an
// error and returns null.
#pragma once

#include "common/base/arena.h"
#include "common/json_stream/scan.h"

enum {
    MAX_JSON_DEPTH = 512
};

struct lexer {
    scan_function *scan;
    struct arena decoded; // the strings that had escapes
    const char *error, *error_at;
};

const char *lexer_fail(struct lexer *lexer, const char *at, const char *message);

static inline const char *lexer_skip_space(const char *at)
{
    while (__builtin_expect((unsigned char)*at <= ' ', 0) && char_is_space(*at))
        at++;
    return at;
}

// The slow path of lexer_string. `stop` is the first backslash or control character.
const char *lexer_escaped_string(struct lexer *lexer, const char *at, const char *stop, str *text);

// `at` must be a quote. The text points into the input or into `decoded`.
static inline const char *lexer_string(struct lexer *lexer, const char *at, str *text)
{
    const char *stop = lexer->scan(at + 1);
    if (*stop != '"')
        return lexer_escaped_string(lexer, at, stop, text);
    *text = (str){at + 1, (size_t)(stop - at - 1)};
    return stop + 1;
}

// A member's name and its colon.
const char *lexer_key(struct lexer *lexer, const char *at, str *key);

// Validates and skips any value.
const char *lexer_skip_value(struct lexer *lexer, const char *at);
