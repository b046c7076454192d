// A recursive-descent parser for schemas, which accepts what torch._C.parse_schema does, and a
// formatter.
#include "kernel_docs/extract/schema.h"

#include "common/base/buffer.h"
#include "common/base/utf8.h"

enum {
    MAX_DEPTH = 32,
    MAX_EXCERPT_LENGTH = 24, // bytes, in an error
};

struct schema_parser {
    str rest;
    struct arena *arena;
    const char *error;
    struct buffer type;
    bool is_mutated;
};

// The kind of a type, which decides the defaults that it may have.
enum type_shape {
    SHAPE_ANY,
    SHAPE_TENSOR,
    SHAPE_LIST,
    SHAPE_SIZED_LIST,
};

// Records the first error, and returns false.
static bool fail_expecting(struct schema_parser *parser, const char *what)
{
    if (parser->error)
        return false;
    str rest = str_trim(parser->rest);
    const char *ellipsis = rest.length > MAX_EXCERPT_LENGTH ? "..." : "";
    if (rest.length)
        parser->error = arena_printf(parser->arena, "expected %s at `%.*s%s`", what,
                                     STR_ARG(utf8_take(rest, MAX_EXCERPT_LENGTH)), ellipsis);
    else
        parser->error = arena_printf(parser->arena, "expected %s at the end", what);
    return false;
}

static bool take(struct schema_parser *parser, const char *token)
{
    parser->rest = str_trim(parser->rest);
    return str_cut_prefix(&parser->rest, token);
}

static bool expect(struct schema_parser *parser, const char *token)
{
    if (take(parser, token))
        return true;
    return fail_expecting(parser, arena_printf(parser->arena, "`%s`", token));
}

// Takes a run of letters, digits, underscores and `others`.
static str take_run(struct schema_parser *parser, const char *others)
{
    str rest = str_trim(parser->rest);
    size_t length = 0;
    while (length < rest.length &&
           (char_is_word(rest.data[length]) || strchr(others, rest.data[length])))
        length++;
    parser->rest = str_drop(rest, length);
    return str_take(rest, length);
}

// TorchScript's lexer also reads schemas, so its keywords are not valid names.
static bool take_name(struct schema_parser *parser, const char *what, str *name)
{
    str before = parser->rest;
    *name = take_run(parser, "");
    if (name->length && !char_is_digit(name->data[0]) &&
        !STR_IS_ANY(*name, "and", "as", "assert", "break", "class", "continue", "def", "del",
                    "elif", "else", "False", "for", "global", "if", "import", "in", "is", "None",
                    "not", "or", "pass", "raise", "return", "True", "while", "with"))
        return true;
    parser->rest = before;
    return fail_expecting(parser, what);
}

// As `take`, and appends the token to the text of the type.
static bool take_into_type(struct schema_parser *parser, const char *token)
{
    if (!take(parser, token))
        return false;
    buffer_puts(&parser->type, token);
    return true;
}

// As `expect`, and appends the token to the text of the type.
static bool expect_into_type(struct schema_parser *parser, const char *token)
{
    if (!expect(parser, token))
        return false;
    buffer_puts(&parser->type, token);
    return true;
}

static bool parse_alias_sets(struct schema_parser *parser)
{
    do {
        str name = STR("");
        if (!take_into_type(parser, "*") && !take_name(parser, "the name of an alias set", &name))
            return false;
        buffer_append(&parser->type, name);
    } while (take_into_type(parser, "|"));
    return true;
}

static bool parse_alias(struct schema_parser *parser)
{
    if (!take_into_type(parser, "(")) {
        parser->is_mutated |= take_into_type(parser, "!");
        return true;
    }
    if (!parse_alias_sets(parser))
        return false;
    parser->is_mutated |= take_into_type(parser, "!");
    if (take(parser, "->")) {
        buffer_puts(&parser->type, " -> ");
        if (!parse_alias_sets(parser))
            return false;
    }
    return expect_into_type(parser, ")");
}

static bool parse_type(struct schema_parser *parser, int depth, enum type_shape *shape);

// After "(".
static bool parse_inner_types(struct schema_parser *parser, int depth)
{
    enum type_shape shape;
    if (take_into_type(parser, ")"))
        return true;
    while (parse_type(parser, depth + 1, &shape)) {
        if (take_into_type(parser, ")"))
            return true;
        if (!take(parser, ","))
            return fail_expecting(parser, "`,` or `)`");
        buffer_puts(&parser->type, ", ");
    }
    return false;
}

