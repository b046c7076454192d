#include "kernel_docs/extract/schema.h"

#include "common/base/buffer.h"
#include "common/base/utf8.h"

enum {
    DEEPEST = 32,
    SHOWN_OF_REST = 24, // bytes, in an error
};

struct parser {
    str rest;
    struct arena *arena;
    const char *fault;
    struct buffer type;
    bool is_mutated;
};

// What a default may be depends on the type.
enum shape {
    SHAPE_ANY,
    SHAPE_TENSOR,
    SHAPE_LIST,
    SHAPE_SIZED_LIST,
};

static bool expected(struct parser *parser, const char *what)
{
    str rest = str_trim(parser->rest);
    if (!parser->fault)
        parser->fault = rest.length ? arena_printf(parser->arena, "expected %s at `%.*s%s`", what,
                                                   STR_ARG(utf8_take(rest, SHOWN_OF_REST)),
                                                   rest.length > SHOWN_OF_REST ? "..." : "")
                                    : arena_printf(parser->arena, "expected %s at the end", what);
    return false;
}

static bool take(struct parser *parser, const char *mark)
{
    parser->rest = str_trim(parser->rest);
    return str_cut_prefix(&parser->rest, mark);
}

static bool need(struct parser *parser, const char *mark)
{
    return take(parser, mark) || expected(parser, arena_printf(parser->arena, "`%s`", mark));
}

// Letters, digits and `others`.
static str take_run(struct parser *parser, const char *others)
{
    str rest = str_trim(parser->rest);
    size_t length = 0;
    while (length < rest.length &&
           (char_is_word(rest.data[length]) || strchr(others, rest.data[length])))
        length++;
    parser->rest = str_drop(rest, length);
    return str_take(rest, length);
}

// The keywords of TorchScript, whose lexer reads schemas too, are no names.
static bool take_name(struct parser *parser, const char *what, str *name)
{
    str before = parser->rest;
    *name = take_run(parser, "");
    if (name->length && !char_is_digit(name->data[0]) &&
        !STR_IS_ANY(*name, "and", "as", "assert", "break", "class", "continue", "def", "del",
                    "elif", "else", "False", "for", "global", "if", "import", "in", "is", "None",
                    "not", "or", "pass", "raise", "return", "True", "while", "with"))
        return true;
    parser->rest = before;
    return expected(parser, what);
}

// Copies a mark into the type's text, if it comes.
static bool keep(struct parser *parser, const char *mark)
{
    bool found = take(parser, mark);
    buffer_puts(&parser->type, found ? mark : "");
    return found;
}

static bool parse_alias_sets(struct parser *parser)
{
    do {
        str name = STR("");
        if (!keep(parser, "*") && !take_name(parser, "the name of an alias set", &name))
            return false;
        buffer_append(&parser->type, name);
    } while (keep(parser, "|"));
    return true;
}

static bool parse_alias(struct parser *parser)
{
    if (!keep(parser, "(")) {
        parser->is_mutated |= keep(parser, "!");
        return true;
    }
    if (!parse_alias_sets(parser))
        return false;
    parser->is_mutated |= keep(parser, "!");
    if (take(parser, "->")) {
        buffer_puts(&parser->type, " -> ");
        if (!parse_alias_sets(parser))
            return false;
    }
    return keep(parser, ")") || expected(parser, "`)`");
}

static bool parse_type(struct parser *parser, int depth, enum shape *shape);

// After "(".
static bool parse_inner_types(struct parser *parser, int depth)
{
    enum shape shape;
    if (keep(parser, ")"))
        return true;
    while (parse_type(parser, depth + 1, &shape)) {
        if (!take(parser, ","))
            return keep(parser, ")") || expected(parser, "`,` or `)`");
        buffer_puts(&parser->type, ", ");
    }
    return false;
}

static bool parse_base_type(struct parser *parser, int depth, enum shape *shape)
{
    if (keep(parser, "(")) {
        bool was_mutated = parser->is_mutated, ok = parse_inner_types(parser, depth);
        parser->is_mutated = was_mutated;
        return ok;
    }
    str before = parser->rest, name = take_run(parser, ".");
    buffer_append(&parser->type, name);
    if (STR_IS_ANY(name, "Dict", "Union", "Future", "Await", "RRef"))
        return (keep(parser, "(") || expected(parser, "`(`")) && parse_inner_types(parser, depth) &&
               parse_alias(parser);
    *shape = STR_IS_ANY(name, "Tensor", "Generator") ? SHAPE_TENSOR : SHAPE_ANY;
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
    return expected(parser, "a type");
}

static bool parse_type(struct parser *parser, int depth, enum shape *shape)
{
    *shape = SHAPE_ANY;
    if (depth > DEEPEST)
        return expected(parser, "fewer brackets");
    if (!parse_base_type(parser, depth, shape))
        return false;
    for (;;) {
        if (keep(parser, "?"))
            continue;
        if (!keep(parser, "["))
            return true;
        str before = parser->rest, size = take_run(parser, "");
        int64_t count = 0;
        if (size.length && (depth || !str_to_count(size, &count)))
            parser->rest = before;
        buffer_append(&parser->type, size);
        if (!(keep(parser, "]") || expected(parser, "`]`")) || !parse_alias(parser))
            return false;
        *shape = size.length ? SHAPE_SIZED_LIST : SHAPE_LIST;
        if (size.length) {
            keep(parser, "?");
            return true;
        }
    }
}

