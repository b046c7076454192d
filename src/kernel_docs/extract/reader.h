// What the steps that fill a reference share. reference.c runs them in the order of this file.
#pragma once

#include "common/report/prose.h"
#include "kernel_docs/cxx/preprocessor.h"
#include "kernel_docs/cxx/survey.h"
#include "kernel_docs/extract/reference.h"
#include "kernel_docs/python/resolve.h"

// As C++ calls the namespace that the builder gives the project.
#define OWN_NAMESPACE "TORCH_EXTENSION_NAME"

// A native file that build.toml lists.
struct source {
    struct cxx_file file; // first, so that a pointer to it is one to the source
    struct cxx_survey survey;
    const struct kernel *kernel; // the first that lists it
    backend_set listed_for, compiled_for;
    struct source **included; // for each of the survey's includes; null if it is no listed file
    bool leads_to_registration, is_reached;
    index_list line_starts; // once they are needed
};

// A function that a registration may mean.
struct candidate {
    struct source *source;
    const struct cxx_function *function;
    const struct candidate *namesake;
};

enum registration_kind {
    REGISTRATION_DEF,
    REGISTRATION_IMPL,
    REGISTRATION_EXPORT, // tvm-ffi's, which is both

    // These last only until helpers_inline.
    REGISTRATION_HELPER,  // a function that takes a library begins
    REGISTRATION_CALL,    // of the one that the text names
    REGISTRATION_UNKNOWN, // something that cannot be followed, as the text says
};

struct registration {
    enum registration_kind kind;
    struct place place;
    struct source *source; // null for Python's
    const char *helper;    // the function that it is in, or null if it is in a block
    const char *namespace; // null for the project's own
    const char *text;      // a schema or a name, or the start of one
    const char *key;       // "" if there is none
    const char *function;  // null if there is none; "" if it has no name
    const char *condition;
    backend_set compiled_for;
    bool is_certain;      // no unknown macro decides whether those builds have it
    bool is_whole;        // `text` is
    bool has_unknown_key; // `key` is a variable
    bool is_inferred;     // `text` has the schema that PyTorch gives `python_function`
    struct function python_function;
};

// A dotted name in Python that leads to PyTorch, to the compiled ops, or to something of the
// project's that it calls.
struct mention {
    const struct py_statement *statement;
    struct py_span name;
    const struct py_token *bracket; // of the call, or null
    struct py_target target;
};

struct reader {
    struct reference *reference;
    const struct manifest *manifest;
    struct arena *arena;
    struct project_files files;

    VEC(struct source *) sources;
    struct map source_ids;
    VEC(const struct candidate *) candidates;
    struct map candidate_ids;
    VEC(struct registration) registrations;
    // Something could not be read, and might have been a def or an impl of any name.
    bool may_lack_defs, may_lack_impls;

    struct py_program program;
    VEC(struct mention) mentions;
};

#define REPORT(reader, rule, severity, place, ...)                                                 \
    finding_add(&(reader)->reference->findings, (reader)->arena,                                   \
                (struct finding){rule, severity, NULL, (place).file, (place).line}, __VA_ARGS__)

// Marks the last finding as one that the page must tell of.
void reader_note_gap(struct reader *reader);

// Reports a place where ops of any name may be registered unseen. `cause` is prose.
void reader_lose_track(struct reader *reader, struct place place, const char *cause);

// False, after a finding at `mention`, if it cannot be read.
bool reader_read_file(struct reader *reader, const char *path, struct place mention, str *text);

void sources_read(struct reader *reader);
void includes_resolve(struct reader *reader);
void registrations_find(struct reader *reader);
void package_read(struct reader *reader);
void python_ops_find(struct reader *reader);
void ops_assemble(struct reader *reader);
void api_read(struct reader *reader);
void op_uses_check(struct reader *reader);

struct source *source_at(const struct reader *reader, const char *path);
bool source_is_unit(const struct source *source); // rather than a header

struct cxx_survey source_survey(str text, struct arena *arena);
const char *source_comment_above(struct source *source, uint32_t line, struct arena *arena);

void entry_points_find(struct reader *reader, const struct source *source);

// Each gives what is about the one op, or null. The registrations must be in order of their places.
const char *op_comment_above(struct reader *reader, const struct registration *def);
const char *op_comment_without_title(const char *comment);

// Whether a word can begin a registration.
bool registration_is_hinted_by(str word);
extern const char *const registration_hint_parts[];

// Adds the functions that an implementation's name surely means.
void functions_find(struct reader *reader, const struct registration *registration,
                    struct implementation *implementation);

// What follows the generated module's name in a dotted name from outside, such as "ops.relu", or
// null.
const char *package_generated_member(const char *name);

// Whether the dotted name is of the generated function that puts the namespace before an op's name.
bool package_is_prefixer(const char *name);

// With its decorators left out, and a parameter to a line if it is long.
const char *api_signature(const struct py_definition *definition, str name, struct arena *arena);

// Among the names of mutated arguments, it stands for every tensor.
#define ALL_ARE_MUTATED "*"

// With their types and defaults as Python spells them.
schema_argument_list python_parameters(const struct py_definition *function,
                                       const string_list *mutated, struct arena *arena);

// The schema that PyTorch infers from a function's annotations, or null if that cannot be told.
const char *python_infer_schema(struct py_program *program, const struct py_definition *function,
                                const string_list *mutated);
