// What a name stands for, followed through imports and aliases across a set of modules.
#pragma once

#include "kernel_docs/python/module.h"

// A zeroed one, with an arena, is empty.
struct py_program {
    struct arena *arena;
    VEC(struct py_module *) modules;
    struct map module_ids;
    int depth, steps_left; // of the question that is being answered
};

// Adds a module, and an empty one for each package above it that is not there yet.
struct py_module *py_program_add(struct py_program *program, const char *name, const char *path,
                                 bool is_package, str text);
struct py_module *py_program_find(const struct py_program *program, str name);
void py_program_free(struct py_program *program);

enum py_target_kind {
    PY_UNBOUND, // nothing binds it; a builtin is so too
    PY_UNKNOWN, // only running the code would tell
    PY_OUTSIDE, // it comes from a module that the program lacks
    PY_MODULE,
    PY_BOUND, // by a definition, an assignment or a parameter
};

struct py_target {
    enum py_target_kind kind;
    const char *name;               // the whole dotted name of what is outside
    const struct py_module *module; // the module itself, or the one that has the binding
    const struct py_binding *binding;
    bool is_one_of_several; // other conditions would bind it otherwise
};

// A dotted name, as a statement sees it.
struct py_target py_resolve(struct py_program *program, const struct py_statement *statement,
                            struct py_span name);

// `module.name`, once the module has run.
struct py_target py_resolve_member(struct py_program *program, const struct py_module *module,
                                   str name);

static inline const struct py_definition *py_definition_of(struct py_target target)
{
    return target.kind == PY_BOUND ? target.binding->definition : NULL;
}

static inline bool py_is_outside(struct py_target target, const char *name)
{
    return target.kind == PY_OUTSIDE && strcmp(target.name, name) == 0;
}
