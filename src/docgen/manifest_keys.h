// For manifest.c: build.toml's values with their lines, and which keys each edition has.
#pragma once

#include "docgen/manifest.h"

enum {
    NEWEST_EDITION = 5
};

// Both are null for a value that is absent.
struct toml_node {
    json_t *value, *place;
};

struct toml_node toml_member(struct toml_node table, const char *key);
struct toml_node toml_item(struct toml_node array, size_t index);
uint32_t toml_line(struct toml_node node);

struct key_check {
    int edition;
    struct arena *arena;
    finding_list *findings;
};

int manifest_edition(struct toml_node root);

// Reports keys that are unknown or missing, and values of the wrong type.
void manifest_check_keys(const struct key_check *check, struct toml_node root);

// The backend that a value names, or none after a finding.
backend_set manifest_backend(const struct key_check *check, struct toml_node name,
                             backend_set allowed);
