// The package's public names, and its layers.
#include "kernel_docs/page/sections.h"

static const char *summary_of(const struct page *page, const struct api_item *item)
{
    const char *signature = item->signature ? item->signature : "",
               *code = article_code(page->article, signature);
    switch (item->kind) {
    case API_VARIABLE:
        return "A variable.";
    case API_OP:
        return strcmp(signature, "ops") == 0
                   ? "The compiled operators."
                   : arena_printf(page->arena, "The operator %s.",
                                  article_code(page->article, signature + strlen("ops.")));
    case API_EXTERNAL:
        return arena_printf(page->arena, "%s, from outside the project.", code);
    case API_UNBOUND:
        return "Listed in `__all__`, but never defined.";
    case API_UNKNOWN:
        return "What this is cannot be told without running the code.";
    default:
        return item->same_as ? arena_printf(page->arena, "The same as %s.",
                                            page_link_to_name(page, item->same_as, item->object))
                             : NULL;
    }
}

static bool is_layers(const struct page *page, const struct api_item *item)
{
    return item->kind == API_MODULE && page->reference->layers.name == item->name;
}

static bool has_heading(const struct page *page, const struct api_item *item)
{
    return item->kind <= API_MODULE && !item->same_as && !is_layers(page, item);
}

// As a stub file would have it.
static const char *outline_of(const struct page *page, const struct api_item *class)
{
    struct buffer code = {0};
    buffer_printf(&code, "%s%s", class->signature, class->members.count ? ":" : "");
    VEC_EACH (member, &class->members) {
        bool is_method = member->kind != API_VARIABLE;
        buffer_puts(&code,
                    member != class->members.items && (is_method || member[-1].kind != API_VARIABLE)
                        ? "\n"
                        : "");
        for (str rest = str_from(member->signature); rest.length;) {
            str line = str_next(&rest, '\n');
            buffer_printf(&code, "\n    %.*s", STR_ARG(line));
        }
        buffer_puts(&code, is_method ? ": ..." : "");
    }
    return buffer_finish(&code, page->arena);
}

static void write_methods(const struct page *page, const struct api_item *class, const char *path,
                          int level)
{
    VEC_EACH (member, &class->members) {
        if (member->docstring) {
            article_heading(page->article, level, member,
                            article_code(page->article,
                                         arena_printf(page->arena, "%s.%s", path, member->name)));
            docstring_write(page->article, member->docstring);
        }
    }
}

static void write_items(const struct page *page, const api_list *items, const char *prefix,
                        int level);

static void write_item(const struct page *page, const struct api_item *item, const char *path,
                       int level)
{
    static const char *const kinds[] = {
        [API_FUNCTION] = "Function", [API_CLASS] = "Class", [API_MODULE] = "Module"};
    article_heading(page->article, level, item->object, article_code(page->article, path));
    article_paragraph(
        page->article, "%s%s%s.%s%s", kinds[item->kind], item->place.file ? ", in " : "",
        item->place.file ? page_link(page, item->place, NULL) : "",
        item->is_conditional ? " It is in `__all__` only under a condition." : "",
        item->is_one_of_several ? " Under other conditions the name is bound to something else."
                                : "");
    if (item->kind != API_MODULE)
        article_code_block(page->article, "python",
                           item->kind == API_CLASS ? outline_of(page, item) : item->signature);
    docstring_write(page->article, item->docstring);
    if (item->kind == API_MODULE)
        write_items(page, &item->members, arena_printf(page->arena, "%s.", path), level + 1);
    else
        write_methods(page, item, path, level + 1);
}

// What a line can say comes first, in a list.
static void write_items(const struct page *page, const api_list *items, const char *prefix,
                        int level)
{
    VEC_EACH (item, items) {
        const char *summary = summary_of(page, item),
                   *name = article_code(page->article,
                                        arena_printf(page->arena, "%s%s", prefix, item->name));
        if (is_layers(page, item))
            continue;
        if (item->kind == API_VARIABLE && item->signature &&
            strcmp(item->signature, item->name) != 0)
            article_item(
                page->article, "%s",
                page_link(page, item->place,
                          article_code(page->article, arena_printf(page->arena, "%s%s", prefix,
                                                                   item->signature))));
        else if (summary)
            article_item(page->article, "%s: %s",
                         item->place.file ? page_link(page, item->place, name) : name, summary);
    }
    VEC_EACH (item, items)
        if (has_heading(page, item))
            write_item(page, item, arena_printf(page->arena, "%s%s", prefix, item->name), level);
}

static void list_items(const struct page *page, const api_list *items, string_list *links)
{
    VEC_EACH (item, items)
        if (has_heading(page, item))
            ARENA_PUSH(page->arena, links, page_link_to_name(page, item->name, item->object));
}

static bool has_api(const struct reference *reference)
{
    return reference->public.count >
           (reference->public.count && reference->public.items[0].name == reference->layers.name);
}

static void write_api(const struct page *page)
{
    write_items(page, &page->reference->public, "", 3);
}

static void list_api(const struct page *page, string_list *links)
{
    list_items(page, &page->reference->public, links);
}

static bool has_layers(const struct reference *reference)
{
    return reference->layers.name;
}

static void write_layers(const struct page *page)
{
    const struct api_item *layers = &page->reference->layers;
    docstring_write(page->article, layers->docstring);
    if (!page->reference->imports_layers)
        article_paragraph(page->article, "The package does not import `layers` itself, so the "
                                         "`kernels` library will not find these.");
    if (!layers->members.count)
        article_paragraph(page->article, "`layers` has no public names.");
    write_items(page, &layers->members, "layers.", 3);
}

static void list_layers(const struct page *page, string_list *links)
{
    list_items(page, &page->reference->layers.members, links);
}

const struct section section_api = {"Python API", has_api, write_api, list_api};
const struct section section_layers = {"Layers", has_layers, write_layers, list_layers};
