// Validates the keys of build.toml against its edition, for manifest.c.
#pragma once

#include "common/formats/toml_node.h"
#include "kernel_docs/extract/manifest.h"

enum {
    NEWEST_EDITION = 5
};

struct key_check {
    int edition;
    struct arena *arena;
    finding_list *findings;
};

int manifest_edition(struct toml_node root);

// Reports keys that are unknown or missing, and values of the wrong type.
void manifest_check_keys(const struct key_check *check, struct toml_node root);

// The backend that a value names. An unknown name is reported, and gives the empty set.
backend_set manifest_backend(const struct key_check *check, struct toml_node name,
                             backend_set allowed);
