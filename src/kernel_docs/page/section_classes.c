// The classes of a pybind11 module, each with a table of its members.
#include "common/base/hash.h"
#include "kernel_docs/page/sections.h"

typedef VEC(const struct op *) member_list;

static const char *usage_of(const struct op *member, const char *name, struct arena *arena)
{
    if (member->class_part == CLASS_ATTRIBUTE)
        return name;
    const schema_argument_list *parameters = op_parameters(member, arena);
    if (!parameters)
        return arena_printf(arena, "%s(...)", name);
    string_list texts = {0};
    VEC_EACH (parameter, parameters) {
        const char *text = arena_printf(arena, "%s %s", parameter->type, parameter->name);
        if (parameter->default_value)
            text = arena_printf(arena, "%s = %s", text, parameter->default_value);
        ARENA_PUSH(arena, &texts, arena_copy(arena, str_trim(str_from(text))));
    }
    return arena_printf(arena, "%s(%s)", name, prose_join(arena, &texts, ", "));
}

static void write_class(const struct page_writer *page, const member_list *parts)
{
    struct article *article = page->article;
    const struct op *class = parts->items[0];
    article_heading(article, 3, class, article_code(article, op_full_name(class, page->arena)));
    docstring_write(article, class->comment);
    page_fact(page, "Defined", page_link(page, class->location, NULL));
    if (parts->count > 1)
        ARTICLE_ROW(article, "Member", "Defined", "About");
    for (size_t i = 1; i < parts->count; i++) {
        const struct op *member = parts->items[i];
        const char *name = member->name + strlen(class->name) + strlen(".");
        ARTICLE_ROW(article, article_code(article, usage_of(member, name, page->arena)),
                    page_link(page, member->location, NULL),
                    docstring_summary(article, member->comment));
    }
}

// A member may be bound after other classes.
static void write_classes(const struct page_writer *page)
{
    VEC(member_list) classes = {0};
    struct map ids = {0};
    VEC_EACH (part, &page->reference->classes) {
        str name = str_from(op_full_name(part, page->arena));
        if (part->class_part == CLASS_ITSELF) {
            map_put(&ids, hash_key(name), classes.count);
            ARENA_PUSH(page->arena, &classes, (member_list){0});
        } else {
            name = str_take(name, str_find_last(name, "."));
        }
        uint32_t id = map_get(&ids, hash_key(name));
        if (id < classes.count)
            ARENA_PUSH(page->arena, &classes.items[id], part);
    }
    map_free(&ids);
    VEC_EACH (parts, &classes)
        write_class(page, parts);
}

static void list_classes(const struct page_writer *page, string_list *links)
{
    VEC_EACH (part, &page->reference->classes)
        if (part->class_part == CLASS_ITSELF)
            ARENA_PUSH(page->arena, links,
                       page_link_to_name(page, op_full_name(part, page->arena), part));
}

static bool has_classes(const struct reference *reference)
{
    return reference->classes.count;
}

const struct page_section section_classes = {"Compiled classes", has_classes, write_classes,
                                             list_classes};
