// The state shared by the steps that fill a reference, and the steps themselves.
#pragma once

#include "common/cxx/scan.h"
#include "common/report/prose.h"
#include "kernel_docs/cxx/preprocessor.h"
#include "kernel_docs/extract/reference.h"
#include "kernel_docs/python/resolve.h"

// The macro for the op namespace that kernel-builder gives the project.
#define OWN_NAMESPACE "TORCH_EXTENSION_NAME"

// A C++, CUDA, HIP or Metal file that the manifest lists.
struct native_source {
    struct cxx_file file; // first, so that a pointer to it can be cast to the source
    struct cxx_scan scan;
    const struct kernel *kernel; // the first that lists it
    backend_set listed_for, compiled_for;
    bool is_unit;                    // rather than a header
    struct native_source **included; // one for each include of the scan; null if it is not listed
    bool may_register;               // it, or a file that it includes, has a registration keyword
    bool is_reached;                 // a preprocessor pass has included it
    index_list line_starts;          // filled on first use
};

// A function that a registration may refer to.
struct function_candidate {
    struct native_source *source;
    const struct cxx_function *function;
    const struct function_candidate *next; // with the same name
};

enum registration_kind {
    REGISTRATION_DEF,
    REGISTRATION_IMPL,
    REGISTRATION_EXPORT,  // tvm-ffi's, which is both
    REGISTRATION_BINDING, // a function of a pybind11 module, likewise
    REGISTRATION_FAKE,    // Python's register_fake

    // These exist only until registrations.c has inlined the helpers.
    REGISTRATION_HELPER,  // the start of a function that takes a library
    REGISTRATION_CALL,    // a call of the helper that `text` names
    REGISTRATION_UNKNOWN, // code that cannot be analyzed; `text` says why
};

struct registration {
    enum registration_kind kind;
    struct file_location location;
    struct native_source *source; // null if Python registers it
    const char *helper;           // the function that it is in, or null if it is in a block
    const char *namespace;        // null for the project's own
    const char *text;             // a schema or a name, or the start of one
    const char *key;              // "" if there is none
    const char *function;         // null if there is none; "" if it has no name
    const char *condition;
    backend_set compiled_for;
    bool is_certain;       // it does not depend on an unknown condition
    bool is_complete;      // all of `text` could be evaluated
    bool has_unknown_key;  // `key` is a variable
    bool is_inferred;      // `text` has the schema that PyTorch gives `python_function`
    bool is_in_fragment;   // TORCH_LIBRARY_FRAGMENT
    bool is_in_module;     // of pybind11, rather than in a library
    bool is_traceable;     // torch.compile needs no fake implementation for it
    bool assumes_function; // `function` is the one that gave the schema, and no impl was seen
    struct function python_function;
    const char *docstring;                         // of a binding
    schema_argument_list keywords;                 // likewise: its py::arg()
    const schema_argument_list *lambda_parameters; // if `function` is a lambda
    bool is_past_kw_only;                          // while `keywords` are read
    bool takes_self;                               // as in struct op
    enum class_part class_part;
};

// A dotted name in Python that refers to torch.library or the compiled ops, or that calls a
// function of the project.
struct name_use {
    const struct py_statement *statement;
    struct py_span name;
    const struct py_token *bracket; // of the call, or null
    struct py_target target;
    bool is_method; // the target is the object, and the name's last part is a method of it
};

static inline bool name_use_is_decorator(const struct name_use *use)
{
    return use->statement->decorated && use->name.first == use->statement->span.first + 1;
}

// Code that cannot be analyzed, and so may register ops that seem to be missing.
struct unknown_code {
    struct file_location location;
    uint32_t kinds;        // a bit for each kind of registration that it may hold
    const char *namespace; // null if that is unknown too
    str prefix;            // of the ops' names
};

#define REGISTRATION_BIT(kind) (1U << REGISTRATION_##kind)

typedef VEC(struct op *) op_pointer_list;

struct project_reader {
    struct reference *reference;
    const struct manifest *manifest;
    struct arena *arena;
    struct project_files files;
    bool is_for_diff;

    VEC(struct native_source *) sources;
    struct map source_ids;
    VEC(const struct function_candidate *) candidates;
    struct map candidate_ids;
    VEC(struct registration) registrations;
    VEC(struct unknown_code) unknowns;
    struct map op_list_ids, namespaces; // by an op's name without its overload; those with ops
    VEC(op_pointer_list) op_lists;
    size_t suggestion_work;

    struct py_program program;
    VEC(struct name_use) name_uses;
    struct map guards; // the tests for ops in Python; see op_uses.c
};

// Adds a finding. A JSON page holds every message, and the other formats hold those of omissions.
// Rewording a warning or an omission therefore makes users' committed pages fail `docs --check`.
#define REPORT(reader, rule, severity, location, ...)                                              \
    finding_add(&(reader)->reference->findings, (reader)->arena,                                   \
                (struct finding){rule, severity, NULL, (location).file, (location).line},          \
                __VA_ARGS__)

// Lists the last finding on the page, as a reason why the page may be incomplete.
void reader_note_omission(struct project_reader *reader);

