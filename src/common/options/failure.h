// What a program gets in place of a command's result.
#pragma once

#include "common/formats/json.h"

// As error.json has it.
static inline json_t *failure_json(const char *message, int status)
{
    return json_pack("{si s{so si}}", "schema", 1, "error", "message", json_text_or_null(message),
                     "status", status);
}
