#include "kernel_docs/python/span.h"

#include "common/base/escape.h"

struct py_span py_span_of_text(str text, struct arena *arena)
{
    py_token_list tokens = {0};
    struct py_syntax_error error =
        py_tokenize((str){arena_copy(arena, text), text.length}, &tokens);
    bool is_one_line = !error.message && tokens.count;
    for (size_t i = 0; i + 1 < tokens.count; i++)
        is_one_line &= tokens.items[i].kind != PY_LINE_END;
    const struct py_token *first = ARENA_COPY(arena, tokens.items, tokens.count);
    struct py_span span = {first, first};
    if (is_one_line)
        span.end += tokens.count - 1;
    VEC_FREE(&tokens);
    return span;
}

struct py_span py_next(struct py_span *rest, const char *separator)
{
    struct py_span first = *rest;
    bool in_lambda = false; // a lambda's parameters have their own commas, "=" and colon
    PY_EACH (token, *rest) {
        if (py_is(token, separator) && !in_lambda) {
            rest->first = token + 1;
            return (struct py_span){first.first, token};
        }
        if (py_is(token, "lambda"))
            in_lambda = true;
        else if (in_lambda && py_is(token, ":"))
            in_lambda = false;
    }
    rest->first = rest->end;
    return first;
}

bool py_has(struct py_span span, const char *text)
{
    const struct py_token *end = span.end;
    return py_next(&span, text).end != end;
}

struct py_span py_take_dotted(struct py_span *rest)
{
    struct py_span name = {rest->first, rest->first};
    if (py_is_empty(*rest) || rest->first->kind != PY_NAME)
        return name;
    name.end++;
    while (rest->end - name.end >= 2 && py_is(name.end, ".") && name.end[1].kind == PY_NAME)
        name.end += 2;
    rest->first = name.end;
    return name;
}

struct py_span py_unwrap(struct py_span span)
{
    while (py_is_only(span, "(") && span.first->size > 2 && !py_has(py_inside(span.first), ","))
        span = py_inside(span.first);
    return span;
}

struct py_span py_items(struct py_span span)
{
    span = py_unwrap(span);
    bool is_bracket = py_is_only(span, "(") || py_is_only(span, "[") || py_is_only(span, "{");
    if (is_bracket)
        return py_inside(span.first);
    return span;
}

static bool is_one_of(const struct py_token *token, const char *characters)
{
    return token->kind == PY_OPERATOR && token->length == 1 && strchr(characters, token->data[0]);
}

const char *py_span_text(struct py_span span, struct arena *arena)
{
    struct buffer text = {0};
    for (const struct py_token *token = span.first; token != span.end; token++) {
        // Keep a trailing comma on the same line as its bracket, because it may form a tuple.
        if (is_one_of(token, ",") && token + 1 != span.end && is_one_of(token + 1, ")]}") &&
            token[1].line > token->line)
            continue;
        if (token != span.first && token[-1].data + token[-1].length != token->data &&
            !is_one_of(token - 1, "([{") && !is_one_of(token, ")]},"))
            buffer_putc(&text, ' ');
        buffer_append(&text, py_text(token));
    }
    return buffer_finish(&text, arena);
}

// Returns false unless the token is a plain string literal.
static bool append_literal(struct buffer *value, const struct py_token *token)
{
    if (token->kind != PY_STRING)
        return false;
    bool is_raw = false, is_formatted = false;
    str inside = py_string_inside(token, &is_raw, &is_formatted);
    if (is_formatted)
        return false;
    if (is_raw)
        buffer_append(value, inside);
    else
        escape_decode(inside, value);
    return true;
}

const char *py_literal(struct py_span span, struct arena *arena)
{
    span = py_unwrap(span);
    if (py_is_empty(span))
        return NULL;
    struct buffer value = {0};
    PY_EACH (token, span) {
        if (!append_literal(&value, token)) {
            buffer_free(&value);
            return NULL;
        }
    }
    return buffer_finish(&value, arena);
}

struct py_argument py_next_argument(struct py_span *rest)
{
    struct py_argument argument = {.keyword = STR(""), .value = py_next(rest, ",")};
    const struct py_token *first = argument.value.first;
    argument.is_starred = py_take(&argument.value, "*") || py_take(&argument.value, "**");
    if (argument.value.end - first > 2 && first->kind == PY_NAME && py_is(first + 1, "=")) {
        argument.keyword = py_text(first);
        argument.value.first = first + 2;
    }
    return argument;
}

struct py_span py_find_argument(struct py_span arguments, int position, str keyword)
{
    for (int i = 0; !py_is_empty(arguments); i++) {
        struct py_argument argument = py_next_argument(&arguments);
        if (argument.is_starred)
            position = -1; // positions are unknown after *args
        if (argument.keyword.length && str_equal(argument.keyword, keyword))
            return argument.value;
        if (!argument.keyword.length && i == position)
            return argument.value;
    }
    return (struct py_span){0};
}

struct py_parameter py_next_parameter(struct py_span *rest)
{
    struct py_parameter parameter = {
        .name = STR(""), .stars = STR(""), .value = py_next(rest, ",")};
    parameter.annotation = py_next(&parameter.value, "=");
    struct py_span name = py_next(&parameter.annotation, ":");
    PY_EACH (token, name) {
        if (token->kind == PY_NAME)
            parameter.name = py_text(token);
        else
            parameter.stars = py_text(token);
    }
    return parameter;
}
