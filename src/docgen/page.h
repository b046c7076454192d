// A project's reference as a page, and the index of many.
#pragma once

#include "docgen/reference.h"
#include "report/article.h"

// `way_to_root` leads from the page's folder to the project's.
void page_write(struct article *article, const struct reference *reference,
                const char *way_to_root);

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
