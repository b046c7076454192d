// Facts as HTML. A tile shows the quantity that its fact starts with in large type, and a change in
// colour.
#include "common/base/utf8.h"
#include "common/report/html.h"

enum {
    // A fact gets a wide tile if it has more bytes than this. The second applies if it starts with
    // code.
    LONG_FACT = 100,
    LONG_NAME = 26,
    NAME_WIDTH = 100,
};

// The quantity that a fact starts with, such as "12.3 s", "+4%" or "39,587", or nothing.
static str leading_quantity(str fact)
{
    size_t start = html_change_class(fact) ? 1 : 0;
    size_t length = start;
    while (length < fact.length && char_is_digit(fact.data[length])) {
        length++;
        if (length + 1 < fact.length && strchr(".,", fact.data[length]) &&
            char_is_digit(fact.data[length + 1]))
            length++;
    }
    if (length == start)
        return STR("");
    length += prose_unit_length(str_drop(fact, length));
    if (length < fact.length && !strchr(" ,:;)", fact.data[length]))
        return STR("");
    return str_take(fact, length);
}

static void put_quantity(struct buffer *out, const char *tag, str quantity)
{
    const char *class = html_change_class(quantity);
    if (class)
        buffer_printf(out, "<%s class=%s>", tag, class);
    else
        buffer_printf(out, "<%s>", tag);
    buffer_printf(out, "%.*s</%s>", STR_ARG(quantity), tag);
}

// Colours the first change that comes before any code.
static void put_with_change(struct html_page *page, struct buffer *out, str prose)
{
    for (size_t at = 1; at < prose.length && prose.data[at - 1] != '`'; at++) {
        str change = leading_quantity(str_drop(prose, at));
        if (!strchr(" (", prose.data[at - 1]) || !html_change_class(change))
            continue;
        html_put_text(out, str_take(prose, at));
        put_quantity(out, "b", change);
        prose = str_drop(prose, at + change.length);
        break;
    }
    html_put_prose(page, out, prose);
}

// Of "5 s → 7 s", the second is the large one. Such a pair is as measured, and may be only noise,
// so its change gets no colour.
static void put_tile(struct html_page *page, struct buffer *out, str fact)
{
    str quantity = leading_quantity(fact);
    str rest = str_drop(fact, quantity.length);
    bool is_pair = quantity.length && str_starts(rest, " → ");
    if (is_pair) {
        buffer_printf(out, "<span class=before>%.*s → </span>", STR_ARG(quantity));
        str_cut_prefix(&rest, " → ");
        quantity = leading_quantity(rest);
        rest = str_drop(rest, quantity.length);
    }
    if (quantity.length) {
        put_quantity(out, "strong", quantity);
        // The line break replaces any punctuation.
        if (!str_starts(rest, " "))
            rest = str_drop(rest, 1);
    }
    buffer_puts(out, "<span class=rest>");
    if (quantity.length && !is_pair)
        put_with_change(page, out, rest);
    else
        html_put_prose(page, out, rest);
    buffer_puts(out, "</span>");
}

static void put_short_name(struct html_page *page, struct buffer *out, const char *whole)
{
    const char *shown = utf8_printable(&page->arena, str_from(whole));
    shorten_code(&shown, 1, NAME_WIDTH, &page->arena);
    html_put_name(page, out, whole, cell_code(shown));
}

static bool is_long(struct cell value)
{
    bool is_code = value.kind == CELL_CODE || value.text[0] == '`';
    return strlen(value.text) > (is_code ? LONG_NAME : LONG_FACT);
}

void html_put_facts(struct html_page *page, struct buffer *out, const struct table *facts,
                    bool are_tiles)
{
    buffer_puts(out, are_tiles ? "<dl class=facts>" : "<dl>");
    for (size_t i = 0; i + 1 < facts->cells.count; i += 2) {
        struct cell label = facts->cells.items[i], value = facts->cells.items[i + 1];
        buffer_puts(out, are_tiles && is_long(value) ? "<div class=long><dt>" : "<div><dt>");
        html_put_text(out, str_from(label.text));
        buffer_puts(out, "<dd>");
        if (value.kind == CELL_CODE)
            put_short_name(page, out, value.text);
        else if (are_tiles)
            put_tile(page, out, str_from(value.text));
        else
            html_put_prose(page, out, str_from(value.text));
        buffer_puts(out, "</div>");
    }
    buffer_puts(out, "</dl>\n");
}
