// All that a kernel project's page says, before it has a format. Everything lives in its arena, and
// paths are relative to the project. A text that is unknown or absent is null.
#pragma once

#include "kernel_docs/extract/manifest.h"
#include "kernel_docs/extract/schema.h"

struct place {
    const char *file;
    uint32_t line;
};

// A function that implements an op.
struct function {
    struct place place;
    const char *declaration, *comment;
    schema_argument_list parameters; // with the types of its own language
};

struct implementation {
    struct place place; // of the registration
    const char *key, *function_name, *condition;
    backend_set backends;
    bool is_certain; // the backend alone decides its condition
    // Those that the name surely means: one, or one for each backend.
    VEC(struct function) functions;
};

enum op_origin {
    OP_TORCH,
    OP_TVM_FFI,
    OP_PYTHON,
};

// One place that defines an op.
struct op {
    enum op_origin origin;
    const char *name;      // with its overload
    const char *namespace; // null for the project's own
    struct place place;
    const char *schema_text;     // as written; null if it is inferred or cannot be resolved
    const struct schema *schema; // null if it is unknown
    const char *doubt;           // prose: why it is unknown, unless that is because it is inferred
    const char *condition, *comment;
    backend_set compiled_for, backends; // the builds that have it; those that implement it
    bool has_unknown_backends;          // it may have more
    VEC(struct implementation) implementations;
};

typedef VEC(struct op) op_list;

enum api_kind {
    API_FUNCTION,
    API_CLASS,
    API_MODULE,
    API_VARIABLE,
    API_OP,       // the compiled ops, or one of them
    API_EXTERNAL, // from another package
    API_UNBOUND,
    API_UNKNOWN,
};

typedef VEC(struct api_item) api_list;

struct api_item {
    const char *name;
    enum api_kind kind;
    struct place place;
    const char *signature; // as code; or the dotted name of what is outside
    const char *docstring;
    const char *same_as;    // the earlier item that is the same object
    const void *object;     // for telling which items are the same
    bool is_conditional;    // it is in __all__ only under a condition
    bool is_one_of_several; // other conditions make it something else
    api_list members;
};

struct entry_point {
    const char *name, *kind; // "__global__", "kernel" or "triton.jit"
    struct place place;
};

struct reference {
    struct arena arena;
    const char *root;
    struct manifest manifest;
    op_list ops, python_ops; // in the order of their places
    const char *docstring;   // of the package
    api_list public;
    struct api_item layers; // that module, which has no name if there is none
    bool imports_layers;
    VEC(struct entry_point) entry_points;
    finding_list findings; // in the order of their places
    finding_list gaps;     // those of them that tell of something which the page may lack
};

// Call reference_free whether or not it succeeds.
bool reference_read(struct reference *reference, const char *root, struct error *error);
void reference_free(struct reference *reference);