static bool parse_base_type(struct schema_parser *parser, int depth, enum type_shape *shape)
{
    if (take_into_type(parser, "(")) {
        bool was_mutated = parser->is_mutated;
        bool ok = parse_inner_types(parser, depth);
        parser->is_mutated = was_mutated;
        return ok;
    }
    str before = parser->rest;
    str name = take_run(parser, ".");
    buffer_append(&parser->type, name);
    if (STR_IS_ANY(name, "Dict", "Union", "Future", "Await", "RRef")) {
        if (!expect_into_type(parser, "(") || !parse_inner_types(parser, depth))
            return false;
        return parse_alias(parser);
    }
    if (STR_IS_ANY(name, "Tensor", "Generator"))
        *shape = SHAPE_TENSOR;
    // Any name in lower case is a type variable.
    bool is_variable =
        name.length && name.data[0] >= 'a' && name.data[0] <= 'z' && !str_contains(name, ".");
    if (is_variable || str_starts(name, "__torch__.torch.classes.") ||
        STR_IS_ANY(name, "Tensor", "SymInt", "SymBool", "Scalar", "ScalarType", "Layout", "Device",
                   "DeviceIndex", "MemoryFormat", "Generator", "Dimname", "Storage", "Stream",
                   "QScheme", "Quantizer", "ConstQuantizerPtr", "None", "NoneType", "Any",
                   "AnyClassType", "AnyEnumType", "Capsule", "PyObject"))
        return parse_alias(parser);
    parser->rest = before;
    return fail_expecting(parser, "a type");
}

static bool parse_type(struct schema_parser *parser, int depth, enum type_shape *shape)
{
    *shape = SHAPE_ANY;
    if (depth > MAX_DEPTH)
        return fail_expecting(parser, "fewer brackets");
    if (!parse_base_type(parser, depth, shape))
        return false;
    for (;;) {
        if (take_into_type(parser, "?"))
            continue;
        if (!take_into_type(parser, "["))
            return true;
        str before = parser->rest;
        str size = take_run(parser, "");
        int64_t count = 0;
        if (size.length && (depth || !str_to_count(size, &count)))
            parser->rest = before;
        buffer_append(&parser->type, size);
        if (!expect_into_type(parser, "]") || !parse_alias(parser))
            return false;
        *shape = SHAPE_LIST;
        if (size.length) {
            *shape = SHAPE_SIZED_LIST;
            take_into_type(parser, "?");
            return true;
        }
    }
}

// After the opening `quote`.
static bool parse_string(struct schema_parser *parser, const char *quote)
{
    while (parser->rest.length && !str_starts(parser->rest, quote)) {
        str_cut_prefix(&parser->rest, "\\");
        parser->rest = str_drop(parser->rest, 1);
    }
    return expect(parser, quote);
}

static bool parse_constant(struct schema_parser *parser)
{
    if (take(parser, "\""))
        return parse_string(parser, "\"");
    if (take(parser, "'"))
        return parse_string(parser, "'");
    str before = parser->rest;
    take(parser, "-");
    str word = take_run(parser, ".+-");
    str digits = word;
    str_cut_prefix(&digits, ".");
    // Numbers, and the few constants that have names.
    if ((digits.length && char_is_digit(digits.data[0])) ||
        STR_IS_ANY(word, "None", "True", "False", "Mean", "contiguous_format", "strided") ||
        (word.length && str_starts(buffer_str(&parser->type), "ScalarType")) ||
        STR_IS_ANY(word, "float", "complex", "long"))
        return true;
    parser->rest = before;
    return fail_expecting(parser, "a number, a string, `True`, `False` or `None`");
}

static bool parse_default(struct schema_parser *parser, enum type_shape shape)
{
    if (take(parser, "None"))
        return true;
    if (shape == SHAPE_TENSOR)
        return fail_expecting(parser, "`None`");
    if (shape == SHAPE_ANY || !take(parser, "[")) {
        if (shape == SHAPE_LIST)
            return fail_expecting(parser, "a list or `None`");
        return parse_constant(parser);
    }
    if (take(parser, "]"))
        return true;
    while (parse_constant(parser))
        if (!take(parser, ","))
            return expect(parser, "]");
    return false;
}

static bool parse_argument(struct schema_parser *parser, bool is_result,
                           struct schema_argument *argument)
{
    enum type_shape shape;
    str name = STR("");
    parser->type.length = 0;
    parser->is_mutated = false;
    if (!parse_type(parser, 0, &shape))
        return false;
    str type = buffer_str(&parser->type);
    str rest = str_trim(parser->rest);
    bool has_name = !is_result || (rest.length && char_is_word(rest.data[0]));
    if (has_name && !take_name(parser, "the argument's name", &name))
        return false;
    *argument = (struct schema_argument){.name = arena_copy(parser->arena, name),
                                         .type = arena_copy(parser->arena, type),
                                         .is_optional = str_ends(type, "?"),
                                         .is_mutated = parser->is_mutated};
    if (is_result || !take(parser, "="))
        return true;
    str value = str_trim(parser->rest);
    bool ok = parse_default(parser, shape);
    argument->default_value =
        arena_copy(parser->arena, str_take(value, (size_t)(parser->rest.data - value.data)));
    return ok;
}