// Records that ops of any name may have been missed at `location`.
void reader_assume_missed_ops(struct project_reader *reader, struct file_location location);

// For a finding that an op lacks a registration of one of `kinds`. If unknown code may hold that,
// it is the end of a message that says so. Otherwise it is "".
const char *reader_excuse(const struct project_reader *reader, uint32_t kinds, struct op_name name);

// Whether the findings so far have left time to compare a mistyped name with so many others.
bool reader_may_suggest(struct project_reader *reader, size_t candidate_count);

// "; did you mean `NAME`?" with the nearest op, or "".
const char *reader_suggest_op(struct project_reader *reader, str name, bool is_unimplemented);

// Reports code that may register any op but cannot be analyzed. `cause` is prose.
void reader_report_unresolved(struct project_reader *reader, struct file_location location,
                              const char *cause);

// Reports a path that is not a regular file of the project, as a finding at `listed_at`.
void reader_report_unreadable(struct project_reader *reader, const char *path,
                              struct file_location listed_at);

// If the file cannot be read, reports that at `listed_at` and returns false with an empty text.
bool reader_read_file(struct project_reader *reader, const char *path,
                      struct file_location listed_at, str *text);

// The steps, in the order in which reference.c runs them. Those named extension_* are only for a
// project with no build.toml.
void sources_read(struct project_reader *reader);
void includes_resolve(struct project_reader *reader);
void registrations_find(struct project_reader *reader);
void package_read(struct project_reader *reader);
void python_ops_find(struct project_reader *reader);
void extension_find_backends(struct project_reader *reader);
void ops_assemble(struct project_reader *reader);
void extension_name_namespaces(struct project_reader *reader);
void extension_find_version(struct project_reader *reader);
void ops_check(struct project_reader *reader);
void imports_check(struct project_reader *reader);
void api_read(struct project_reader *reader);
void op_uses_check(struct project_reader *reader);

struct native_source *source_at(const struct project_reader *reader, const char *path);

// The ops of any namespace and overload that have a name.
const op_pointer_list *ops_named(const struct project_reader *reader, str name);

// The namespaces that have ops. Other projects may add to one that this project does not own.
void ops_add_namespace(struct project_reader *reader, const struct op *op);
bool ops_have_namespace(const struct project_reader *reader, str namespace);
bool ops_own_namespace(const struct project_reader *reader, str namespace);

// The op that a registration is about. A namespace in its text wins over its block's, and the
// project's own is empty.
struct op_name registration_name(const struct registration *registration);
bool registration_has_name(const struct registration *registration);
bool registration_is_def(const struct registration *registration);

struct cxx_scan source_scan(str text, const struct manifest *manifest, struct arena *arena);
const char *source_comment_above(struct native_source *source, uint32_t line, struct arena *arena);

void entry_points_find(struct project_reader *reader, const struct native_source *source);

// Each returns the part of a comment that describes the op itself, or null. The registrations must
// be sorted by location.
const char *op_comment_above(struct project_reader *reader, const struct registration *def);
const char *op_comment_without_title(const char *comment);

// Whether an identifier can start a registration. Each such identifier contains one of the parts.
bool registration_is_keyword(str name);
const char *const *registration_keyword_parts(const struct manifest *manifest);

// Adds to `implementation` the functions that its name unambiguously refers to.
void functions_find(struct project_reader *reader, const struct registration *registration,
                    struct implementation *implementation);

// The parameters between the parentheses of a C++ function or lambda.
schema_argument_list functions_read_parameters(struct cxx_span tokens, struct arena *arena);

// For a dotted name inside the generated module `_ops`, the rest of the name, such as "ops.relu".
// Otherwise null.
const char *package_generated_member(const char *name);

// Whether a dotted name goes on after `_ops.ops` or `torch.ops.NAMESPACE`. `rest` starts with the
// op's name.
bool package_op_path(const char *name, str *namespace, str *rest);

// The namespace of a well-known torch.library.Library of another package, or null.
const char *package_foreign_library(struct py_target target);

// Whether the dotted name is the generated function that prefixes an op's name with its namespace.
bool package_is_prefix_function(const char *name);

// A signature without decorators. A long one has each parameter on its own line.
const char *api_signature(const struct py_definition *definition, str name, struct arena *arena);

// Each sets the item's parameters: those of a function, or if they can be told, those of a class's
// constructor or of a variable's value.
void api_read_parameters(const struct py_definition *function, struct api_item *item,
                         struct arena *arena);
void constructor_read(struct py_program *program, const struct py_definition *class,
                      struct api_item *item);
void computed_function_read(struct py_program *program, const struct py_binding *binding,
                            struct api_item *item);

// Whether its only parameters are "*args" and "**options", which say nothing of what it takes.
bool api_only_forwards(const struct api_item *item);

// Among the names of mutated arguments, it stands for every tensor.
#define ALL_ARE_MUTATED "*"

// The parameters, with their types and defaults as written in Python.
schema_argument_list python_parameters(const struct py_definition *function,
                                       const string_list *mutated, struct arena *arena);

// The schema that PyTorch infers from a function's annotations, or null if it is unknown.
const char *python_infer_schema(struct py_program *program, const struct py_definition *function,
                                const string_list *mutated);
