#include "kernel_docs/cxx/lexer.h"

#include "common/base/escape.h"

enum {
    MAX_RAW_DELIMITER_LENGTH = 16
};

static bool is_word_byte(char c)
{
    return char_is_word(c) || c == '$' || (unsigned char)c >= 0x80;
}

struct cxx_lexer cxx_lexer_begin(str text)
{
    return (struct cxx_lexer){.at = text.data, .line = 1};
}

// Moves past `closing`, or to the end of the text with a fault.
static void skip_through(struct cxx_lexer *lexer, const char *from, const char *closing,
                         const char *fault)
{
    const char *found = strstr(from, closing);
    const char *end = found ? found + strlen(closing) : from + strlen(from);
    if (!found) {
        lexer->fault = fault;
        lexer->fault_line = lexer->line;
    }
    for (const char *at = from; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        lexer->line++;
    lexer->at = end;
}

// Stops at the line end of a directive.
static void skip_space(struct cxx_lexer *lexer)
{
    for (;;) {
        const char *at = lexer->at;
        while (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v')
            at++;
        lexer->at = at;
        if (*at == '\n' && !lexer->in_directive) {
            lexer->at++;
            lexer->line++;
            lexer->is_past_first_token = false;
        } else if (*at == '\\' && at[1 + strspn(at + 1, " \t")] == '\n') {
            lexer->at = strchr(at, '\n') + 1;
            lexer->line++;
        } else if (*at == '/' && at[1] == '*') {
            skip_through(lexer, at + 2, "*/", "this comment is never closed");
        } else if (*at == '/' && at[1] == '/') {
            for (at = strchrnul(at, '\n'); *at && at[-1] == '\\'; at = strchrnul(at + 1, '\n'))
                lexer->line++;
            lexer->at = at;
        } else {
            return;
        }
    }
}

// An open quote ends with its line: #error and #if 0 are full of apostrophes.
static enum cxx_kind skip_quoted(struct cxx_lexer *lexer)
{
    const char *at = lexer->at;
    char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++) {
        if (*at == '\\' && at[1])
            lexer->line += *++at == '\n';
    }
    lexer->at = at + (*at == quote);
    return *at == '"' ? CXX_STRING : CXX_CHARACTER;
}

static enum cxx_kind skip_raw_string(struct cxx_lexer *lexer)
{
    char closing[MAX_RAW_DELIMITER_LENGTH + 3] = ")";
    const char *delimiter = lexer->at + 1;
    size_t length = strcspn(delimiter, "( )\\\n");
    if (length > MAX_RAW_DELIMITER_LENGTH || delimiter[length] != '(')
        return CXX_WORD;
    memcpy(closing + 1, delimiter, length);
    closing[length + 1] = '"';
    skip_through(lexer, delimiter + length + 1, closing, "this raw string is never closed");
    return lexer->fault ? CXX_CHARACTER : CXX_STRING;
}

static enum cxx_kind skip_word(struct cxx_lexer *lexer)
{
    const char *start = lexer->at, *at = start;
    while (is_word_byte(*at))
        at++;
    lexer->at = at;
    if (*at != '"')
        return CXX_WORD;
    str prefix = {start, (size_t)(at - start)};
    bool is_raw = str_cut_suffix(&prefix, "R");
    if (!STR_IS_ANY(prefix, "", "u8", "u", "U", "L"))
        return CXX_WORD;
    return is_raw ? skip_raw_string(lexer) : skip_quoted(lexer);
}

static size_t number_length(const char *start)
{
    const char *at = start + 1;
    while (char_is_word(*at) || *at == '.' || (*at == '\'' && char_is_word(at[1])) ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    return (size_t)(at - start);
}

static size_t mark_length(const char *at)
{
    switch (at[0]) {
    case ':':
    case '#':
    case '&':
    case '|':
    case '=':
        return 1 + (size_t)(at[1] == at[0]);
    case '<':
    case '>':
        return 1 + (size_t)(at[1] == at[0] || at[1] == '=');
    case '!':
        return 1 + (size_t)(at[1] == '=');
    case '-':
        return 1 + (size_t)(at[1] == '>');
    case '.':
        return at[1] == '.' && at[2] == '.' ? 3 : 1;
    default:
        return 1;
    }
}

static enum cxx_kind skip_token(struct cxx_lexer *lexer)
{
    char c = *lexer->at;
    if (char_is_digit(c) || (c == '.' && char_is_digit(lexer->at[1]))) {
        lexer->at += number_length(lexer->at);
        return CXX_NUMBER;
    }
    if (is_word_byte(c))
        return skip_word(lexer);
    if (c == '"' || c == '\'')
        return skip_quoted(lexer);
    if (!c || c == '\n') {
        bool was_in_directive = lexer->in_directive;
        lexer->in_directive = false;
        return was_in_directive ? CXX_DIRECTIVE_END : CXX_END;
    }
    lexer->at += mark_length(lexer->at);
    if (c != '#' || lexer->is_past_first_token)
        return CXX_MARK;
    lexer->in_directive = true;
    return CXX_DIRECTIVE;
}

struct cxx_token cxx_lexer_next(struct cxx_lexer *lexer)
{
    const char *before = lexer->at;
    skip_space(lexer);
    const char *start = lexer->at;
    struct cxx_token token = {.line = lexer->line, .follows_space = start != before};
    token.kind = (uint8_t)skip_token(lexer);
    token.text = (str){start, (size_t)(lexer->at - start)};
    lexer->is_past_first_token = true;
    return token;
}

void cxx_lexer_hurry(struct cxx_lexer *lexer)
{
    const char *end = lexer->at + strcspn(lexer->at, "{}\"'/#\\");
    // A word may be the prefix of a literal, and a line end may lead to a directive.
    while (end > lexer->at && is_word_byte(end[-1]))
        end--;
    while (end > lexer->at && (unsigned char)end[-1] <= ' ')
        end--;
    for (; lexer->at < end; lexer->at++)
        lexer->line += *lexer->at == '\n';
}

void cxx_lexer_directive(struct cxx_lexer *lexer, cxx_token_list *tokens)
{
    tokens->count = 0;
    for (struct cxx_token token; (token = cxx_lexer_next(lexer)).kind != CXX_DIRECTIVE_END;)
        VEC_PUSH(tokens, token);
}

cxx_token_list cxx_tokens_of(str text, struct arena *arena)
{
    cxx_token_list tokens = {0};
    struct cxx_lexer lexer = cxx_lexer_begin((str){arena_copy(arena, text), text.length});
    for (struct cxx_token token; (token = cxx_lexer_next(&lexer)).kind != CXX_END;)
        ARENA_PUSH(arena, &tokens, token);
    return tokens;
}

static bool is_one_of(const struct cxx_token *token, const char *marks)
{
    return token->kind == CXX_MARK && strchr(marks, token->text.data[0]);
}

size_t cxx_span_closer(struct cxx_span span, size_t index)
{
    for (size_t depth = 0; index < span.count; index++) {
        depth += is_one_of(&span.items[index], "([{");
        if (is_one_of(&span.items[index], ")]}") && depth-- <= 1)
            break;
    }
    return MIN(index, span.count);
}

// `index` itself if the "<" there is a comparison.
static size_t angle_closer(struct cxx_span span, size_t index)
{
    enum {
        MAX_TEMPLATE_LENGTH = 500 // tokens
    };
    long depth = 0;
    for (size_t i = index; i < span.count && i < index + MAX_TEMPLATE_LENGTH; i++) {
        str text = span.items[i].text;
        depth += str_is(text, "<") - str_is(text, ">") - 2 * str_is(text, ">>");
        if (depth <= 0)
            return i;
    }
    return index;
}

struct cxx_span cxx_span_next(struct cxx_span *rest)
{
    size_t i = 0;
    for (; i < rest->count && !cxx_is_mark(&rest->items[i], ','); i++) {
        if (is_one_of(&rest->items[i], "([{"))
            i = cxx_span_closer(*rest, i);
        else if (i && rest->items[i - 1].kind == CXX_WORD && cxx_is_mark(&rest->items[i], '<'))
            i = angle_closer(*rest, i);
    }
    struct cxx_span first = {rest->items, MIN(i, rest->count)};
    *rest = cxx_span_drop(*rest, i + 1);
    return first;
}

const char *cxx_span_spell(struct cxx_span span, struct arena *arena)
{
    struct buffer text = {0};
    for (size_t i = 0; i < span.count; i++) {
        const struct cxx_token *token = &span.items[i];
        if (i && token->follows_space && !cxx_is_mark(token - 1, '(') && !is_one_of(token, "),"))
            buffer_putc(&text, ' ');
        buffer_append(&text, token->text);
    }
    return buffer_finish(&text, arena);
}

void cxx_string_value(str literal, struct buffer *out)
{
    bool is_raw = str_ends(str_next(&literal, '"'), "R");
    size_t delimiter = is_raw ? str_next(&literal, '(').length + 1 : 0;
    str inside = str_take(literal, literal.length - MIN(delimiter + 1, literal.length));
    if (is_raw)
        buffer_append(out, inside);
    else
        escape_decode(inside, out);
}

str cxx_include_name(struct cxx_span tokens, bool *is_quoted)
{
    str first = tokens.count ? tokens.items[0].text : STR("");
    *is_quoted = str_starts(first, "\"") && tokens.items[0].kind == CXX_STRING;
    if (*is_quoted)
        return (str){first.data + 1, first.length - 2};
    size_t length = str_is(first, "<") ? strcspn(first.data, ">\n") : 0;
    return first.data[length] == '>' && length ? (str){first.data + 1, length - 1} : STR("");
}

bool cxx_looks_like_macro(str word)
{
    for (size_t i = 0; i < word.length; i++)
        if (word.data[i] >= 'a' && word.data[i] <= 'z')
            return false;
    return word.length > 1;
}
