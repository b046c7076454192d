// The values of string expressions, as far as reading can tell: literals, sums, f-strings,
// constants, and calls of functions that only return such an expression.
#pragma once

#include "kernel_docs/python/resolve.h"

struct py_expression {
    struct py_span span;
    const struct py_statement *statement;
};

// A call of a function of the program, which gives its parameters their values.
struct py_call {
    const struct py_definition *callee;
    struct py_expression arguments;
    const struct py_call *next;
};

struct py_evaluation {
    struct py_program *program;
    const struct py_call *calls;
    // A function from outside whose result is taken to be its first argument.
    bool (*passes_through)(const char *name);

    // The result. On failure the text is what came before `stuck_at`.
    struct buffer text;
    bool passed_through;
    struct py_expression stuck_at;
    const struct py_definition *needs_call; // whose parameter has no value in `calls`
    int steps;
};

// The caller frees the evaluation's text.
bool py_evaluate(struct py_evaluation *evaluation, struct py_expression expression);

// Replaces a name with what was assigned or passed to it, for as long as that is sure.
struct py_expression py_follow(struct py_evaluation *evaluation, struct py_expression expression);
