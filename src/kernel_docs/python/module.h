// A Python file's statements, scopes and the names that they bind. Nothing is run.
#pragma once

#include "common/base/map.h"
#include "kernel_docs/python/span.h"

struct py_scope {
    const struct py_module *module;
    const struct py_scope *outer;           // null for the module's own
    const struct py_definition *definition; // likewise
    VEC(struct py_binding *) bindings;      // in order
};

// A simple statement, a decorator, or the head of a compound one.
struct py_statement {
    struct py_span span;
    const struct py_scope *scope;
    const struct py_definition *decorated; // if it is a decorator
    bool is_conditional;                   // within its scope
    bool is_in_try;
    bool is_skipped_on_import; // under TYPE_CHECKING or __name__ == "__main__"
};

// A function or a class.
struct py_definition {
    str name;
    uint32_t line;
    bool is_class, is_async;
    struct py_span parameters;               // or a class's bases
    struct py_span type_parameters, returns; // the first with its brackets
    const struct py_statement *head;
    VEC(struct py_span) decorators; // without the "@"
    struct py_scope scope;
    VEC(const struct py_statement *) body; // without the bodies of nested definitions
};

enum py_binding_kind {
    PY_BINDS_DEFINITION,
    PY_BINDS_IMPORT,
    PY_BINDS_VALUE, // "name = value", perhaps annotated
    PY_BINDS_PARAMETER,
    PY_BINDS_OTHER, // by "for", "with", unpacking and the like
    PY_UNBINDS,     // "del"
};

struct py_binding {
    enum py_binding_kind kind;
    str name; // "*" for a star import
    const struct py_statement *statement;
    struct py_binding *previous; // of the same name and scope
    bool is_conditional;

    const struct py_definition *definition;
    const struct py_definition *function; // of a parameter
    const char *from;                     // the imported module's absolute name
    str member;                           // the name after "from ... import", or empty
    struct py_span value, annotation;

    struct py_target *target; // cached by resolve.c
};

struct py_export {
    const char *name;
    uint32_t line;
    bool is_conditional;
    bool is_unquoted; // the object is listed instead of its name
};

// What __all__ lists.
struct py_exports {
    VEC(struct py_export) names;
    struct map name_ids;
    bool is_present, is_read;
    uint32_t dynamic_line; // a line that adds names which are computed at run time, or 0
};

struct py_module {
    const char *name, *path; // "a.b", "folder/a/b.py"; a folder without __init__.py has no path
    bool is_package;
    struct py_syntax_error error;
    struct py_scope scope;
    VEC(const struct py_statement *) statements; // all, in order
    VEC(const struct py_definition *) definitions;
    struct py_exports exports; // exports.h fills it
    bool uses_globals;         // it may bind names through globals() or the like

    struct py_token *tokens;
    struct map binding_ids;
    VEC(struct py_binding *) bindings;
};

// Parses `text` into a module whose name is set. Most of it lives in `arena`; py_module_free
// releases the rest.
void py_module_parse(struct py_module *module, str text, struct arena *arena);
void py_module_free(struct py_module *module);

// The last binding of a name in `scope`, or null. Outer scopes are not searched.
struct py_binding *py_last_binding(const struct py_scope *scope, str name);

// The docstring of a function, a class or a module, or null.
const char *py_docstring(const struct py_scope *scope, struct arena *arena);
