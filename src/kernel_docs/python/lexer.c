#include "kernel_docs/python/lexer.h"

enum {
    DEEPEST = 200, // brackets, as in Python
    TAB_STOP = 8,
};

struct lexer {
    const char *at;
    uint32_t line;
    py_token_list *tokens;
    size_t open[DEEPEST], depth;
    struct py_fault fault;
};

static bool is_name_byte(char c)
{
    return char_is_word(c) || (unsigned char)c >= 0x80;
}

static void fail(struct lexer *lexer, const char *cause, uint32_t line)
{
    if (!lexer->fault.cause)
        lexer->fault = (struct py_fault){cause, line};
}

static bool has_letter(str prefix, char letter)
{
    return memchr(prefix.data, letter, prefix.length) ||
           memchr(prefix.data, letter - 'a' + 'A', prefix.length);
}

static bool is_string_prefix(str word)
{
    return word.length <= 2 && strspn(word.data, "rRbBuUfFtT") == word.length;
}

static void skip_string(struct lexer *lexer, str prefix, int depth);

// The expression in the braces of an f-string, which may hold strings with the same quotes. Its
// format, after a colon, is text again.
static void skip_field(struct lexer *lexer, int depth)
{
    for (int brackets = 0; *lexer->at && !lexer->fault.cause;) {
        const char *start = lexer->at;
        if (!brackets && (*start == '}' || *start == ':'))
            return;
        while (is_name_byte(*lexer->at))
            lexer->at++;
        str word = {start, (size_t)(lexer->at - start)};
        if (*lexer->at == '"' || *lexer->at == '\'') {
            skip_string(lexer, is_string_prefix(word) ? word : STR(""), depth + 1);
        } else if (!word.length) {
            brackets += (strchr("([{", *start) != NULL) - (strchr(")]}", *start) != NULL);
            lexer->line += *lexer->at++ == '\n';
        }
    }
}

static void skip_string(struct lexer *lexer, str prefix, int depth)
{
    const char *quote = lexer->at;
    size_t size = quote[1] == quote[0] && quote[2] == quote[0] ? 3 : 1;
    bool has_fields = (has_letter(prefix, 'f') || has_letter(prefix, 't')) && depth < DEEPEST;
    uint32_t line = lexer->line;
    lexer->at += size;
    while (*lexer->at != *quote || strncmp(lexer->at, quote, size) != 0) {
        char c = *lexer->at;
        if (!c || (c == '\n' && size == 1) || lexer->fault.cause) {
            lexer->fault = (struct py_fault){"this string is never closed", line};
            return;
        }
        char next = *++lexer->at;
        if ((c == '\\' && next && next != '{') || (has_fields && c == '{' && next == '{'))
            c = *lexer->at++;
        else if (has_fields && c == '{')
            skip_field(lexer, depth);
        lexer->line += c == '\n';
    }
    lexer->at += size;
}

static size_t mark_length(const char *at)
{
    if (at[0] == '.')
        return at[1] == '.' && at[2] == '.' ? 3 : 1;
    if (at[0] == '-' && at[1] == '>')
        return 2;
    bool doubles = at[1] == at[0] && strchr("*/<>", at[0]);
    size_t length = doubles ? 2 : 1;
    return length + (at[length] == '=' && strchr("+-*/%&|^@<>=!:", at[0]));
}

static void match_bracket(struct lexer *lexer, char c)
{
    py_token_list *tokens = lexer->tokens;
    if (c == '(' || c == '[' || c == '{') {
        if (lexer->depth == DEEPEST)
            fail(lexer, "brackets nest more than 200 deep", lexer->line);
        else
            lexer->open[lexer->depth++] = tokens->count;
    } else if (c == ')' || c == ']' || c == '}') {
        struct py_token *opener = lexer->depth ? &tokens->items[lexer->open[--lexer->depth]] : NULL;
        if (!opener || opener->data[0] != (c == ')' ? '(' : c == ']' ? '[' : '{'))
            fail(lexer, "this bracket matches no open one", lexer->line);
        else
            opener->size = (uint32_t)(tokens->items + tokens->count - opener + 1);
    }
}

static enum py_kind skip_token(struct lexer *lexer)
{
    const char *start = lexer->at, *at = start;
    if (char_is_digit(*at) || (*at == '.' && char_is_digit(at[1]))) {
        while (char_is_word(*at) || *at == '.' ||
               ((*at == '-' || *at == '+') && (at[-1] | 0x20) == 'e'))
            at++;
        lexer->at = at;
        return PY_NUMBER;
    }
    while (is_name_byte(*at))
        at++;
    lexer->at = at;
    str word = {start, (size_t)(at - start)};
    if ((*at == '"' || *at == '\'') && is_string_prefix(word)) {
        skip_string(lexer, word, 0);
        return PY_STRING;
    }
    if (word.length)
        return PY_NAME;
    match_bracket(lexer, *at);
    lexer->at += mark_length(at);
    return PY_MARK;
}

// Returns the width of what it skipped.
static size_t skip_space(struct lexer *lexer)
{
    const char *at = lexer->at;
    size_t width = 0;
    for (;; at++) {
        if (*at == ' ' || *at == '\f') {
            width += *at == ' ';
        } else if (*at == '\t') {
            width += TAB_STOP - width % TAB_STOP;
        } else if (*at == '\\' && at[1] == '\n') {
            at++;
            lexer->line++;
        } else {
            lexer->at = *at == '#' ? strchrnul(at, '\n') : at;
            return width;
        }
    }
}

struct py_fault py_tokenize(str text, py_token_list *tokens)
{
    struct lexer lexer = {.at = text.data, .line = 1, .tokens = tokens};
    size_t whole = tokens->count = 0;
    while (!lexer.fault.cause) {
        size_t indent = skip_space(&lexer);
        struct py_token token = {lexer.at,   0, lexer.line, 1, (uint16_t)MIN(indent, UINT16_MAX),
                                 PY_LINE_END};
        if (*lexer.at && *lexer.at != '\n') {
            token.kind = (uint8_t)skip_token(&lexer);
            token.length = (uint32_t)(lexer.at - token.data);
            VEC_PUSH(tokens, token);
            continue;
        }
        if (!lexer.depth && tokens->count > whole) {
            VEC_PUSH(tokens, token);
            whole = tokens->count;
        }
        if (!*lexer.at++)
            break;
        lexer.line++;
    }
    if (lexer.depth)
        fail(&lexer, "this bracket is never closed",
             tokens->items[lexer.open[lexer.depth - 1]].line);
    tokens->count = whole;
    return lexer.fault;
}

str py_string_inside(const struct py_token *token, bool *is_raw, bool *is_formatted)
{
    str prefix = {token->data, strcspn(token->data, "'\"")};
    str quoted = str_drop(py_text(token), prefix.length);
    size_t size = quoted.length >= 6 && quoted.data[1] == quoted.data[0] ? 3 : 1;
    *is_raw = has_letter(prefix, 'r');
    *is_formatted = has_letter(prefix, 'f') || has_letter(prefix, 't');
    return (str){quoted.data + size, quoted.length - 2 * size};
}
