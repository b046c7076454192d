#include "common/cxx/lexer.h"

#include "common/base/escape.h"

enum {
    MAX_RAW_DELIMITER_LENGTH = 16
};

static bool is_identifier_byte(char c)
{
    __extension__ static const bool table[256] = {['0' ... '9'] = true, ['A' ... 'Z'] = true,
                                                  ['a' ... 'z'] = true, ['_'] = true,
                                                  ['$'] = true,         [0x80 ... 0xFF] = true};
    return table[(unsigned char)c];
}

str cxx_lexable_copy(str raw, struct arena *arena)
{
    char *text = arena_copy(arena, raw);
    if (str_starts(raw, "\xEF\xBB\xBF"))
        memset(text, ' ', 3);
    for (size_t i = 0; i < raw.length; i++) {
        if (text[i] == '\r' && text[i + 1] != '\n') {
            text[i] = '\n';
        } else if (text[i] == '\r' && i && text[i - 1] == '\\') {
            // A continuation's backslash stays next to its newline.
            text[i - 1] = ' ';
            text[i] = '\\';
        } else if (text[i] == '\r' || !text[i]) {
            text[i] = ' ';
        }
    }
    return (str){text, raw.length};
}

struct cxx_lexer cxx_lexer_begin(str text)
{
    return (struct cxx_lexer){.at = text.data, .line = 1};
}

static uint32_t count_newlines(const char *start, const char *end)
{
    uint32_t count = 0;
    for (const char *at = start; at < end; at++)
        count += *at == '\n';
    return count;
}

// Moves past `closing`. If there is none, moves to the end of the text and records `error`.
static void skip_through(struct cxx_lexer *lexer, const char *from, const char *closing,
                         const char *error)
{
    const char *end = strstr(from, closing);
    if (end) {
        end += strlen(closing);
    } else {
        end = from + strlen(from);
        lexer->error = error;
        lexer->error_line = lexer->line;
    }
    lexer->line += count_newlines(from, end);
    lexer->at = end;
}

