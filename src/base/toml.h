// TOML, through toml++, as jansson values.
#pragma once

#include <jansson.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// The document as an object, which the caller owns. Dates and times become strings.
// On failure it is null, and `fault` gets "LINE:COLUMN: cause".
json_t *toml_parse(const char *text, size_t length, char *fault, size_t fault_size);

#ifdef __cplusplus
}
#endif
