// The schema that torch.library.infer_schema gives a function, from the spelling of its
// annotations. Types that it would refuse give none.
#include "kernel_docs/extract/reader.h"
#include "kernel_docs/python/evaluate.h"

enum {
    DEEPEST = 8
};

// The last word of the name that an annotation begins with, whatever it was imported as.
static str head_of(struct py_program *program, struct py_expression *type)
{
    struct py_span name = py_take_dotted(&type->span);
    struct py_target target = py_resolve(program, type->statement, name);
    if (target.kind != PY_OUTSIDE)
        return target.kind <= PY_UNKNOWN && name.end - name.first == 1 ? py_text(name.first)
                                                                       : STR("");
    str whole = str_from(target.name), package = whole;
    if (!STR_IS_ANY(str_next(&package, '.'), "torch", "typing", "collections"))
        return STR("");
    return str_drop(whole, str_find_last(whole, ".") + 1);
}

// Through aliases, brackets and quotes.
static struct py_expression plain(struct py_program *program, struct py_expression type)
{
    type = py_follow(&(struct py_evaluation){.program = program}, type);
    const char *quoted = py_literal(type.span, program->arena);
    type.span = py_unwrap(quoted ? py_span_of_text(str_from(quoted), program->arena) : type.span);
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
        const char *type =
            py_is_only(member.span, "None") ? "" : type_of(program, member, depth + 1);
        if (!type)
            return NULL;
        has_none |= !*type;
        if (*type)
            ARENA_PUSH(program->arena, &types, type);
    }
    VEC_SORT(&types, string_pointer_compare);
    const char *all = prose_join(program->arena, &types, " ");
    return arena_printf(program->arena, "%s%s",
                        strcmp(all, "SymInt bool float") == 0 ? "Scalar" : all,
                        has_none ? "?" : "");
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
    type = plain(program, type);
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

static bool is_parameter_type(str type)
{
    if (STR_IS_ANY(type, "Tensor[]", "Tensor?[]", "Scalar[]"))
        return true;
    str_cut_suffix(&type, "?");
    bool is_list = str_cut_suffix(&type, "[]");
    return STR_IS_ANY(type, "SymInt", "float", "bool") ||
           (!is_list && STR_IS_ANY(type, "Tensor", "str", "Scalar", "ScalarType", "Device"));
}

// Null unless it is a plain literal, or one of torch's types.
static const char *default_of(struct py_program *program, struct py_expression value)
{
    value = py_follow(&(struct py_evaluation){.program = program}, value);
    const char *text = py_literal(value.span, program->arena),
               *spelling = py_spell(value.span, program->arena);
    if (text)
        return strpbrk(text, "\"\\") ? NULL : arena_printf(program->arena, "\"%s\"", text);
    py_take(&value.span, "-");
    if (value.span.end - value.span.first == 1 &&
        (strspn(spelling, "0123456789.e+-") == strlen(spelling) ||
         STR_IS_ANY(str_from(spelling), "None", "True", "False")))
        return spelling;
    return str_starts(str_from(spelling), "torch.") && value.span.end - value.span.first == 3
               ? spelling + strlen("torch.")
               : NULL;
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
    bool are_keyword_only = false, mutates_all = is_named(mutated, STR(ALL_ARE_MUTATED));
    for (struct py_span rest = function->parameters; !py_is_empty(rest);) {
        struct py_parameter parameter = py_next_parameter(&rest);
        const char *type = py_spell(parameter.annotation, arena);
        if (parameter.name.length)
            ARENA_PUSH(
                arena, &parameters,
                (struct schema_argument){
                    .name = arena_printf(arena, "%.*s%.*s", STR_ARG(parameter.stars),
                                         STR_ARG(parameter.name)),
                    .type = type,
                    .value = py_is_empty(parameter.value) ? NULL : py_spell(parameter.value, arena),
                    .is_optional = str_starts(str_from(type), "Optional[") ||
                                   py_has(parameter.annotation, "None"),
                    .is_mutated = is_named(mutated, parameter.name) ||
                                  (mutates_all && strstr(type, "Tensor")),
                    .is_keyword_only = are_keyword_only});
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
        argument->value =
            default_of(program, (struct py_expression){parameter.value, function->head});
        if (!argument->type || !is_parameter_type(str_from(argument->type)) ||
            (!argument->value && !py_is_empty(parameter.value)))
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
    struct py_expression whole = plain(program,
                                       (struct py_expression){function->returns, function->head}),
                         tuple = whole;
    if (py_is_only(whole.span, "None"))
        return true;
    bool is_tuple =
        STR_IS_ANY(head_of(program, &tuple), "Tuple", "tuple") && py_is_only(tuple.span, "[");
    whole.span = is_tuple ? py_inside(tuple.span.first) : whole.span;
    do {
        const char *type =
            type_of(program, (struct py_expression){py_next(&whole.span, ","), whole.statement}, 0);
        if (!type ||
            !STR_IS_ANY(str_from(type), "Tensor", "Tensor[]", "SymInt", "float", "bool", "Scalar"))
            return false;
        bool is_alone = is_tuple && !schema->returns.count && py_is_empty(whole.span);
        ARENA_PUSH(
            program->arena, &schema->returns,
            (struct schema_argument){
                .name = "", .type = is_alone ? arena_printf(program->arena, "(%s)", type) : type});
    } while (!py_is_empty(whole.span));
    return true;
}

const char *python_infer_schema(struct py_program *program, const struct py_definition *function,
                                const string_list *mutated)
{
    struct schema schema = {.arguments = python_parameters(function, mutated, program->arena)},
                  again;
    if (!translate(program, function, &schema.arguments) ||
        !add_returns(program, function, &schema))
        return NULL;
    const char *text = schema_spell("f", &schema, SIZE_MAX, program->arena);
    return schema_parse(str_from(text), &again, program->arena) ? NULL : text + 1;
}
