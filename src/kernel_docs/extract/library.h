// Finds the TORCH_LIBRARY blocks and the calls with which C++ registers ops, in one preprocessor
// pass, for registrations.c.
#pragma once

#include "kernel_docs/extract/reader.h"

typedef VEC(struct registration) registration_list;

// Appends to `found`, whose texts live in the reader's arena. It does not set `compiled_for`.
void library_scan(struct project_reader *reader, struct cxx_preprocessor *preprocessor,
                  registration_list *found);
