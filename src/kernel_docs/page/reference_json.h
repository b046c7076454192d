// A reference as docs/schemas/docs.json describes it.
#pragma once

#include "kernel_docs/extract/reference.h"

// With the members that mark a file as ours, and no others.
json_t *reference_json_head(void);

json_t *reference_json(const struct reference *reference);
