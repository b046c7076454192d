// The sections of a page, which page.c puts in order.
#pragma once

#include "common/report/prose.h"
#include "kernel_docs/extract/docstring.h"
#include "kernel_docs/page/page.h"

struct page {
    struct article *article;
    struct arena *arena;
    const struct reference *reference;
    const char *way_to_root;
};

struct section {
    const char *title;
    bool (*is_wanted)(const struct reference *reference);
    void (*write)(const struct page *page);
    // Adds links to its headings, for the contents. It may be null.
    void (*list)(const struct page *page, string_list *links);
};

extern const struct section section_overview, section_api, section_layers, section_ops,
    section_kernels, section_entry_points;

// A link that reads `prose`, or with null the file's name and the line.
const char *page_link(const struct page *page, struct place place, const char *prose);

// A link to the heading with `key`, that reads `name` as code.
const char *page_link_to_name(const struct page *page, const char *name, const void *key);

// Each text as code, with commas between them.
const char *page_codes(const struct page *page, const string_list *texts);

// An item of a list under a bold label. Null or "" adds nothing.
void page_fact(const struct page *page, const char *label, const char *prose);

// How many names the ops have, which is fewer than their definitions if some repeat.
size_t page_op_name_count(const struct reference *reference);
