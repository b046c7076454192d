#include "kernel_docs/python/evaluate.h"

#include "common/base/escape.h"

enum {
    MAX_STEPS = 200,
    MAX_TEXT_LENGTH = 1 << 20,
};

static struct py_expression argument_for(const struct py_call *call,
                                         const struct py_binding *binding)
{
    struct py_span parameters = call->callee->parameters;
    for (int position = 0; !py_is_empty(parameters);) {
        struct py_parameter parameter = py_next_parameter(&parameters);
        if (str_equal(parameter.name, binding->name) && !parameter.stars.length) {
            struct py_span given = py_find_argument(call->arguments.span, position, binding->name);
            return py_is_empty(given) ? (struct py_expression){parameter.value, binding->statement}
                                      : (struct py_expression){given, call->arguments.statement};
        }
        position = position < 0 || str_starts(parameter.stars, "*")
                       ? -1
                       : position + !parameter.stars.length;
    }
    return (struct py_expression){0};
}

static struct py_expression value_of(struct py_evaluation *evaluation, struct py_target target)
{
    if (target.kind != PY_BOUND || target.is_one_of_several)
        return (struct py_expression){0};
    const struct py_binding *binding = target.binding;
    if (binding->kind != PY_BINDS_PARAMETER)
        return (struct py_expression){binding->value, binding->statement};
    for (const struct py_call *call = evaluation->calls; call; call = call->next)
        if (call->callee == binding->function)
            return argument_for(call, binding);
    evaluation->needs_call = binding->function;
    return (struct py_expression){0};
}

struct py_expression py_follow(struct py_evaluation *evaluation, struct py_expression expression)
{
    for (int i = 0; i < MAX_STEPS; i++) {
        struct py_span rest = py_unwrap(expression.span), name = py_take_dotted(&rest);
        if (py_is_empty(name) || !py_is_empty(rest))
            break;
        struct py_expression value =
            value_of(evaluation, py_resolve(evaluation->program, expression.statement, name));
        if (py_is_empty(value.span))
            break;
        expression = value;
    }
    return expression;
}

static bool evaluate_field(struct py_evaluation *evaluation, str field,
                           const struct py_statement *statement)
{
    return py_evaluate(
        evaluation,
        (struct py_expression){py_span_of_text(field, evaluation->program->arena), statement});
}

static bool evaluate_string(struct py_evaluation *evaluation, const struct py_token *token,
                            const struct py_statement *statement)
{
    bool is_raw = false, is_formatted = false;
    for (str rest = py_string_inside(token, &is_raw, &is_formatted); rest.length;) {
        str plain = str_take(rest, is_formatted ? str_find(rest, "{") : rest.length);
        rest = str_drop(rest, plain.length + 1);
        if (is_raw)
            buffer_append(&evaluation->text, plain);
        else
            escape_decode(plain, &evaluation->text);
        if (rest.length && !evaluate_field(evaluation, str_next(&rest, '}'), statement))
            return false;
    }
    return true;
}

static bool evaluate_call(struct py_evaluation *evaluation, struct py_target callee,
                          struct py_expression arguments)
{
    if (callee.kind == PY_OUTSIDE && evaluation->passes_through(callee.name)) {
        evaluation->passed_through = true;
        arguments.span = py_next_argument(&arguments.span).value;
        return py_evaluate(evaluation, arguments);
    }
    const struct py_definition *function = py_definition_of(callee);
    size_t count = function ? function->body.count : 0;
    if (!count || callee.is_one_of_several ||
        count > 1 + (size_t)(function->body.items[0]->span.first->kind == PY_STRING))
        return false;
    struct py_expression result = {function->body.items[count - 1]->span,
                                   function->body.items[count - 1]};
    struct py_call call = {function, arguments, evaluation->calls};
    evaluation->calls = &call;
    bool ok = py_take(&result.span, "return") && py_evaluate(evaluation, result);
    evaluation->calls = call.next;
    return ok;
}

static bool evaluate_term(struct py_evaluation *evaluation, struct py_expression term)
{
    struct py_span rest = term.span, name = py_take_dotted(&rest);
    if (!py_is_empty(name) && py_is_only(rest, "("))
        return evaluate_call(evaluation, py_resolve(evaluation->program, term.statement, name),
                             (struct py_expression){py_inside(rest.first), term.statement});
    if (!py_is_empty(name) || py_is_only(rest, "(")) {
        struct py_expression value = py_follow(evaluation, term);
        return py_unwrap(value.span).first != term.span.first && py_evaluate(evaluation, value);
    }
    PY_EACH (token, rest)
        if (token->kind != PY_STRING)
            return false;
    PY_EACH (token, rest)
        if (!evaluate_string(evaluation, token, term.statement))
            return false;
    return !py_is_empty(rest);
}

bool py_evaluate(struct py_evaluation *evaluation, struct py_expression expression)
{
    struct py_span sum = py_unwrap(expression.span);
    bool ok = ++evaluation->steps < MAX_STEPS && !py_is_empty(sum) && !py_has(sum, "if");
    while (ok && !py_is_empty(sum)) {
        expression.span = py_next(&sum, "+");
        ok = evaluate_term(evaluation, expression) && evaluation->text.length < MAX_TEXT_LENGTH;
    }
    evaluation->stuck_at = expression;
    return ok;
}
