// Text, prose and names as markup. All that comes from the user passes through html_put_text.
#include "common/base/utf8.h"
#include "common/report/html.h"
#include "common/report/shorten.h"
#include "common/report/width.h"

enum {
    MAX_CODE_IN_PROSE_LENGTH = 400
};

void html_put_text(struct buffer *out, str text)
{
    static const char special[] = "<>&\"";
    static const char *const entities[] = {"&lt;", "&gt;", "&amp;", "&quot;"};
    struct arena scratch = {0};
    for (const char *rest = utf8_printable(&scratch, text); *rest;) {
        size_t plain = strcspn(rest, special);
        buffer_append(out, (str){rest, plain});
        rest += plain;
        if (*rest)
            buffer_puts(out, entities[strchr(special, *rest++) - special]);
    }
    arena_free(&scratch);
}

// What the eye looks for: a template's name before its arguments, or a file's after its folders.
static str heart_of(str name, enum cell_kind kind)
{
    if (kind == CELL_CODE)
        return str_take(name, str_find(name, "<"));
    if (kind != CELL_PATH)
        return str_take(name, 0);
    str file = str_take(name, str_find(name, " ["));
    size_t slash = str_find_last(file, "/");
    return slash == STR_NOT_FOUND ? file : str_drop(file, slash + 1);
}

void html_put_name(struct html_page *page, struct buffer *out, struct cell whole, const char *shown)
{
    str name = str_from(shown), heart = heart_of(name, whole.kind);
    size_t before = (size_t)(heart.data - name.data);
    buffer_printf(out, "<button class=name data-name=%u>",
                  html_name_id(page, str_from(whole.text)));
    html_put_text(out, str_take(name, before));
    if (heart.length) {
        buffer_puts(out, "<b>");
        html_put_text(out, heart);
        buffer_puts(out, "</b>");
    }
    html_put_text(out, str_drop(name, before + heart.length));
    buffer_puts(out, "</button>");
}

// Lines may break after each folder of a path.
static void put_breakable(struct buffer *out, str text)
{
    for (size_t slash; (slash = str_find(text, "/")) != STR_NOT_FOUND;) {
        html_put_text(out, str_take(text, slash));
        buffer_puts(out, "/<wbr>");
        text = str_drop(text, slash + 1);
    }
    html_put_text(out, text);
}

static void put_code(struct html_page *page, struct buffer *out, str code)
{
    buffer_puts(out, "<code>");
    if (width_of(code) <= MAX_CODE_IN_PROSE_LENGTH)
        put_breakable(out, code);
    else
        html_put_name(page, out, cell_text(arena_copy(&page->arena, code)),
                      shorten_middle(code, MAX_CODE_IN_PROSE_LENGTH, &page->arena));
    buffer_puts(out, "</code>");
}

void html_put_prose(struct html_page *page, struct buffer *out, str prose)
{
    for (str piece; prose.length;) {
        if (prose_next(&prose, &piece))
            put_code(page, out, piece);
        else
            html_put_text(out, piece);
    }
}
