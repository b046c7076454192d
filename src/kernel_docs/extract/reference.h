// The content of a kernel project's page, independent of its format. Everything lives in its arena,
// and paths are relative to the project. A string that is unknown or absent is null.
#pragma once

#include "kernel_docs/extract/manifest.h"
#include "kernel_docs/extract/schema.h"

struct file_location {
    const char *file;
    uint32_t line;
};

// A function that implements an op.
struct function {
    struct file_location location;
    const char *declaration, *comment;
    schema_argument_list parameters; // with the types of its own language
};

struct implementation {
    struct file_location location; // of the registration
    const char *key, *function_name, *condition;
    backend_set backends;
    bool is_certain; // the backend alone decides its condition
    // The definitions of `function_name`: one, or one for each backend.
    VEC(struct function) functions;
};

enum op_origin {
    OP_TORCH,
    OP_TVM_FFI,
    OP_PYTHON,
    OP_PYBIND11,
};

// What a pybind11 binding is of a class.
enum class_part {
    CLASS_NONE,
    CLASS_ITSELF,
    CLASS_METHOD,
    CLASS_ATTRIBUTE,
};

// One definition of an op. A name may have several, under different conditions.
struct op {
    enum op_origin origin;
    const char *name;              // with its overload
    const char *namespace;         // null for the project's own; for pybind11, the module
    const char *written_namespace; // the same, unless its uses have told TORCH_EXTENSION_NAME
    struct file_location location;
    const char *schema_text;       // as written; null if it is inferred or cannot be resolved
    const struct schema *schema;   // null if it is unknown
    const char *unresolved_reason; // prose; null if the schema is known or inferred
    const char *condition, *comment;
    backend_set compiled_for, backends; // the builds that define it, and that implement it
    bool has_unknown_backends;          // it may have more
    bool is_certain;                    // the backend alone decides its condition
    bool is_in_fragment;                // TORCH_LIBRARY_FRAGMENT
    bool is_traceable; // it has a fake implementation, or one that stands in for that
    VEC(struct implementation) implementations;
    schema_argument_list keywords;                 // the names and defaults that pybind11 is given
    const schema_argument_list *lambda_parameters; // if its def is given a lambda
    enum class_part class_part;
    bool takes_self; // its function's first parameter is the object
};

typedef VEC(struct op) op_list;

static inline bool op_has_inferred_namespace(const struct op *op)
{
    return op->namespace != op->written_namespace;
}

// "namespace::name", or "module.name" for pybind11.
const char *op_full_name(const struct op *op, struct arena *arena);

// The parameters of an op that has no schema: those of its function, with the names and defaults
// that pybind11 is given. Null if they are unknown.
const schema_argument_list *op_parameters(const struct op *op, struct arena *arena);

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
    struct file_location location;
    const char *signature;           // as code, or the dotted name of an external item
    schema_argument_list parameters; // of a function, a constructor, or a computed function
    bool has_parameters;             // they are known
    bool is_literal;                 // of a variable: its value cannot be called
    size_t positional_only;          // how many of them come before a "/"
    bool takes_self;                 // or cls, as the first of them
    const char *form; // of a function: "function", "coroutine function" or "property"
    const char *docstring;
    const char *same_as; // the earlier item that is the same object
    const void *object;  // an identity, equal for items that are the same object
    bool is_conditional; // it is in __all__ only under a condition
    bool is_ambiguous;   // under other conditions it is something else
    api_list members;
    api_list unlisted; // members that work, but that the page leaves out: inherited or imported
};

struct entry_point {
    const char *name, *kind; // "__global__", "kernel" or "triton.jit"
    struct file_location location;
};

enum source_state {
    SOURCE_UNREADABLE,
    SOURCE_GENERATED, // by the build, so the repository does not have it
};

struct reference {
    struct arena arena;
    const char *root;
    struct manifest manifest;
    op_list ops, python_ops;   // sorted by location
    op_list classes;           // pybind11's, and their members; likewise
    const char *docstring;     // of the package
    api_list public, unlisted; // as for a module's item
    struct api_item layers;    // that module, which has no name if there is none
    bool imports_layers;
    api_list submodules;    // an extension's public ones, imported or not; only for a diff
    api_list other_modules; // likewise, those of its other top-level packages
    VEC(struct entry_point) entry_points;
    struct map file_states; // an enum source_state, by the hash of a path; most have none
    finding_list findings;  // sorted by location
    finding_list omissions; // the findings that mean the page may be incomplete
};

// A project with no build.toml must be read on the main thread. Call reference_free whether or not
// it succeeds.
bool reference_read(struct reference *reference, const char *root, struct read_options options,
                    struct error *error);
void reference_free(struct reference *reference);
