// What the two halves of the preprocessor share: preprocessor.c reads files and obeys directives,
// and macro.c defines and expands macros.
#pragma once

#include "kernel_docs/cxx/preprocessor.h"

// The next token of the files that is in a branch which may be taken.
struct cxx_token cxx_read_file_token(struct cxx_preprocessor *preprocessor);

// Counts work towards the limit. False once that is passed, or another was.
bool cxx_spend(struct cxx_preprocessor *preprocessor, size_t work, const struct cxx_token *place);

// `directive` starts with "define" or "undef".
void cxx_macro_define(struct cxx_preprocessor *preprocessor, struct cxx_span directive);

// For a cxx_oracle whose context is the preprocessor.
struct cxx_value cxx_macro_ask(void *context, str name, bool asks_if_defined);

// Expands all that has one sure meaning, but not what follows "defined".
struct cxx_span cxx_macro_expand_condition(struct cxx_preprocessor *preprocessor,
                                           cxx_token_list *expression);
