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
static str heart_of(struct cell cell)
{
    str name = str_from(cell.text);
    if (cell.kind == CELL_CODE)
        return str_take(name, str_find(name, "<"));
    if (cell.kind != CELL_PATH)
        return str_take(name, 0);
    str path = str_take(name, strlen(cell.path));
    size_t slash = str_find_last(path, "/");
    return slash == STR_NOT_FOUND ? path : str_drop(path, slash + 1);
}

void html_put_name(struct html_page *page, struct buffer *out, const char *whole, struct cell shown)
{
    str name = str_from(shown.text), heart = heart_of(shown);
    size_t before = (size_t)(heart.data - name.data);
    buffer_printf(out, "<button class=name data-name=%u>", html_name_id(page, str_from(whole)));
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
        html_put_name(page, out, arena_copy(&page->arena, code),
                      cell_text(shorten_middle(code, MAX_CODE_IN_PROSE_LENGTH, &page->arena)));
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
