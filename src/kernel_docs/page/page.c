#include "common/base/path.h"
#include "kernel_docs/page/sections.h"

enum {
    MAX_IN_CONTENTS = 80 // links for one section
};

static const struct section *const sections[] = {&section_overview, &section_api,
                                                 &section_layers,   &section_ops,
                                                 &section_kernels,  &section_entry_points};

const char *page_link(const struct page *page, struct place place, const char *prose)
{
    const char *name = path_name(str_from(place.file)).data;
    if (!prose)
        prose = article_code(page->article,
                             place.line ? arena_printf(page->arena, "%s:%u", name, place.line)
                                        : place.file);
    return article_link(page->article, prose, path_join(page->arena, page->way_to_root, place.file),
                        place.line);
}

const char *page_link_to_name(const struct page *page, const char *name, const void *key)
{
    return article_link_to_heading(page->article, article_code(page->article, name), key);
}

const char *page_codes(const struct page *page, const string_list *texts)
{
    string_list codes = {0};
    VEC_EACH (text, texts)
        ARENA_PUSH(page->arena, &codes, article_code(page->article, *text));
    return prose_join(page->arena, &codes, ", ");
}

void page_fact(const struct page *page, const char *label, const char *prose)
{
    if (prose && *prose)
        article_item(page->article, "%s %s",
                     article_strong(page->article, arena_printf(page->arena, "%s:", label)), prose);
}

static void write_contents(const struct page *page)
{
    article_heading(page->article, 2, NULL, "Contents");
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const struct section *section = sections[i];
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

void page_write(struct article *article, const struct reference *reference, const char *way_to_root)
{
    struct page page = {article, &article->arena, reference, way_to_root};
    for (int pass = 0; pass < 2; pass++) {
        article_restart(article);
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
