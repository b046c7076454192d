// The schemas of docs/schemas, which the build puts into the program.
#pragma once

#include "common/formats/json.h"

// All of them, by name.
json_t *schemas_load(void);

// One that stands alone, for a tool whose command has this `schema`. It allows for `more`.
json_t *schemas_of_result(const json_t *schemas, const char *name);
