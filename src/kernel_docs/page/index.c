#include "kernel_docs/page/index.h"

#include "kernel_docs/page/sections.h"

struct index_entry index_entry_of(const struct reference *reference, struct arena *arena)
{
    return (struct index_entry){.name = arena_copy(arena, str_from(reference->manifest.name)),
                                .docstring = reference->docstring
                                                 ? arena_copy(arena, str_from(reference->docstring))
                                                 : NULL,
                                .backends = reference->manifest.backends,
                                .ops = page_op_name_count(reference),
                                .public_names = reference->public.count};
}

void index_write(struct article *article, const struct index_entry *entries, size_t count)
{
    struct arena *arena = &article->arena;
    article_heading(article, 1, NULL, "Kernels");
    ARTICLE_ROW(article, "Project", "Backends", "Ops", "Public names", "About");
    for (const struct index_entry *entry = entries; entry < entries + count; entry++)
        if (!entry->way_to_page)
            ARTICLE_ROW(article, entry->name, "", "", "", "It could not be read.");
        else
            ARTICLE_ROW(article, article_link(article, entry->name, entry->way_to_page, 0),
                        backend_titles(entry->backends, arena),
                        arena_printf(arena, "%zu", entry->ops),
                        arena_printf(arena, "%zu", entry->public_names),
                        docstring_summary(article, entry->docstring));
}
