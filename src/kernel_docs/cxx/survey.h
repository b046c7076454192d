// One quick pass over a file, with no macros expanded: what it includes, which functions it
// declares, and whether it has certain words.
#pragma once

#include "kernel_docs/cxx/condition.h"

struct cxx_include {
    str name;
    bool is_quoted;
    uint32_t line;
    struct cxx_chance chance; // that the directive is reached
};

// Outside any class. Its texts are stretches of the file.
struct cxx_function {
    str name;
    const char *scope; // its namespaces, each followed by "::"; unnamed ones are left out
    str declaration;   // from its first token, which may be "template", through its parameters
    str parameters;    // between the brackets
    uint32_t first_line, line;
    uint32_t configurations; // in which it may be compiled
    bool has_body;
    bool is_entry_point; // __global__, or Metal's "kernel"
};

// From that line on, the file is in these namespaces.
struct cxx_scope_change {
    uint32_t line;
    const char *scope;
};

struct cxx_survey {
    VEC(struct cxx_include) includes;
    VEC(struct cxx_function) functions;
    VEC(struct cxx_scope_change) scopes;
    bool has_wanted_word, has_using;
    bool has_entry_point_macro; // whose uses `functions` lacks
    const char *fault;          // why the file cannot be C++, or null
    uint32_t fault_line;
};

struct cxx_survey_options {
    uint32_t configurations;
    // What is known of a name in the configuration with that bit number.
    struct cxx_value (*ask)(int configuration, str name);
    bool (*is_wanted_word)(str word);
    const char *const *wanted_parts; // each such word has one of these in it; ends with null
};

// __global__, or what stands for it.
bool cxx_is_global_word(str word);

// The result lives in `arena`.
struct cxx_survey cxx_survey(str text, const struct cxx_survey_options *options,
                             struct arena *arena);
