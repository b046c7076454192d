// For module.c: the names that statements bind.
#pragma once

#include "kernel_docs/python/module.h"

struct py_binder {
    struct py_module *module;
    struct py_scope *scope;
    const struct py_statement *statement;
    struct arena *arena;
};

struct py_binding *py_bind(const struct py_binder *binder, enum py_binding_kind kind, str name);

// For any statement but a definition.
void py_bind_statement(const struct py_binder *binder);
