// Infers a function's schema from its annotations, as torch.library.infer_schema does. A type that
// PyTorch would reject gives no schema.
#include "kernel_docs/extract/reader.h"
#include "kernel_docs/python/evaluate.h"

enum {
    MAX_DEPTH = 8
};

// Takes the name at the start of an annotation, and returns its last part with import aliases
// undone: "Tensor" for torch.Tensor. Returns "" unless it is a builtin or from torch, typing or
// collections.
static str head_of(struct py_program *program, struct py_expression *type)
{
    struct py_span name = py_take_dotted(&type->span);
    struct py_target target = py_resolve(program, type->statement, name);
    if (!py_is_resolved(target) && name.end - name.first == 1)
        return py_text(name.first);
    if (target.kind != PY_EXTERNAL)
        return STR("");
    str full = str_from(target.name);
    str package = full;
    if (!STR_IS_ANY(str_next(&package, '.'), "torch", "typing", "collections"))
        return STR("");
    return str_drop(full, str_find_last(full, ".") + 1);
}

// Looks through aliases, parentheses and the quotes of a forward reference.
static struct py_expression unwrap_annotation(struct py_program *program, struct py_expression type)
{
    type = py_follow(&(struct py_evaluation){.program = program}, type);
    const char *quoted = py_literal(type.span, program->arena);
    if (quoted)
        type.span = py_span_of_text(str_from(quoted), program->arena);
    type.span = py_unwrap(type.span);
    return type;
}

static const char *type_of(struct py_program *program, struct py_expression type, int depth);

// A union may add None to one type, or to all three kinds of number.
static const char *type_of_union(struct py_program *program, struct py_expression members,
                                 const char *separator, int depth)
{
    string_list types = {0};
    bool has_none = false;
    while (!py_is_empty(members.span)) {
        struct py_expression member = {py_next(&members.span, separator), members.statement};
        if (py_is_only(member.span, "None")) {
            has_none = true;
            continue;
        }
        const char *type = type_of(program, member, depth + 1);
        if (!type)
            return NULL;
        if (!*type)
            has_none = true;
        else
            ARENA_PUSH(program->arena, &types, type);
    }
    VEC_SORT(&types, string_pointer_compare);
    const char *all = prose_join(program->arena, &types, " ");
    if (strcmp(all, "SymInt bool float") == 0)
        all = "Scalar";
    if (has_none)
        return arena_printf(program->arena, "%s?", all);
    return all;
}

static const char *type_of(struct py_program *program, struct py_expression type, int depth)
{
    static const struct {
        const char *python, *schema;
    } simple[] = {{"Tensor", "Tensor"},    {"int", "SymInt"},   {"float", "float"},
                  {"bool", "bool"},        {"str", "str"},      {"Number", "Scalar"},
                  {"dtype", "ScalarType"}, {"device", "Device"}};
    if (depth > MAX_DEPTH)
        return NULL;
    type = unwrap_annotation(program, type);
    if (py_has(type.span, "|"))
        return type_of_union(program, type, "|", depth);
    str head = head_of(program, &type);
    for (size_t i = 0; i < COUNT_OF(simple) && py_is_empty(type.span); i++)
        if (str_is(head, simple[i].python))
            return simple[i].schema;
    if (!py_is_only(type.span, "["))
        return NULL;
    type.span = py_inside(type.span.first);
    if (str_is(head, "Union"))
        return type_of_union(program, type, ",", depth);
    if (!STR_IS_ANY(head, "Optional", "List", "list", "Sequence"))
        return NULL;
    const char *inner = type_of(program, type, depth + 1);
    if (!inner)
        return NULL;
    return arena_printf(program->arena, "%s%s", inner, str_is(head, "Optional") ? "?" : "[]");
}

static bool is_parameter_type(str type)
{
    if (STR_IS_ANY(type, "Tensor[]", "Tensor?[]", "Scalar[]"))
        return true;
    str_cut_suffix(&type, "?");
    bool is_list = str_cut_suffix(&type, "[]");
    return STR_IS_ANY(type, "SymInt", "float", "bool") ||
           (!is_list && STR_IS_ANY(type, "Tensor", "str", "Scalar", "ScalarType", "Device"));
}

// Null unless the value is a plain literal or a name such as torch.float16.
static const char *default_of(struct py_program *program, struct py_expression value)
{
    value = py_follow(&(struct py_evaluation){.program = program}, value);
    const char *text = py_literal(value.span, program->arena);
    if (text && strpbrk(text, "\"\\"))
        return NULL;
    if (text)
        return arena_printf(program->arena, "\"%s\"", text);
    const char *source_text = py_span_text(value.span, program->arena);
    py_take(&value.span, "-");
    if (value.span.end - value.span.first == 1 &&
        (strspn(source_text, "0123456789.e+-") == strlen(source_text) ||
         STR_IS_ANY(str_from(source_text), "None", "True", "False")))
        return source_text;
    if (str_starts(str_from(source_text), "torch.") && value.span.end - value.span.first == 3)
        return source_text + strlen("torch.");
    return NULL;
}

