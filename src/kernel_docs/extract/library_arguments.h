// Reads the arguments of a call of `def` or `impl`, for library.c.
#pragma once

#include "kernel_docs/extract/reader.h"

// Concatenates the string literals, stopping at one under an unknown condition that `call` is not
// under.
void argument_read_text(struct registration *registration, struct cxx_span span,
                        const struct cxx_token *call, struct arena *arena);

// "torch::kCUDA" and "c10::DispatchKey::CUDA" are both "CUDA".
const char *argument_key(struct cxx_span span, struct arena *arena);

void argument_read_key(struct registration *registration, struct cxx_span span,
                       struct arena *arena);

void argument_read_function(struct registration *registration, struct cxx_span span,
                            struct arena *arena);

// Whether the second argument of a def is absent or a list of tags, rather than a function.
bool argument_is_tags(struct cxx_span span);

// What follows the function of a pybind11 binding: its docstring, and its keywords with defaults.
void argument_read_extras(struct registration *binding, struct cxx_span arguments,
                          const struct cxx_token *call, struct arena *arena);
