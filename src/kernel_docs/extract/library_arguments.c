#include "kernel_docs/extract/library_arguments.h"

enum {
    MAX_WRAPPERS = 8 // casts and calls around a function
};

// The number of tokens in the possibly qualified name at the start of `span`, or 0. `last` gets its
// last identifier.
static size_t name_length(struct cxx_span span, str *last)
{
    size_t length = 0;
    if (cxx_span_has(span, 0, "::"))
        length++;
    *last = STR("");
    for (; length < span.count && span.items[length].kind == CXX_IDENTIFIER; length += 2) {
        *last = span.items[length].text;
        if (!cxx_span_has(span, length + 1, "::"))
            return length + 1;
    }
    return 0;
}

// If the span is one call, gives the function's name and the arguments.
static bool is_call(struct cxx_span span, str *name, struct cxx_span *arguments)
{
    size_t length = name_length(span, name);
    if (!length || !cxx_span_has(span, length, "(") ||
        cxx_closing_bracket(span, length) != span.count - 1)
        return false;
    *arguments = (struct cxx_span){span.items + length + 1, span.count - length - 2};
    return true;
}

void argument_read_text(struct registration *registration, struct cxx_span span,
                        const struct cxx_token *call, struct arena *arena)
{
    str name;
    struct cxx_span arguments;
    while (is_call(span, &name, &arguments) &&
           STR_IS_ANY(name, "schema", "TORCH_SELECTIVE_SCHEMA", "TORCH_SELECTIVE_NAME"))
        span = cxx_span_next(&arguments);
    struct buffer text = {0};
    size_t i = 0;
    for (; i < span.count && span.items[i].kind == CXX_STRING &&
           span.items[i].region->unknown == call->region->unknown;
         i++)
        cxx_string_value(span.items[i].text, &text);
    registration->is_complete = i && i == span.count;
    registration->text = buffer_finish(&text, arena);
}

const char *argument_key(struct cxx_span span, struct arena *arena)
{
    str key;
    if (name_length(span, &key) != span.count)
        return cxx_span_text(span, arena);
    bool has_k = key.length > 1 && key.data[0] == 'k' && key.data[1] >= 'A' && key.data[1] <= 'Z';
    if (has_k)
        key = str_drop(key, 1);
    return arena_copy(arena, key);
}

void argument_read_key(struct registration *registration, struct cxx_span span, struct arena *arena)
{
    registration->key = argument_key(span, arena);
    registration->has_unknown_key = !backend_is_dispatch_key(str_from(registration->key));
}

// Looks through "static_cast<T>(f)", "py::overload_cast<T>(f)", "(T)f" and "(f)".
static bool cut_cast(struct cxx_span *span)
{
    str name;
    size_t length = name_length(*span, &name);
    bool is_named = str_ends(name, "_cast") && cxx_span_has(*span, length, "<");
    if (!is_named && !cxx_span_has(*span, 0, "("))
        return false;
    for (size_t i = length; i < span->count; i++) {
        if (!cxx_span_has(*span, i, "("))
            continue;
        size_t end = cxx_closing_bracket(*span, i);
        if (end == span->count - 1) {
            struct cxx_span inside = {span->items + i + 1, end - i - 1};
            *span = cxx_span_next(&inside);
            return true;
        }
        if (!is_named) {
            *span = cxx_span_drop(*span, end + 1);
            return true;
        }
        i = end;
    }
    return false;
}

// Looks through one cast, or one call that wraps a function.
static bool cut_wrapper(struct registration *registration, struct cxx_span *span,
                        struct arena *arena)
{
    str name;
    struct cxx_span arguments;
    if (!is_call(*span, &name, &arguments) ||
        !STR_IS_ANY(name, "dispatch", "TORCH_FN", "TORCH_BOX", "make_pytorch_shim", "CppFunction",
                    "makeFromUnboxedFunction", "wrap_pybind_function"))
        return cut_cast(span);
    if (str_is(name, "dispatch"))
        argument_read_key(registration, cxx_span_next(&arguments), arena);
    *span = arguments;
    return true;
}

// Null unless the span is a lambda.
static const schema_argument_list *lambda_parameters(struct cxx_span span, struct arena *arena)
{
    if (cxx_span_has(span, 0, "+"))
        span = cxx_span_drop(span, 1);
    if (!cxx_span_has(span, 0, "["))
        return NULL;
    span = cxx_span_drop(span, cxx_closing_bracket(span, 0) + 1);
    struct cxx_span inside = {0};
    if (cxx_span_has(span, 0, "("))
        inside = (struct cxx_span){span.items + 1, cxx_closing_bracket(span, 0) - 1};
    else if (!cxx_span_has(span, 0, "{"))
        return NULL;
    schema_argument_list *parameters = ARENA_NEW(arena, schema_argument_list);
    *parameters = functions_read_parameters(inside, arena);
    return parameters;
}

void argument_read_function(struct registration *registration, struct cxx_span span,
                            struct arena *arena)
{
    str name;
    for (int depth = 0; depth < MAX_WRAPPERS; depth++)
        if (!cut_wrapper(registration, &span, arena))
            break;
    if (cxx_span_has(span, 0, "&"))
        span = cxx_span_drop(span, 1);
    size_t length = name_length(span, &name);
    bool is_name =
        length && (length == span.count || (cxx_span_has(span, length, "<") &&
                                            str_ends(span.items[span.count - 1].text, ">")));
    registration->lambda_parameters = lambda_parameters(span, arena);
    registration->function = "";
    if (is_name)
        registration->function = cxx_span_text(span, arena);
}

bool argument_is_tags(struct cxx_span span)
{
    if (cxx_span_has(span, 0, "&") || cxx_span_has(span, 0, "["))
        return false;
    for (size_t i = 0; i < span.count; i++) {
        str name = span.items[i].text;
        if (str_ends(name, "Tag") || str_ends(name, "Tags") || str_ends(name, "_tag") ||
            str_ends(name, "tags"))
            return !cxx_span_has(span, i - 2, "TORCH_FN");
    }
    return !span.count || cxx_span_has(span, 0, "{");
}

// `py::arg("x") = 1`, or `py::kw_only()`
static void read_keyword(struct registration *binding, struct cxx_span span, struct arena *arena)
{
    str name;
    size_t length = name_length(span, &name);
    size_t literal = 0, end = 2;
    binding->is_past_kw_only |= str_is(name, "kw_only");
    if (str_is(name, "arg")) {
        literal = length + 1;
        end = length + 3;
    } else if (!cxx_span_has(span, 1, "_a")) {
        return;
    }
    if (literal >= span.count || span.items[literal].kind != CXX_STRING)
        return;
    struct buffer text = {0};
    cxx_string_value(span.items[literal].text, &text);
    struct schema_argument keyword = {.name = buffer_finish(&text, arena),
                                      .type = "",
                                      .is_keyword_only = binding->is_past_kw_only};
    while (end < span.count && !cxx_span_has(span, end, "="))
        end++;
    if (end < span.count)
        keyword.default_value = cxx_span_text(cxx_span_drop(span, end + 1), arena);
    ARENA_PUSH(arena, &binding->keywords, keyword);
}

void argument_read_extras(struct registration *binding, struct cxx_span arguments,
                          const struct cxx_token *call, struct arena *arena)
{
    while (arguments.count) {
        struct cxx_span extra = cxx_span_next(&arguments);
        struct registration text = {0};
        argument_read_text(&text, extra, call, arena);
        if (text.is_complete)
            binding->docstring = text.text;
        else
            read_keyword(binding, extra, arena);
    }
}