static bool parse_string(struct parser *parser, char quote)
{
    while (parser->rest.length && parser->rest.data[0] != quote)
        parser->rest = str_drop(parser->rest, parser->rest.data[0] == '\\' ? 2 : 1);
    return need(parser, quote == '"' ? "\"" : "'");
}

static bool parse_constant(struct parser *parser)
{
    if (take(parser, "\"") || take(parser, "'"))
        return parse_string(parser, parser->rest.data[-1]);
    str before = parser->rest;
    take(parser, "-");
    str word = take_run(parser, ".+-"), digits = str_drop(word, str_starts(word, "."));
    // Numbers, and the few constants that have names.
    if ((digits.length && char_is_digit(digits.data[0])) ||
        STR_IS_ANY(word, "None", "True", "False", "Mean", "contiguous_format", "strided") ||
        (word.length && str_starts(buffer_str(&parser->type), "ScalarType")) ||
        STR_IS_ANY(word, "float", "complex", "long"))
        return true;
    parser->rest = before;
    return expected(parser, "a number, a string, `True`, `False` or `None`");
}

static bool parse_default(struct parser *parser, enum shape shape)
{
    if (take(parser, "None"))
        return true;
    if (shape == SHAPE_TENSOR)
        return expected(parser, "`None`");
    if (shape == SHAPE_ANY || !take(parser, "["))
        return shape == SHAPE_LIST ? expected(parser, "a list or `None`") : parse_constant(parser);
    if (take(parser, "]"))
        return true;
    while (parse_constant(parser))
        if (!take(parser, ","))
            return need(parser, "]");
    return false;
}

static bool parse_argument(struct parser *parser, bool is_result, struct schema_argument *argument)
{
    enum shape shape;
    str name = STR("");
    parser->type.length = 0;
    parser->is_mutated = false;
    if (!parse_type(parser, 0, &shape))
        return false;
    str type = buffer_str(&parser->type), rest = str_trim(parser->rest);
    if ((!is_result || (rest.length && char_is_word(rest.data[0]))) &&
        !take_name(parser, "the argument's name", &name))
        return false;
    *argument = (struct schema_argument){.name = arena_copy(parser->arena, name),
                                         .type = arena_copy(parser->arena, type),
                                         .is_optional = str_ends(type, "?"),
                                         .is_mutated = parser->is_mutated};
    if (is_result || !take(parser, "="))
        return true;
    str value = str_trim(parser->rest);
    bool ok = parse_default(parser, shape);
    argument->value =
        arena_copy(parser->arena, str_take(value, (size_t)(parser->rest.data - value.data)));
    return ok;
}

// After "(".
static bool parse_list(struct parser *parser, bool are_results, schema_argument_list *list,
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
        // PyTorch makes an exception of lists.
        if (has_default && !argument.value && !are_keyword_only && !strchr(argument.type, '[')) {
            parser->rest = before;
            return expected(parser, "a default, as the arguments before have one,");
        }
        has_default |= argument.value != NULL;
        argument.is_keyword_only = are_keyword_only;
        ARENA_PUSH(parser->arena, list, argument);
    } while (take(parser, ","));
    return take(parser, ")") || expected(parser, "`,` or `)`");
}

static bool parse_signature(struct parser *parser, struct schema *schema)
{
    str name;
    struct schema_argument result;
    if (!take_name(parser, "the op's name", &name) ||
        (take(parser, "::") && !take_name(parser, "the op's name", &name)) ||
        (take(parser, ".") && !take_name(parser, "the overload's name", &name)) ||
        !need(parser, "(") || !parse_list(parser, false, &schema->arguments, &schema->takes_more) ||
        !need(parser, "->"))
        return false;
    if (take(parser, "("))
        return parse_list(parser, true, &schema->returns, &schema->returns_more);
    schema->returns_more = take(parser, "...");
    if (schema->returns_more)
        return true;
    if (!parse_argument(parser, true, &result))
        return false;
    ARENA_PUSH(parser->arena, &schema->returns, result);
    return true;
}

const char *schema_parse(str text, struct schema *schema, struct arena *arena)
{
    struct parser parser = {.rest = text, .arena = arena};
    *schema = (struct schema){0};
    if (parse_signature(&parser, schema) && str_trim(parser.rest).length)
        expected(&parser, "nothing more");
    buffer_free(&parser.type);
    return parser.fault;
}

struct op_name schema_name(str text)
{
    str name = str_trim(str_next(&text, '('));
    size_t colons = str_find(name, "::");
    if (colons == STR_NOT_FOUND)
        return (struct op_name){STR(""), name};
    return (struct op_name){str_trim(str_take(name, colons)), str_trim(str_drop(name, colons + 2))};
}
