// Finds the arguments of a function that a Python module computes, where the code shows them: a
// lambda, a partial, an autograd function's `apply`, a wrapper that keeps them, or what a factory
// returns.
#include "kernel_docs/extract/reader.h"
#include "kernel_docs/python/evaluate.h"

enum {
    MAX_DEPTH = 8 // of wrappers and names
};

static bool read_expression(struct py_program *program, struct py_expression expression, int depth,
                            struct api_item *item);

static void drop_parameter(struct api_item *item)
{
    if (!item->parameters.count || item->parameters.items[0].name[0] == '*')
        return;
    item->parameters.items++;
    item->parameters.count--;
    item->parameters.capacity--;
    item->positional_only -= MIN(item->positional_only, 1);
}

static bool read_apply(struct py_program *program, const struct py_definition *class,
                       struct api_item *item)
{
    const struct py_binding *forward = py_last_binding(&class->scope, STR("forward"));
    if (!forward || !forward->definition || py_last_binding(&class->scope, STR("apply")))
        return false;
    api_read_parameters(forward->definition, item, program->arena);
    // In the older style, `forward` gets the context, and `apply` takes no keywords.
    if (!py_last_binding(&class->scope, STR("setup_context"))) {
        drop_parameter(item);
        item->positional_only = item->parameters.count;
    }
    return true;
}

static bool read_name(struct py_program *program, struct py_expression name, int depth,
                      struct api_item *item)
{
    if (name.span.end - name.span.first > 2 && py_is(name.span.end - 1, "apply")) {
        struct py_span owner = {name.span.first, name.span.end - 2};
        const struct py_definition *class =
            py_definition_of(py_resolve(program, name.statement, owner));
        if (class)
            return class->is_class && read_apply(program, class, item);
    }
    struct py_target target = py_resolve(program, name.statement, name.span);
    if (target.kind != PY_BOUND || target.is_ambiguous)
        return false;
    const struct py_binding *binding = target.binding;
    if (!binding->definition)
        return read_expression(program, (struct py_expression){binding->value, binding->statement},
                               depth, item);
    if (binding->definition->is_class)
        constructor_read(program, binding->definition, item);
    else
        api_read_parameters(binding->definition, item, program->arena);
    if (item->takes_self)
        drop_parameter(item);
    item->takes_self = false;
    return item->has_parameters;
}

// A parameter that is given by name gets a default, and none from it on can be passed by position.
static bool bind_arguments(struct py_span arguments, struct api_item *item, struct arena *arena)
{
    while (!py_is_empty(arguments)) {
        struct py_argument argument = py_next_argument(&arguments);
        if (argument.is_starred)
            return false;
        if (!argument.keyword.length)
            drop_parameter(item);
        bool is_reached = false;
        VEC_EACH (parameter, &item->parameters) {
            if (str_is(argument.keyword, parameter->name)) {
                parameter->default_value = py_span_text(argument.value, arena);
                is_reached = true;
            }
            parameter->is_keyword_only |= is_reached;
        }
    }
    return true;
}

static bool keeps_parameters(struct py_target wrapper)
{
    return wrapper.kind == PY_EXTERNAL &&
           STR_IS_ANY(str_from(wrapper.name), "functools.cache", "functools.lru_cache",
                      "torch.compile", "torch.jit.script", "torch.compiler.disable",
                      "torch.compiler.allow_in_graph", "torch.no_grad", "torch.inference_mode");
}

// False unless the function has exactly one `return`.
static bool find_result(const struct py_definition *function, struct py_expression *result)
{
    int count = 0;
    VEC_EACH (statement, &function->body) {
        struct py_span rest = (*statement)->span;
        if (py_take(&rest, "return")) {
            *result = (struct py_expression){rest, *statement};
            count++;
        }
    }
    return count == 1;
}

// `call.span` is what follows the callee's name: "(f)", or "(options)(f)".
static bool read_call(struct py_program *program, struct py_target callee,
                      struct py_expression call, int depth, struct api_item *item)
{
    if (keeps_parameters(callee) && !py_is_only(call.span, "("))
        py_take(&call.span, "(");
    if (!py_is_only(call.span, "(") || callee.is_ambiguous)
        return false;
    struct py_span arguments = py_inside(call.span.first);
    struct py_expression inner = {py_next(&arguments, ","), call.statement};
    if (keeps_parameters(callee))
        return read_expression(program, inner, depth, item);
    if (py_is_external(callee, "functools.partial"))
        return read_expression(program, inner, depth, item) &&
               bind_arguments(arguments, item, program->arena);
    const struct py_definition *factory = py_definition_of(callee);
    return factory && !factory->is_class && !factory->is_async && find_result(factory, &inner) &&
           read_expression(program, inner, depth, item);
}

static bool read_expression(struct py_program *program, struct py_expression expression, int depth,
                            struct api_item *item)
{
    struct py_span rest = py_unwrap(expression.span);
    if (py_take(&rest, "lambda")) {
        const struct py_definition lambda = {.parameters = py_next(&rest, ":")};
        api_read_parameters(&lambda, item, program->arena);
        return true;
    }
    expression.span = py_take_dotted(&rest);
    if (py_is_empty(expression.span) || depth == MAX_DEPTH)
        return false;
    if (py_is_empty(rest))
        return read_name(program, expression, depth + 1, item);
    return read_call(program, py_resolve(program, expression.statement, expression.span),
                     (struct py_expression){rest, expression.statement}, depth + 1, item);
}

void computed_function_read(struct py_program *program, const struct py_binding *binding,
                            struct api_item *item)
{
    struct py_expression value = {binding->value, binding->statement};
    item->has_parameters = !binding->is_conditional && read_expression(program, value, 0, item) &&
                           !api_only_forwards(item);
}
