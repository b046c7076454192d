// Resolves a Python name through imports and aliases, across a set of modules.
#pragma once

#include "kernel_docs/python/module.h"

// A zeroed one, with an arena, is empty.
struct py_program {
    struct arena *arena;
    VEC(struct py_module *) modules;
    struct map module_ids;
    int depth, steps_left; // of the lookup in progress
};

// Adds a module, and an empty one for each package above it that is not there yet.
struct py_module *py_program_add(struct py_program *program, const char *name, const char *path,
                                 bool is_package, str text);
struct py_module *py_program_find(const struct py_program *program, str name);
void py_program_free(struct py_program *program);

// From least to most known; resolve.c compares them.
enum py_target_kind {
    PY_UNBOUND,  // nothing binds it, or it is a builtin
    PY_UNKNOWN,  // it is only known at run time
    PY_EXTERNAL, // it comes from a module that is not in the program
    PY_MODULE,
    PY_BOUND, // by a definition, an assignment or a parameter
};

struct py_target {
    enum py_target_kind kind;
    const char *name;               // the full dotted name of an external target
    const struct py_module *module; // the module itself, or the one that has the binding
    const struct py_binding *binding;
    bool is_ambiguous; // under other conditions it is bound to something else
};

// Resolves a dotted name in the scope of `statement`.
struct py_target py_resolve(struct py_program *program, const struct py_statement *statement,
                            struct py_span name);

// Resolves `module.name` as it is after the module has been imported.
struct py_target py_resolve_member(struct py_program *program, const struct py_module *module,
                                   str name);

static inline bool py_is_resolved(struct py_target target)
{
    return target.kind != PY_UNBOUND && target.kind != PY_UNKNOWN;
}

// The function or class that a target is, or null.
static inline const struct py_definition *py_definition_of(struct py_target target)
{
    if (target.kind != PY_BOUND)
        return NULL;
    return target.binding->definition;
}

static inline bool py_is_external(struct py_target target, const char *name)
{
    return target.kind == PY_EXTERNAL && strcmp(target.name, name) == 0;
}
