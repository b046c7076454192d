// Text, prose and names as markup. All user text passes through html_put_text.
#include "common/base/hash.h"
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
        if (!*rest)
            break;
        buffer_puts(out, entities[strchr(special, *rest) - special]);
        rest++;
    }
    arena_free(&scratch);
}

const char *html_change_class(str text)
{
    if (text.length < 2 || !char_is_digit(text.data[1]))
        return NULL;
    if (text.data[0] == '+')
        return "worse";
    return text.data[0] == '-' ? "better" : NULL;
}

// The part shown in bold: a template's name without its arguments, or a file's without its folders.
static str base_name(struct cell cell)
{
    str name = str_from(cell.text);
    if (cell.kind == CELL_CODE)
        return str_take(name, str_find(name, "<"));
    if (cell.kind != CELL_PATH)
        return str_take(name, 0);
    str path = str_take(name, strlen(cell.path));
    size_t slash = str_find_last(path, "/");
    if (slash == STR_NOT_FOUND)
        return path;
    return str_drop(path, slash + 1);
}

static bool is_explained(const struct html_page *page, str name)
{
    return map_get(&page->explained, hash_key(name)) != MAP_ABSENT;
}

void html_put_name(struct html_page *page, struct buffer *out, const char *whole, struct cell shown)
{
    str name = str_from(shown.text);
    str base = base_name(shown);
    size_t before = (size_t)(base.data - name.data);
    const char *classes = is_explained(page, str_from(whole)) ? "\"name explained\"" : "name";
    buffer_printf(out, "<button class=%s data-name=%u>", classes,
                  html_name_id(page, str_from(whole)));
    html_put_text(out, str_take(name, before));
    if (base.length) {
        buffer_puts(out, "<b>");
        html_put_text(out, base);
        buffer_puts(out, "</b>");
    }
    html_put_text(out, str_drop(name, before + base.length));
    buffer_puts(out, "</button>");
}

// Lines may break after each folder of a path.
static void put_folders(struct buffer *out, str text)
{
    while (str_contains(text, "/")) {
        str folder = str_next(&text, '/');
        html_put_text(out, folder);
        buffer_puts(out, "/<wbr>");
    }
    html_put_text(out, text);
}

// A browser would break a line after a flag's dash, so each flag is one box.
static void put_words(struct buffer *out, str text)
{
    while (text.length) {
        bool has_space = str_contains(text, " ");
        str word = str_next(&text, ' ');
        bool is_flag = str_starts(word, "-");
        if (is_flag)
            buffer_puts(out, "<span class=flag>");
        put_folders(out, word);
        if (is_flag)
            buffer_puts(out, "</span>");
        if (has_space)
            buffer_putc(out, ' ');
    }
}

static void put_code(struct html_page *page, struct buffer *out, str code)
{
    buffer_puts(out, "<code>");
    if (!is_explained(page, code) && width_of(code) <= MAX_CODE_IN_PROSE_LENGTH)
        put_words(out, code);
    else
        html_put_name(page, out, arena_copy(&page->arena, code),
                      cell_text(shorten_middle(code, MAX_CODE_IN_PROSE_LENGTH, &page->arena)));
    buffer_puts(out, "</code>");
}

void html_put_prose(struct html_page *page, struct buffer *out, str prose)
{
    while (prose.length) {
        str piece;
        bool is_code = prose_next(&prose, &piece);
        if (is_code)
            put_code(page, out, piece);
        else
            html_put_text(out, piece);
    }
}
