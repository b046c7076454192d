// Finds the TORCH_LIBRARY blocks and the calls with which C++ registers ops, in one preprocessor
// pass, for registrations.c.
#pragma once

#include "kernel_docs/extract/reader.h"

typedef VEC(struct registration) registration_list;

// Appends to `found`, whose texts live in the reader's arena. It does not set `compiled_for`.
void library_scan(struct project_reader *reader, struct cxx_preprocessor *preprocessor,
                  registration_list *found);

// The rest is shared with bound_classes.c.
struct library_block {
    struct project_reader *reader;
    registration_list *found;
    const char *namespace, *key, *helper;
    str variable;
    bool is_fragment;  // of a library that other code may add to
    bool is_module;    // of pybind11
    bool has_branched; // an `if` or `switch` was seen, so later calls may not run
};

struct registration library_registration(const struct library_block *block,
                                         enum registration_kind kind,
                                         const struct cxx_token *token);

// Adds a class and its members, if the call that opens at `bracket` binds one to the module.
void bound_class_read(const struct library_block *block, struct cxx_span body, size_t bracket);
