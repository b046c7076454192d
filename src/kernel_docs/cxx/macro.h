// The interface between the preprocessor's two files: preprocessor.c reads files and handles
// directives, and macro.c defines and expands macros.
#pragma once

#include "kernel_docs/cxx/preprocessor.h"

// The next token from the open files, skipping branches that are known not to be taken.
struct cxx_token cxx_read_file_token(struct cxx_preprocessor *preprocessor);

// Counts `work` towards the limit for one pass. Returns false once any limit has been exceeded.
bool cxx_count_work(struct cxx_preprocessor *preprocessor, size_t work,
                    const struct cxx_token *token);

// `directive` starts with "define" or "undef".
void cxx_macro_define(struct cxx_preprocessor *preprocessor, struct cxx_span directive);

// The function of a cxx_macro_lookup whose context is the preprocessor.
struct cxx_value cxx_macro_value(void *context, str name, bool is_defined_test);

// Expands the macros of an #if in place, except the operands of "defined". A macro whose definition
// depends on an unknown condition becomes an unknown value.
struct cxx_span cxx_macro_expand_condition(struct cxx_preprocessor *preprocessor,
                                           cxx_token_list *expression);