// Skips whitespace and comments, but not the newline that ends a directive.
static void skip_space(struct cxx_lexer *lexer)
{
    for (;;) {
        const char *at = lexer->at;
        while (*at == ' ')
            at++;
        lexer->at = at;
        if (*at > '/' && *at != '\\')
            return;
        if (*at == '\t' || *at == '\f' || *at == '\v') {
            lexer->at++;
        } else if (*at == '\n' && !lexer->in_directive) {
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

// An unterminated quote ends at the newline, because text in #error and #if 0 has apostrophes.
static enum cxx_kind skip_quoted(struct cxx_lexer *lexer)
{
    char quote = *lexer->at;
    const char *at = lexer->at + 1;
    for (; *at && *at != quote && *at != '\n'; at++) {
        if (*at == '\\' && at[1])
            at++;
        if (*at == '\n')
            lexer->line++;
    }
    lexer->at = at;
    if (*at == quote)
        lexer->at++;
    // CXX_STRING is only for complete literals.
    return *at == '"' ? CXX_STRING : CXX_CHARACTER;
}

static enum cxx_kind skip_raw_string(struct cxx_lexer *lexer)
{
    char closing[MAX_RAW_DELIMITER_LENGTH + 3] = ")";
    const char *delimiter = lexer->at + 1;
    size_t length = strcspn(delimiter, "( )\\\n");
    if (length > MAX_RAW_DELIMITER_LENGTH || delimiter[length] != '(')
        return CXX_IDENTIFIER;
    memcpy(closing + 1, delimiter, length);
    closing[length + 1] = '"';
    skip_through(lexer, delimiter + length + 1, closing, "this raw string is never closed");
    return lexer->error ? CXX_CHARACTER : CXX_STRING;
}

static enum cxx_kind skip_identifier(struct cxx_lexer *lexer)
{
    const char *start = lexer->at, *at = start;
    while (is_identifier_byte(*at))
        at++;
    lexer->at = at;
    if (*at != '"')
        return CXX_IDENTIFIER;
    str prefix = {start, (size_t)(at - start)};
    bool is_raw = str_cut_suffix(&prefix, "R");
    if (!STR_IS_ANY(prefix, "", "u8", "u", "U", "L"))
        return CXX_IDENTIFIER;
    if (is_raw)
        return skip_raw_string(lexer);
    return skip_quoted(lexer);
}

static size_t number_length(const char *start)
{
    const char *at = start + 1;
    while (char_is_word(*at) || *at == '.' || (*at == '\'' && char_is_word(at[1])) ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    return (size_t)(at - start);
}

// Splits the operators that nothing here needs whole, such as "+=", into single characters.
static size_t punct_length(const char *at)
{
    bool is_pair = false;
    switch (at[0]) {
    case ':':
    case '#':
    case '&':
    case '|':
    case '=':
        is_pair = at[1] == at[0];
        break;
    case '<':
    case '>':
        is_pair = at[1] == at[0] || at[1] == '=';
        break;
    case '!':
        is_pair = at[1] == '=';
        break;
    case '-':
        is_pair = at[1] == '>';
        break;
    case '.':
        if (at[1] == '.' && at[2] == '.')
            return 3;
        break;
    default:
        break;
    }
    return is_pair ? 2 : 1;
}

static enum cxx_kind skip_token(struct cxx_lexer *lexer)
{
    char c = *lexer->at;
    if (char_is_digit(c) || (c == '.' && char_is_digit(lexer->at[1]))) {
        lexer->at += number_length(lexer->at);
        return CXX_NUMBER;
    }
    if (is_identifier_byte(c))
        return skip_identifier(lexer);
    if (c == '"' || c == '\'')
        return skip_quoted(lexer);
    if (!c || c == '\n') {
        if (!lexer->in_directive)
            return CXX_END;
        lexer->in_directive = false;
        return CXX_DIRECTIVE_END;
    }
    lexer->at += punct_length(lexer->at);
    if (c != '#' || lexer->is_past_first_token)
        return CXX_PUNCT;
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

void cxx_lexer_skip_ahead(struct cxx_lexer *lexer)
{
    const char *end = lexer->at + strcspn(lexer->at, "{}\"'/#\\");
    // Back up: an identifier may be a literal's prefix, and a newline may precede a directive.
    while (end > lexer->at && is_identifier_byte(end[-1]))
        end--;
    while (end > lexer->at && (unsigned char)end[-1] <= ' ')
        end--;
    lexer->line += count_newlines(lexer->at, end);
    lexer->at = end;
}

void cxx_lexer_directive(struct cxx_lexer *lexer, cxx_token_list *tokens)
{
    tokens->count = 0;
    for (struct cxx_token token = cxx_lexer_next(lexer); token.kind != CXX_DIRECTIVE_END;
         token = cxx_lexer_next(lexer))
        VEC_PUSH(tokens, token);
}

cxx_token_list cxx_tokens_of(str text, struct arena *arena)
{
    cxx_token_list tokens = {0};
    struct cxx_lexer lexer = cxx_lexer_begin((str){arena_copy(arena, text), text.length});
    for (struct cxx_token token = cxx_lexer_next(&lexer); token.kind != CXX_END;
         token = cxx_lexer_next(&lexer))
        ARENA_PUSH(arena, &tokens, token);
    return tokens;
}

static bool is_one_of(const struct cxx_token *token, const char *characters)
{
    return token->kind == CXX_PUNCT && strchr(characters, token->text.data[0]);
}

size_t cxx_closing_bracket(struct cxx_span span, size_t index)
{
    long depth = 0;
    for (; index < span.count; index++) {
        if (is_one_of(&span.items[index], "([{")) {
            depth++;
        } else if (is_one_of(&span.items[index], ")]}")) {
            depth--;
            if (depth <= 0)
                return index;
        }
    }
    return span.count;
}

// The index of the ">" that closes the "<" at `index`, or `index` if that is a comparison.
static size_t closing_angle_bracket(struct cxx_span span, size_t index)
{
    enum {
        MAX_TEMPLATE_LENGTH = 500 // tokens
    };
    long depth = 0;
    for (size_t i = index; i < span.count && i < index + MAX_TEMPLATE_LENGTH; i++) {
        str text = span.items[i].text;
        if (str_is(text, "<"))
            depth++;
        else if (str_is(text, ">"))
            depth--;
        else if (str_is(text, ">>"))
            depth -= 2;
        if (depth <= 0)
            return i;
    }
    return index;
}

struct cxx_span cxx_span_next(struct cxx_span *rest)
{
    size_t i = 0;
    for (; i < rest->count && !cxx_is_punct(&rest->items[i], ','); i++) {
        if (is_one_of(&rest->items[i], "([{"))
            i = cxx_closing_bracket(*rest, i);
        else if (i && rest->items[i - 1].kind == CXX_IDENTIFIER &&
                 cxx_is_punct(&rest->items[i], '<'))
            i = closing_angle_bracket(*rest, i);
    }
    struct cxx_span first = {rest->items, MIN(i, rest->count)};
    *rest = cxx_span_drop(*rest, i + 1);
    return first;
}

const char *cxx_span_text(struct cxx_span span, struct arena *arena)
{
    struct buffer text = {0};
    for (size_t i = 0; i < span.count; i++) {
        const struct cxx_token *token = &span.items[i];
        if (i && token->follows_space && !cxx_is_punct(token - 1, '(') && !is_one_of(token, "),"))
            buffer_putc(&text, ' ');
        buffer_append(&text, token->text);
    }
    return buffer_finish(&text, arena);
}

void cxx_string_value(str literal, struct buffer *out)
{
    str prefix = str_next(&literal, '"');
    if (!str_ends(prefix, "R")) {
        str_cut_suffix(&literal, "\"");
        escape_decode(literal, out);
        return;
    }
    str delimiter = str_next(&literal, '(');
    size_t closing_length = delimiter.length + strlen(")\"");
    if (literal.length > closing_length)
        buffer_append(out, str_take(literal, literal.length - closing_length));
}

str cxx_include_name(struct cxx_span tokens, bool *is_quoted)
{
    str first = cxx_span_at(tokens, 0);
    *is_quoted = str_starts(first, "\"") && tokens.items[0].kind == CXX_STRING;
    if (*is_quoted)
        return (str){first.data + 1, first.length - 2};
    if (!str_is(first, "<"))
        return STR("");
    size_t length = strcspn(first.data, ">\n");
    if (first.data[length] != '>')
        return STR("");
    return (str){first.data + 1, length - 1};
}

bool cxx_looks_like_macro(str name)
{
    for (size_t i = 0; i < name.length; i++)
        if (name.data[i] >= 'a' && name.data[i] <= 'z')
            return false;
    return name.length > 1;
}
