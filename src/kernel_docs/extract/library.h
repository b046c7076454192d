// For registrations.c: the blocks and calls with which C++ registers ops, in one pass of the
// preprocessor.
#pragma once

#include "kernel_docs/extract/reader.h"

typedef VEC(struct registration) registration_list;

// Appends to `found`, whose texts live in the reader's arena. Their backends are left unset.
void library_scan(struct reader *reader, struct cxx_preprocessor *preprocessor,
                  registration_list *found);

// Adds to the reader the defs and impls of all passes.
void helpers_inline(struct reader *reader, const registration_list *found);
