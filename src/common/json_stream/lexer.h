// JSON's tokens, checked as strictly as RFC 8259 has them, except that bytes which are not UTF-8
// are let through: compilers copy file names as they find them.
//
// The text must be followed by a NUL and SCAN_PADDING more readable bytes. No token holds a NUL,
// so nothing here checks for the end: running into it is a fault like any other, and the caller
// tells the two apart by where it happened.
//
// Each function takes the position of a token and returns the position after it, or null after
// recording the fault.
#pragma once

#include "common/base/arena.h"
#include "common/json_stream/scan.h"

enum {
    LEXER_DEPTH_LIMIT = 512
};

struct lexer {
    scan_function *scan;
    struct arena decoded; // the strings that had escapes
    const char *fault, *fault_at;
};

const char *lexer_fail(struct lexer *lexer, const char *at, const char *fault);

static inline const char *lexer_skip_space(const char *at)
{
    while (__builtin_expect((unsigned char)*at <= ' ', 0) && char_is_space(*at))
        at++;
    return at;
}

// The slow half of lexer_string: `stop` is the first byte that is not plain.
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

// Any value, which is checked but not kept.
const char *lexer_skip_value(struct lexer *lexer, const char *at);
