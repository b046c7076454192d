// The page that lists many projects.
#pragma once

#include "common/report/article.h"
#include "kernel_docs/extract/reference.h"

// What an index says of a project.
struct index_entry {
    const char *name, *docstring;
    const char *way_to_page; // null if the project could not be read
    backend_set backends;
    size_t ops, public_names;
};

// Its texts live in `arena`.
struct index_entry index_entry_of(const struct reference *reference, struct arena *arena);
void index_write(struct article *article, const struct index_entry *entries, size_t count);
