#include "kernel_docs/python/lexer.h"

enum {
    MAX_DEPTH = 200, // brackets, as in Python
    TAB_STOP = 8,
};

struct py_lexer {
    const char *at;
    uint32_t line;
    py_token_list *tokens;
    size_t open[MAX_DEPTH], depth;
    struct py_syntax_error error;
};

static bool is_name_byte(char c)
{
    __extension__ static const bool table[256] = {['0' ... '9'] = true,
                                                  ['A' ... 'Z'] = true,
                                                  ['a' ... 'z'] = true,
                                                  ['_'] = true,
                                                  [0x80 ... 0xFF] = true};
    return table[(unsigned char)c];
}

static void fail(struct py_lexer *lexer, const char *message, uint32_t line)
{
    if (!lexer->error.message)
        lexer->error = (struct py_syntax_error){message, line};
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

static void advance(struct py_lexer *lexer)
{
    if (*lexer->at == '\n')
        lexer->line++;
    lexer->at++;
}

static void skip_string(struct py_lexer *lexer, str prefix, int depth);

// Skips the expression in the braces of an f-string, which may hold strings with the same quotes.
// It stops at a format specification, which is plain text again.
static void skip_field(struct py_lexer *lexer, int depth)
{
    int brackets = 0;
    while (*lexer->at && !lexer->error.message) {
        const char *start = lexer->at;
        if (!brackets && (*start == '}' || *start == ':'))
            return;
        while (is_name_byte(*lexer->at))
            lexer->at++;
        str prefix = {start, (size_t)(lexer->at - start)};
        if (*lexer->at == '"' || *lexer->at == '\'') {
            if (!is_string_prefix(prefix))
                prefix = STR("");
            skip_string(lexer, prefix, depth + 1);
        } else if (!prefix.length) {
            if (strchr("([{", *start))
                brackets++;
            else if (strchr(")]}", *start))
                brackets--;
            advance(lexer);
        }
    }
}

static void skip_string(struct py_lexer *lexer, str prefix, int depth)
{
    const char *quote = lexer->at;
    size_t size = quote[1] == quote[0] && quote[2] == quote[0] ? 3 : 1;
    bool has_fields = (has_letter(prefix, 'f') || has_letter(prefix, 't')) && depth < MAX_DEPTH;
    uint32_t line = lexer->line;
    lexer->at += size;
    for (;;) {
        lexer->at += strcspn(lexer->at, "\"'\\{\n");
        char c = *lexer->at;
        if (c == *quote && strncmp(lexer->at, quote, size) == 0)
            break;
        if (!c || (c == '\n' && size == 1) || lexer->error.message) {
            lexer->error = (struct py_syntax_error){"this string is never closed", line};
            return;
        }
        advance(lexer);
        char next = *lexer->at;
        bool is_escape =
            (c == '\\' && next && next != '{') || (has_fields && c == '{' && next == '{');
        if (is_escape)
            advance(lexer);
        else if (has_fields && c == '{')
            skip_field(lexer, depth);
    }
    lexer->at += size;
}

static size_t operator_length(const char *at)
{
    if (at[0] == '.' && at[1] == '.' && at[2] == '.')
        return 3;
    if (at[0] == '-' && at[1] == '>')
        return 2;
    size_t length = 1;
    if (at[1] == at[0] && strchr("*/<>", at[0]))
        length++;
    if (at[length] == '=' && strchr("+-*/%&|^@<>=!:", at[0]))
        length++;
    return length;
}

static void open_bracket(struct py_lexer *lexer)
{
    if (lexer->depth == MAX_DEPTH)
        fail(lexer, "brackets nest more than 200 deep", lexer->line);
    else
        lexer->open[lexer->depth++] = lexer->tokens->count;
}

static void close_bracket(struct py_lexer *lexer, char opening)
{
    if (lexer->depth) {
        lexer->depth--;
        size_t index = lexer->open[lexer->depth];
        struct py_token *opener = &lexer->tokens->items[index];
        if (opener->data[0] == opening) {
            opener->size = (uint32_t)(lexer->tokens->count - index + 1);
            return;
        }
    }
    fail(lexer, "this bracket matches no open one", lexer->line);
}

static void match_bracket(struct py_lexer *lexer, char c)
{
    if (c == '(' || c == '[' || c == '{')
        open_bracket(lexer);
    else if (c == ')')
        close_bracket(lexer, '(');
    else if (c == ']')
        close_bracket(lexer, '[');
    else if (c == '}')
        close_bracket(lexer, '{');
}

static enum py_kind skip_token(struct py_lexer *lexer)
{
    const char *start = lexer->at, *at = start;
    if (char_is_digit(*at) || (*at == '.' && char_is_digit(at[1]))) {
        while (char_is_word(*at) || *at == '.' ||
               ((*at == '-' || *at == '+') && (at[-1] == 'e' || at[-1] == 'E')))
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
    lexer->at += operator_length(at);
    return PY_OPERATOR;
}

// Skips whitespace, line continuations and a comment. Returns the width of the whitespace.
static size_t skip_space(struct py_lexer *lexer)
{
    const char *at = lexer->at;
    while (*at == ' ')
        at++;
    size_t width = (size_t)(at - lexer->at);
    for (; *at < ' ' || *at == '\\' || *at == ' '; at++) {
        if (*at == ' ') {
            width++;
        } else if (*at == '\t') {
            width += TAB_STOP - width % TAB_STOP;
        } else if (*at == '\\' && at[1] == '\n') {
            at++;
            lexer->line++;
        } else if (*at != '\f') {
            break;
        }
    }
    if (*at == '#')
        at = strchrnul(at, '\n');
    lexer->at = at;
    return width;
}

struct py_syntax_error py_tokenize(str text, py_token_list *tokens)
{
    struct py_lexer lexer = {.at = text.data, .line = 1, .tokens = tokens};
    size_t complete_count = 0; // tokens in the statements that have ended
    tokens->count = 0;
    while (!lexer.error.message) {
        size_t indent = skip_space(&lexer);
        struct py_token token = {.data = lexer.at,
                                 .line = lexer.line,
                                 .size = 1,
                                 .indent = (uint16_t)MIN(indent, UINT16_MAX),
                                 .kind = PY_LINE_END};
        if (*lexer.at && *lexer.at != '\n') {
            token.kind = (uint8_t)skip_token(&lexer);
            token.length = (uint32_t)(lexer.at - token.data);
            VEC_PUSH(tokens, token);
            continue;
        }
        if (!lexer.depth && tokens->count > complete_count) {
            VEC_PUSH(tokens, token);
            complete_count = tokens->count;
        }
        if (!*lexer.at)
            break;
        advance(&lexer);
    }
    if (lexer.depth)
        fail(&lexer, "this bracket is never closed",
             tokens->items[lexer.open[lexer.depth - 1]].line);
    tokens->count = complete_count;
    return lexer.error;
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
