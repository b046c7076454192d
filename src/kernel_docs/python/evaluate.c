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
            if (py_is_empty(given))
                return (struct py_expression){parameter.value, binding->statement};
            return (struct py_expression){given, call->arguments.statement};
        }
        if (str_starts(parameter.stars, "*"))
            position = -1; // the rest are keyword-only
        else if (position >= 0 && !parameter.stars.length)
            position++;
    }
    return (struct py_expression){0};
}

static struct py_expression value_of(struct py_evaluation *evaluation, struct py_target target)
{
    if (target.kind != PY_BOUND || target.is_ambiguous)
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
        struct py_span rest = py_unwrap(expression.span);
        struct py_span name = py_take_dotted(&rest);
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

static bool evaluate_string(struct py_evaluation *evaluation, const struct py_token *token,
                            const struct py_statement *statement)
{
    bool is_raw = false, is_formatted = false;
    for (str rest = py_string_inside(token, &is_raw, &is_formatted); rest.length;) {
        str plain = rest;
        if (is_formatted)
            plain = str_take(rest, str_find(rest, "{"));
        rest = str_drop(rest, plain.length + 1);
        if (is_raw)
            buffer_append(&evaluation->text, plain);
        else
            escape_decode(plain, &evaluation->text);
        if (!rest.length)
            break;
        str field = str_next(&rest, '}');
        struct py_expression expression = {py_span_of_text(field, evaluation->program->arena),
                                           statement};
        if (!py_evaluate(evaluation, expression))
            return false;
    }
    return true;
}

static bool evaluate_call(struct py_evaluation *evaluation, struct py_target callee,
                          struct py_expression arguments)
{
    if (callee.kind == PY_EXTERNAL && evaluation->passes_through(callee.name)) {
        evaluation->passed_through = true;
        arguments.span = py_next_argument(&arguments.span).value;
        return py_evaluate(evaluation, arguments);
    }
    const struct py_definition *function = py_definition_of(callee);
    if (!function || !function->body.count || callee.is_ambiguous)
        return false;
    // The body must be one "return", with an optional docstring before it.
    bool has_docstring = function->body.items[0]->span.first->kind == PY_STRING;
    if (function->body.count > 2 || (function->body.count == 2 && !has_docstring))
        return false;
    const struct py_statement *last = *VEC_LAST(&function->body);
    struct py_expression result = {last->span, last};
    if (!py_take(&result.span, "return"))
        return false;
    struct py_call call = {function, arguments, evaluation->calls};
    evaluation->calls = &call;
    bool ok = py_evaluate(evaluation, result);
    evaluation->calls = call.next;
    return ok;
}

static bool evaluate_term(struct py_evaluation *evaluation, struct py_expression term)
{
    struct py_span rest = term.span;
    struct py_span name = py_take_dotted(&rest);
    if (!py_is_empty(name) && py_is_only(rest, "("))
        return evaluate_call(evaluation, py_resolve(evaluation->program, term.statement, name),
                             (struct py_expression){py_inside(rest.first), term.statement});
    if (!py_is_empty(name) || py_is_only(rest, "(")) {
        struct py_expression value = py_follow(evaluation, term);
        if (py_unwrap(value.span).first == term.span.first)
            return false;
        return py_evaluate(evaluation, value);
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
    evaluation->steps++;
    bool ok = evaluation->steps < MAX_STEPS && !py_is_empty(sum) && !py_has(sum, "if");
    while (ok && !py_is_empty(sum)) {
        expression.span = py_next(&sum, "+");
        ok = evaluate_term(evaluation, expression) && evaluation->text.length < MAX_TEXT_LENGTH;
    }
    evaluation->failed_at = expression;
    return ok;
}
