// The lexer's slow paths: strings with escapes, and skipping values.
#include "common/json_stream/lexer.h"

#include "common/base/utf8.h"

const char *lexer_fail(struct lexer *lexer, const char *at, const char *message)
{
    lexer->error = message;
    lexer->error_at = at;
    return NULL;
}

static const char *read_hex4(struct lexer *lexer, const char *at, uint32_t *value)
{
    *value = 0;
    for (const char *end = at + 4; at < end; at++) {
        int lowercase = *at | 0x20;
        int digit = 0;
        if (char_is_digit(*at))
            digit = *at - '0';
        else if (lowercase >= 'a' && lowercase <= 'f')
            digit = lowercase - 'a' + 10;
        else
            return lexer_fail(lexer, at, "a \\u escape needs four hexadecimal digits");
        *value = *value << 4 | (uint32_t)digit;
    }
    return at;
}

static bool is_high_surrogate(uint32_t unit)
{
    return unit >= 0xD800 && unit <= 0xDBFF;
}

static bool is_low_surrogate(uint32_t unit)
{
    return unit >= 0xDC00 && unit <= 0xDFFF;
}

static const char *read_unicode_escape(struct lexer *lexer, const char *at, struct buffer *out)
{
    uint32_t character = 0, low = 0;
    at = read_hex4(lexer, at, &character);
    if (!at)
        return NULL;
    if (is_high_surrogate(character) && at[0] == '\\' && at[1] == 'u') {
        const char *after = read_hex4(lexer, at + 2, &low);
        if (after && is_low_surrogate(low)) {
            character = utf8_join_surrogates(character, low);
            at = after;
        }
    }
    if (is_high_surrogate(character) || is_low_surrogate(character))
        character = UTF8_REPLACEMENT;
    utf8_append(out, character);
    return at;
}

// `at` follows the backslash.
static const char *read_escape(struct lexer *lexer, const char *at, struct buffer *out)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (*at == 'u')
        return read_unicode_escape(lexer, at + 1, out);
    const char *letter = memchr(letters, *at, sizeof letters - 1);
    if (!letter)
        return lexer_fail(lexer, at, "unknown escape in a string");
    buffer_putc(out, meanings[letter - letters]);
    return at + 1;
}

const char *lexer_escaped_string(struct lexer *lexer, const char *at, const char *stop, str *text)
{
    struct buffer out = {0};
    at++; // the opening quote
    while (*stop == '\\') {
        buffer_append(&out, (str){at, (size_t)(stop - at)});
        at = read_escape(lexer, stop + 1, &out);
        if (!at) {
            buffer_free(&out);
            return NULL;
        }
        stop = lexer->scan(at);
    }
    if (*stop != '"') {
        buffer_free(&out);
        return lexer_fail(lexer, stop, "control character in a string");
    }
    buffer_append(&out, (str){at, (size_t)(stop - at)});
    text->length = out.length;
    text->data = buffer_finish(&out, &lexer->decoded);
    return stop + 1;
}

const char *lexer_key(struct lexer *lexer, const char *at, str *key)
{
    if (*at != '"')
        return lexer_fail(lexer, at, "expected a name in quotes");
    at = lexer_string(lexer, at, key);
    if (!at)
        return NULL;
    at = lexer_skip_space(at);
    if (*at != ':')
        return lexer_fail(lexer, at, "expected ':'");
    return at + 1;
}

static const char *skip_digits(struct lexer *lexer, const char *at)
{
    if (!char_is_digit(*at))
        return lexer_fail(lexer, at, "expected a digit");
    while (char_is_digit(*at))
        at++;
    return at;
}

static const char *skip_number(struct lexer *lexer, const char *at)
{
    if (*at == '-')
        at++;
    if (*at == '0')
        at++;
    else
        at = skip_digits(lexer, at);
    if (at && *at == '.')
        at = skip_digits(lexer, at + 1);
    if (at && (*at == 'e' || *at == 'E')) {
        at++;
        if (*at == '+' || *at == '-')
            at++;
        at = skip_digits(lexer, at);
    }
    return at;
}

static const char *skip_literal(struct lexer *lexer, const char *at, const char *literal)
{
    for (; *literal; literal++, at++)
        if (*at != *literal)
            return lexer_fail(lexer, at, "expected a value");
    return at;
}

static const char *skip_nested(struct lexer *lexer, const char *at, int depth);

static const char *skip_container(struct lexer *lexer, const char *at, int depth)
{
    if (depth == MAX_JSON_DEPTH)
        return lexer_fail(lexer, at, "values are nested more than 512 deep");
    bool is_object = *at == '{';
    char close = is_object ? '}' : ']';
    at = lexer_skip_space(at + 1);
    if (*at == close)
        return at + 1;
    for (;;) {
        if (is_object) {
            str key;
            at = lexer_key(lexer, at, &key);
            if (!at)
                return NULL;
        }
        at = skip_nested(lexer, lexer_skip_space(at), depth + 1);
        if (!at)
            return NULL;
        at = lexer_skip_space(at);
        if (*at == close)
            return at + 1;
        if (*at != ',')
            return lexer_fail(lexer, at, is_object ? "expected ',' or '}'" : "expected ',' or ']'");
        at = lexer_skip_space(at + 1);
    }
}

static const char *skip_nested(struct lexer *lexer, const char *at, int depth)
{
    str ignored;
    switch (*at) {
    case '"':
        return lexer_string(lexer, at, &ignored);
    case '{':
    case '[':
        return skip_container(lexer, at, depth);
    case 't':
        return skip_literal(lexer, at, "true");
    case 'f':
        return skip_literal(lexer, at, "false");
    case 'n':
        return skip_literal(lexer, at, "null");
    default:
        if (*at == '-' || char_is_digit(*at))
            return skip_number(lexer, at);
        return lexer_fail(lexer, at, "expected a value");
    }
}

const char *lexer_skip_value(struct lexer *lexer, const char *at)
{
    return skip_nested(lexer, at, 0);
}
