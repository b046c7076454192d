// A value of a TOML document together with its location, from the two trees that toml_parse gives.
#pragma once

#include <stdint.h>

#include "common/formats/toml.h"

// Both are null for a value that is absent.
struct toml_node {
    json_t *value, *place;
};

struct toml_node toml_member(struct toml_node table, const char *key);
struct toml_node toml_item(struct toml_node array, size_t index);
uint32_t toml_line(struct toml_node node);
