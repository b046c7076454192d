// Parses TOML with toml++, into jansson values.
#pragma once

#include <jansson.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// The document as an object, which the caller owns. Dates and times become strings.
// On failure it is null, and `message` gets "LINE:COLUMN: cause".
// `locations`, unless it is null, gets a tree of the same shape in which each value is an array:
// its line number, followed by its children if it is a table or an array.
json_t *toml_parse(const char *text, size_t length, json_t **locations, char *message,
                   size_t message_size);

#ifdef __cplusplus
}
#endif
