// The JSON document that replaces the result of a command that has failed.
#pragma once

#include "common/formats/json.h"

// See docs/schemas/error.json.
static inline json_t *failure_json(const char *message, int status)
{
    return json_pack("{si s{so si}}", "schema", 1, "error", "message", json_text_or_null(message),
                     "status", status);
}
