// A schema as text again.
#include "common/base/buffer.h"
#include "kernel_docs/extract/schema.h"

struct lines {
    struct buffer text;
    size_t width, line_start;
};

static void put_item(struct lines *lines, const char *item, bool is_first)
{
    bool breaks =
        lines->text.length - lines->line_start + strlen(item) + strlen(", ,") > lines->width;
    if (!is_first && breaks)
        lines->line_start = lines->text.length + 2;
    buffer_printf(&lines->text, "%s%s", is_first ? "" : breaks ? ",\n    " : ", ", item);
}

static void put_list(struct lines *lines, const schema_argument_list *list, bool has_more,
                     struct arena *arena)
{
    VEC_EACH (argument, list) {
        bool is_first = argument == list->items;
        bool has_star = argument->is_keyword_only && (is_first || !argument[-1].is_keyword_only);
        put_item(lines,
                 arena_printf(arena, "%s%s%s%s%s%s", has_star ? "*, " : "", argument->type,
                              *argument->name ? " " : "", argument->name,
                              argument->value ? "=" : "", argument->value ? argument->value : ""),
                 is_first);
    }
    if (has_more)
        put_item(lines, "...", !list->count);
}

const char *schema_spell(const char *name, const struct schema *schema, size_t width,
                         struct arena *arena)
{
    struct lines lines = {.width = width};
    const schema_argument_list *returns = &schema->returns;
    bool is_single = returns->count ? returns->count == 1 && !schema->returns_more &&
                                          returns->items[0].type[0] != '('
                                    : schema->returns_more;
    struct lines results = {.width = SIZE_MAX};
    put_list(&results, returns, schema->returns_more, arena);
    buffer_printf(&lines.text, "%s(", name);
    put_list(&lines, &schema->arguments, schema->takes_more, arena);
    buffer_putc(&lines.text, ')');
    // What is returned stays together if a line of its own allows that.
    if (lines.text.length - lines.line_start + strlen(is_single ? " -> " : " -> ()") +
            results.text.length >
        width) {
        lines.line_start = lines.text.length + 1;
        buffer_puts(&lines.text, "\n   ");
    }
    buffer_free(&results.text);
    buffer_puts(&lines.text, is_single ? " -> " : " -> (");
    put_list(&lines, returns, schema->returns_more, arena);
    buffer_puts(&lines.text, is_single ? "" : ")");
    return buffer_finish(&lines.text, arena);
}
