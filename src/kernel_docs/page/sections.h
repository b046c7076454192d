// The sections of a page, which page.c puts in order.
#pragma once

#include "common/report/prose.h"
#include "kernel_docs/page/docstring.h"
#include "kernel_docs/page/page.h"

struct page_writer {
    struct article *article;
    struct arena *arena;
    const struct reference *reference;
    struct page_links *links;
    bool is_outline; // only the headings count, so the rest may be left out
};

struct page_section {
    const char *title;
    bool (*is_wanted)(const struct reference *reference);
    void (*write)(const struct page_writer *page);
    // Adds links to its headings, for the contents. It may be null.
    void (*list)(const struct page_writer *page, string_list *links);
};

extern const struct page_section section_overview, section_api, section_layers, section_ops,
    section_classes, section_kernels, section_entry_points;

// A link to source code. Its label is `prose` or, if that is null, the file's name and the line.
const char *page_link(const struct page_writer *page, struct file_location location,
                      const char *prose);

// A link to the heading with `key`, labelled with `name` as code.
const char *page_link_to_name(const struct page_writer *page, const char *name, const void *key);

// Each text as code, with commas between them.
const char *page_codes(const struct page_writer *page, const string_list *texts);

// An item of a list under a bold label. Null or "" adds nothing.
void page_fact(const struct page_writer *page, const char *label, const char *prose);

// The number of distinct op names.
size_t page_op_name_count(const struct reference *reference);
