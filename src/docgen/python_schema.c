// The schema that torch.library.infer_schema gives a function, from the spelling of its
// annotations.
#include "docgen/reader.h"
#include "python/evaluate.h"

enum {
    DEEPEST = 8
};

// The last word of the name that an annotation begins with, whatever it was imported as.
static str head_of(struct py_program *program, struct py_expression *type)
{
    struct py_span name = py_take_dotted(&type->span);
    struct py_target target = py_resolve(program, type->statement, name);
    if (target.kind != PY_OUTSIDE)
        return target.kind == PY_UNBOUND && !py_is_empty(name) ? py_text(name.end - 1) : STR("");
    str whole = str_from(target.name), package = whole;
    if (!STR_IS_ANY(str_next(&package, '.'), "torch", "typing", "collections"))
        return STR("");
    return str_drop(whole, str_find_last(whole, ".") + 1);
}

static const char *type_of(struct py_program *program, struct py_expression type, int depth);

// A union may only add None.
static const char *type_of_union(struct py_program *program, struct py_expression members,
                                 const char *separator, int depth)
{
    struct py_span first = py_next(&members.span, separator),
                   second = py_next(&members.span, separator);
    if (!py_is_empty(members.span) || py_is_only(first, "None") == py_is_only(second, "None"))
        return NULL;
    members.span = py_is_only(first, "None") ? second : first;
    const char *type = type_of(program, members, depth + 1);
    return type ? arena_printf(program->arena, "%s?", type) : NULL;
}

static const char *type_of(struct py_program *program, struct py_expression type, int depth)
{
    static const struct {
        const char *python, *schema;
    } simple[] = {{"Tensor", "Tensor"},    {"int", "SymInt"},   {"float", "float"},
                  {"bool", "bool"},        {"str", "str"},      {"Number", "Scalar"},
                  {"dtype", "ScalarType"}, {"device", "Device"}};
    if (depth > DEEPEST)
        return NULL;
    type = py_follow(&(struct py_evaluation){.program = program}, type);
    type.span = py_unwrap(type.span);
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
    const char *inner = STR_IS_ANY(head, "Optional", "List", "list", "Sequence")
                            ? type_of(program, type, depth + 1)
                            : NULL;
    return inner
               ? arena_printf(program->arena, "%s%s", inner, str_is(head, "Optional") ? "?" : "[]")
               : NULL;
}

// Null unless it is a literal, or one of torch's types.
static const char *default_of(struct py_program *program, struct py_expression value)
{
    value = py_follow(&(struct py_evaluation){.program = program}, value);
    const char *text = py_literal(value.span, program->arena),
               *spelling = py_spell(value.span, program->arena);
    if (text)
        return strpbrk(text, "\"\\") ? NULL : arena_printf(program->arena, "\"%s\"", text);
    py_take(&value.span, "-");
    if (value.span.end - value.span.first == 1 &&
        (value.span.first->kind == PY_NUMBER ||
         STR_IS_ANY(str_from(spelling), "None", "True", "False")))
        return spelling;
    return str_starts(str_from(spelling), "torch.") && value.span.end - value.span.first == 3
               ? spelling + strlen("torch.")
               : NULL;
}

static bool is_mutated(const string_list *mutated, str name)
{
    VEC_EACH (each, mutated)
        if (str_is(name, *each) || (mutated->count == 1 && strcmp(*each, "unknown") == 0))
            return true;
    return false;
}

static bool add_arguments(struct py_program *program, const struct py_definition *function,
                          const string_list *mutated, struct schema *schema)
{
    bool are_keyword_only = false;
    for (struct py_span rest = function->parameters; !py_is_empty(rest);) {
        struct py_parameter parameter = py_next_parameter(&rest);
        are_keyword_only |= str_is(parameter.stars, "*");
        if (!parameter.name.length)
            continue;
        struct schema_argument argument = {
            .name = arena_copy(program->arena, parameter.name),
            .type =
                type_of(program, (struct py_expression){parameter.annotation, function->head}, 0),
            .value = default_of(program, (struct py_expression){parameter.value, function->head}),
            .is_keyword_only = are_keyword_only};
        if (!argument.type || parameter.stars.length ||
            (!argument.value && !py_is_empty(parameter.value)))
            return false;
        if (is_mutated(mutated, parameter.name) && str_starts(str_from(argument.type), "Tensor"))
            argument.type = arena_printf(program->arena, "Tensor(a%zu!)%s", schema->arguments.count,
                                         argument.type + strlen("Tensor"));
        ARENA_PUSH(program->arena, &schema->arguments, argument);
    }
    return true;
}

static bool add_returns(struct py_program *program, const struct py_definition *function,
                        struct schema *schema)
{
    struct py_expression whole = {function->returns, function->head}, tuple = whole;
    if (py_is_only(whole.span, "None"))
        return true;
    if (STR_IS_ANY(head_of(program, &tuple), "Tuple", "tuple") && py_is_only(tuple.span, "["))
        whole.span = py_inside(tuple.span.first);
    do {
        const char *type =
            type_of(program, (struct py_expression){py_next(&whole.span, ","), function->head}, 0);
        if (!type)
            return false;
        ARENA_PUSH(program->arena, &schema->returns,
                   (struct schema_argument){.name = "", .type = type});
    } while (!py_is_empty(whole.span));
    return true;
}

const char *python_infer_schema(struct py_program *program, const struct py_definition *function,
                                const string_list *mutated)
{
    struct schema schema = {0}, again;
    if (!add_arguments(program, function, mutated, &schema) ||
        !add_returns(program, function, &schema))
        return NULL;
    const char *text = schema_spell("f", &schema, SIZE_MAX, program->arena);
    return schema_parse(str_from(text), &again, program->arena) ? NULL : text + 1;
}