// After "(".
static bool parse_list(struct schema_parser *parser, bool are_results, schema_argument_list *list,
                       bool *has_more)
{
    bool are_keyword_only = false, has_default = false;
    if (take(parser, ")"))
        return true;
    do {
        struct schema_argument argument = {0};
        str before = parser->rest;
        *has_more = take(parser, "...");
        if (*has_more)
            break;
        if (!are_results && take(parser, "*")) {
            are_keyword_only = true;
            continue;
        }
        if (!parse_argument(parser, are_results, &argument))
            return false;
        // PyTorch exempts lists from this rule.
        if (has_default && !argument.default_value && !are_keyword_only &&
            !strchr(argument.type, '[')) {
            parser->rest = before;
            return fail_expecting(parser, "a default, as the arguments before have one,");
        }
        has_default |= argument.default_value != NULL;
        argument.is_keyword_only = are_keyword_only;
        ARENA_PUSH(parser->arena, list, argument);
    } while (take(parser, ","));
    if (!take(parser, ")"))
        return fail_expecting(parser, "`,` or `)`");
    return true;
}

// "name", "space::name" or either with ".overload".
static bool parse_op_name(struct schema_parser *parser)
{
    str name;
    if (!take_name(parser, "the op's name", &name))
        return false;
    if (take(parser, "::") && !take_name(parser, "the op's name", &name))
        return false;
    if (take(parser, "."))
        return take_name(parser, "the overload's name", &name);
    return true;
}

static bool parse_signature(struct schema_parser *parser, struct schema *schema)
{
    if (!parse_op_name(parser) || !expect(parser, "("))
        return false;
    if (!parse_list(parser, false, &schema->arguments, &schema->is_vararg))
        return false;
    if (!expect(parser, "->"))
        return false;
    if (take(parser, "("))
        return parse_list(parser, true, &schema->returns, &schema->is_varret);
    schema->is_varret = take(parser, "...");
    if (schema->is_varret)
        return true;
    struct schema_argument result;
    if (!parse_argument(parser, true, &result))
        return false;
    ARENA_PUSH(parser->arena, &schema->returns, result);
    return true;
}

const char *schema_parse(str text, struct schema *schema, struct arena *arena)
{
    struct schema_parser parser = {.rest = text, .arena = arena};
    *schema = (struct schema){0};
    if (parse_signature(&parser, schema) && str_trim(parser.rest).length)
        fail_expecting(&parser, "nothing more");
    buffer_free(&parser.type);
    return parser.error;
}

struct op_name schema_name(str text)
{
    str name = str_trim(str_next(&text, '('));
    size_t colons = str_find(name, "::");
    if (colons == STR_NOT_FOUND)
        return (struct op_name){STR(""), name};
    return (struct op_name){str_trim(str_take(name, colons)), str_trim(str_drop(name, colons + 2))};
}

// Text that is wrapped at commas.
struct wrapped_text {
    struct arena *arena;
    struct buffer text;
    size_t width, line_start;
};

static bool fits(const struct wrapped_text *out, size_t extra)
{
    return out->text.length - out->line_start + extra <= out->width;
}

static void put_item(struct wrapped_text *out, const char *item, bool is_first)
{
    if (is_first) {
        buffer_puts(&out->text, item);
    } else if (fits(out, strlen(item) + strlen(", ,"))) {
        buffer_printf(&out->text, ", %s", item);
    } else {
        out->line_start = out->text.length + strlen(",\n");
        buffer_printf(&out->text, ",\n    %s", item);
    }
}

static void put_list(struct wrapped_text *out, const schema_argument_list *list, bool has_more)
{
    VEC_EACH (argument, list) {
        bool is_first = argument == list->items;
        struct buffer item = {0};
        if (argument->is_keyword_only && (is_first || !argument[-1].is_keyword_only))
            buffer_puts(&item, "*, ");
        buffer_puts(&item, argument->type);
        if (*argument->name)
            buffer_printf(&item, " %s", argument->name);
        if (argument->default_value)
            buffer_printf(&item, "=%s", argument->default_value);
        put_item(out, buffer_finish(&item, out->arena), is_first);
    }
    if (has_more)
        put_item(out, "...", !list->count);
}

static bool returns_need_brackets(const struct schema *schema)
{
    if (!schema->returns.count)
        return !schema->is_varret;
    return schema->returns.count > 1 || schema->is_varret ||
           schema->returns.items[0].type[0] == '(';
}

static void put_returns(struct wrapped_text *out, const struct schema *schema)
{
    bool has_brackets = returns_need_brackets(schema);
    buffer_puts(&out->text, " -> ");
    if (has_brackets)
        buffer_putc(&out->text, '(');
    put_list(out, &schema->returns, schema->is_varret);
    if (has_brackets)
        buffer_putc(&out->text, ')');
}

const char *schema_format(const char *name, const struct schema *schema, size_t width,
                          struct arena *arena)
{
    struct wrapped_text out = {.arena = arena, .width = width};
    buffer_printf(&out.text, "%s(", name);
    put_list(&out, &schema->arguments, schema->is_vararg);
    buffer_putc(&out.text, ')');

    // The results start a new line unless all of them fit on this one.
    struct wrapped_text unwrapped = {.arena = arena, .width = SIZE_MAX};
    put_returns(&unwrapped, schema);
    if (!fits(&out, unwrapped.text.length)) {
        out.line_start = out.text.length + strlen("\n");
        buffer_puts(&out.text, "\n   ");
    }
    buffer_free(&unwrapped.text);
    put_returns(&out, schema);
    return buffer_finish(&out.text, arena);
}
