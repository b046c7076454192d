// The outline of a page, the helpers that its sections share, and the index.
#include "common/base/path.h"
#include "kernel_docs/page/sections.h"

enum {
    MAX_IN_CONTENTS = 80 // links for one section
};

static const struct page_section *const sections[] = {
    &section_overview, &section_api,     &section_layers,      &section_ops,
    &section_classes,  &section_kernels, &section_entry_points};

const char *page_link(const struct page_writer *page, struct file_location location,
                      const char *prose)
{
    const char *name = path_name(str_from(location.file)).data;
    if (!prose && location.line)
        prose =
            article_code(page->article, arena_printf(page->arena, "%s:%u", name, location.line));
    else if (!prose)
        prose = article_code(page->article, location.file);
    return links_to_source(page->links, page->article, page->reference, location, prose);
}

const char *page_link_to_name(const struct page_writer *page, const char *name, const void *key)
{
    return article_link_to_heading(page->article, article_code(page->article, name), key);
}

const char *page_codes(const struct page_writer *page, const string_list *texts)
{
    string_list codes = {0};
    VEC_EACH (text, texts)
        ARENA_PUSH(page->arena, &codes, article_code(page->article, *text));
    return prose_join(page->arena, &codes, ", ");
}

void page_fact(const struct page_writer *page, const char *label, const char *prose)
{
    if (prose && *prose)
        article_item(page->article, "%s %s",
                     article_strong(page->article, arena_printf(page->arena, "%s:", label)), prose);
}

static void write_contents(const struct page_writer *page)
{
    article_heading(page->article, 2, NULL, "Contents");
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const struct page_section *section = sections[i];
        string_list links = {0};
        if (!section->is_wanted(page->reference))
            continue;
        if (section->list)
            section->list(page, &links);
        if (links.count > MAX_IN_CONTENTS) {
            links.items[MAX_IN_CONTENTS - 1] =
                arena_printf(page->arena, "and %zu more", links.count - MAX_IN_CONTENTS + 1);
            links.count = MAX_IN_CONTENTS;
        }
        article_item(page->article, "%s%s%s",
                     article_link_to_heading(page->article, section->title, section),
                     links.count ? ": " : "", prose_join(page->arena, &links, ", "));
    }
}

void page_write(struct article *article, const struct reference *reference,
                struct page_links *links)
{
    struct page_writer page = {article, &article->arena, reference, links, true};
    // The first pass collects the headings, so that the second can link to them.
    for (int pass = 0; pass < 2; pass++) {
        page.is_outline = pass == 0;
        article_restart(article);
        if (links->path_to_index)
            article_paragraph(article, "%s",
                              article_link(article, "All kernels", links->path_to_index, 0));
        article_heading(article, 1, NULL, reference->manifest.name);
        docstring_write(article, reference->docstring);
        write_contents(&page);
        for (size_t i = 0; i < COUNT_OF(sections); i++) {
            if (sections[i]->is_wanted(reference)) {
                article_heading(article, 2, sections[i], sections[i]->title);
                sections[i]->write(&page);
            }
        }
    }
}

struct index_entry index_entry_of(const struct reference *reference, struct arena *arena)
{
    struct index_entry entry = {.name = arena_copy(arena, str_from(reference->manifest.name)),
                                .backends = reference->manifest.backends,
                                .ops = page_op_name_count(reference),
                                .public_names = reference->public.count};
    if (reference->docstring)
        entry.docstring = arena_copy(arena, str_from(reference->docstring));
    return entry;
}

void index_write(struct article *article, const struct index_entry *entries, size_t count)
{
    struct arena *arena = &article->arena;
    article_heading(article, 1, NULL, "Kernels");
    ARTICLE_ROW(article, "Project", "Backends", "Ops", "Public names", "About");
    for (const struct index_entry *entry = entries; entry < entries + count; entry++)
        if (!entry->path_to_page)
            ARTICLE_ROW(article, entry->name, "", "", "", "It could not be read.");
        else
            ARTICLE_ROW(article, article_link(article, entry->name, entry->path_to_page, 0),
                        backend_titles(entry->backends, arena),
                        arena_printf(arena, "%zu", entry->ops),
                        arena_printf(arena, "%zu", entry->public_names),
                        docstring_summary(article, entry->docstring));
}
