// A reference as docs/schemas/docs.json describes it.
#pragma once

#include "kernel_docs/extract/reference.h"

// An object with only "schema" and "generator", which identify the file as kernkit's.
json_t *reference_json_head(void);

json_t *reference_json(const struct reference *reference);