static bool is_named(const string_list *mutated, str name)
{
    VEC_EACH (each, mutated)
        if (str_is(name, *each))
            return true;
    return false;
}

schema_argument_list python_parameters(const struct py_definition *function,
                                       const string_list *mutated, struct arena *arena)
{
    schema_argument_list parameters = {0};
    bool are_keyword_only = false;
    bool mutates_all = is_named(mutated, STR(ALL_ARE_MUTATED));
    for (struct py_span rest = function->parameters; !py_is_empty(rest);) {
        struct py_parameter parameter = py_next_parameter(&rest);
        const char *type = py_span_text(parameter.annotation, arena);
        struct schema_argument argument = {
            .name =
                arena_printf(arena, "%.*s%.*s", STR_ARG(parameter.stars), STR_ARG(parameter.name)),
            .type = type,
            .is_optional =
                str_starts(str_from(type), "Optional[") || py_has(parameter.annotation, "None"),
            .is_mutated =
                is_named(mutated, parameter.name) || (mutates_all && strstr(type, "Tensor")),
            .is_keyword_only = are_keyword_only};
        if (!py_is_empty(parameter.value))
            argument.default_value = py_span_text(parameter.value, arena);
        if (parameter.name.length)
            ARENA_PUSH(arena, &parameters, argument);
        are_keyword_only |= str_is(parameter.stars, "*");
    }
    return parameters;
}

// Turns Python's types and defaults into the schema's.
static bool translate(struct py_program *program, const struct py_definition *function,
                      schema_argument_list *arguments)
{
    struct schema_argument *argument = arguments->items;
    for (struct py_span rest = function->parameters; !py_is_empty(rest);) {
        struct py_parameter parameter = py_next_parameter(&rest);
        if (str_is(parameter.stars, "*") && !parameter.name.length)
            continue;
        if (parameter.stars.length || !parameter.name.length || !argument)
            return false;
        argument->type =
            type_of(program, (struct py_expression){parameter.annotation, function->head}, 0);
        argument->default_value =
            default_of(program, (struct py_expression){parameter.value, function->head});
        if (!argument->type || !is_parameter_type(str_from(argument->type)) ||
            (!argument->default_value && !py_is_empty(parameter.value)))
            return false;
        if (argument->is_mutated && str_starts(str_from(argument->type), "Tensor"))
            argument->type =
                arena_printf(program->arena, "Tensor(a%td!)%s", argument - arguments->items,
                             argument->type + strlen("Tensor"));
        argument++;
    }
    return true;
}

static bool add_returns(struct py_program *program, const struct py_definition *function,
                        struct schema *schema)
{
    struct py_expression full =
        unwrap_annotation(program, (struct py_expression){function->returns, function->head});
    struct py_expression tuple = full;
    if (py_is_only(full.span, "None"))
        return true;
    str head = head_of(program, &tuple);
    bool is_tuple = STR_IS_ANY(head, "Tuple", "tuple") && py_is_only(tuple.span, "[");
    if (is_tuple)
        full.span = py_inside(tuple.span.first);
    do {
        const char *type =
            type_of(program, (struct py_expression){py_next(&full.span, ","), full.statement}, 0);
        if (!type ||
            !STR_IS_ANY(str_from(type), "Tensor", "Tensor[]", "SymInt", "float", "bool", "Scalar"))
            return false;
        bool is_single = is_tuple && !schema->returns.count && py_is_empty(full.span);
        if (is_single)
            type = arena_printf(program->arena, "(%s)", type);
        ARENA_PUSH(program->arena, &schema->returns,
                   (struct schema_argument){.name = "", .type = type});
    } while (!py_is_empty(full.span));
    return true;
}

const char *python_infer_schema(struct py_program *program, const struct py_definition *function,
                                const string_list *mutated)
{
    struct schema schema = {.arguments = python_parameters(function, mutated, program->arena)};
    if (!translate(program, function, &schema.arguments) ||
        !add_returns(program, function, &schema))
        return NULL;
    // The parser needs a name, so add one for validation and drop it afterwards.
    const char *text = schema_format("f", &schema, SIZE_MAX, program->arena);
    struct schema parsed;
    if (schema_parse(str_from(text), &parsed, program->arena))
        return NULL;
    return text + strlen("f");
}
