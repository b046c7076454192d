#include "common/report/article.h"

#include <ctype.h>

#include "common/base/hash.h"
#include "common/base/utf8.h"
#include "common/report/html.h"
#include "common/report/markdown.h"

// --- Inline spans
//
// A span is embedded in prose as its index between two SPAN_MARKs. User text that imitates this can
// at most repeat a span that the article created itself.

#define SPAN_MARK '\x1f'

enum {
    MAX_SPAN_DEPTH = 2 // code in a link in bold
};

enum prose_form {
    PROSE_MARKDOWN,
    PROSE_MARKDOWN_CELL,
    PROSE_HTML,
    PROSE_PLAIN, // with no markup
};

static const char *add_span(struct article *article, struct article_span span)
{
    ARENA_PUSH(&article->arena, &article->spans, span);
    return arena_printf(&article->arena, "%c%zu%c", SPAN_MARK, article->spans.count - 1, SPAN_MARK);
}

const char *article_code(struct article *article, const char *text)
{
    return add_span(article, (struct article_span){SPAN_CODE, text, NULL});
}

const char *article_strong(struct article *article, const char *prose)
{
    return add_span(article, (struct article_span){SPAN_STRONG, prose, NULL});
}

// Only letters, digits, '_' and the characters in `safe` stay as they are.
static void put_percent_encoded(struct buffer *out, const char *text, const char *safe)
{
    for (; *text; text++) {
        if (char_is_word(*text) || strchr(safe, *text))
            buffer_putc(out, *text);
        else
            buffer_printf(out, "%%%02X", (unsigned char)*text);
    }
}

const char *article_link(struct article *article, const char *prose, const char *path,
                         uint32_t line)
{
    struct buffer target = {0};
    put_percent_encoded(&target, path, "-./");
    if (line)
        buffer_printf(&target, "#L%u", line);
    return add_span(
        article, (struct article_span){SPAN_LINK, prose, buffer_finish(&target, &article->arena)});
}

const char *article_web_link(struct article *article, const char *prose, const char *url)
{
    str label = str_from(url);
    if (!str_cut_prefix(&label, "https://") && !str_cut_prefix(&label, "http://"))
        return article_code(article, url);
    struct buffer target = {0};
    put_percent_encoded(&target, url, "-./:?=#%~@+");
    return add_span(article, (struct article_span){SPAN_LINK, text_or(prose, label.data),
                                                   buffer_finish(&target, &article->arena)});
}

const char *article_link_to_heading(struct article *article, const char *prose, const void *key)
{
    uint32_t id = map_get(&article->anchor_ids, (uintptr_t)key);
    if (id == MAP_ABSENT)
        return prose;
    return add_span(article, (struct article_span){
                                 SPAN_LINK, prose,
                                 arena_printf(&article->arena, "#%s", article->anchors.items[id])});
}

static bool is_alphanumeric_at(str text, size_t index)
{
    return index < text.length && char_is_word(text.data[index]) && text.data[index] != '_';
}

// Whether the line so far has nothing but a list marker.
static bool is_at_block_start(str text)
{
    while (text.length && strchr(" -.0123456789", text.data[text.length - 1]))
        text.length--;
    return !text.length || str_ends(text, "\n");
}

// The offset of a character that would turn the line into a heading, quote or list, if there is
// one.
static size_t find_block_marker(str text)
{
    size_t digits = strspn(text.data, "0123456789");
    const char *markers = digits ? ".)" : "#>+-=";
    if (digits < text.length && strchr(markers, text.data[digits]))
        return digits;
    return STR_NOT_FOUND;
}

static bool needs_backslash(str text, size_t index)
{
    char c = text.data[index];
    if (c == '_')
        return !is_alphanumeric_at(text, index - 1) || !is_alphanumeric_at(text, index + 1);
    // A link may follow, which "!" would turn into an image.
    if (c == '!')
        return index + 1 == text.length;
    return strchr("\\`*[]|~$", c);
}

// Escapes as little as possible, because people also read the Markdown source.
static void put_markdown_text(struct buffer *out, str text)
{
    size_t block_marker = STR_NOT_FOUND;
    if (is_at_block_start(buffer_str(out)))
        block_marker = find_block_marker(text);
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (c == '<') {
            buffer_puts(out, "&lt;");
        } else if (c == '&' && text.data[i + 1] != ' ') {
            buffer_puts(out, "&amp;");
        } else {
            if (i == block_marker || needs_backslash(text, i))
                buffer_putc(out, '\\');
            buffer_putc(out, c);
        }
    }
}

static void put_text(struct article *article, struct buffer *out, str text, enum prose_form form)
{
    if (form == PROSE_HTML)
        html_put_text(out, text);
    else if (form == PROSE_PLAIN)
        buffer_append(out, text);
    else
        put_markdown_text(out, str_from(utf8_printable(&article->arena, text)));
}

static void put_code(struct article *article, struct buffer *out, str text, enum prose_form form)
{
    if (form == PROSE_PLAIN) {
        buffer_append(out, text);
    } else if (form == PROSE_HTML) {
        buffer_puts(out, "<code>");
        html_put_text(out, text);
        buffer_puts(out, "</code>");
    } else {
        // The backticks of two adjacent spans would merge.
        if (str_ends(buffer_str(out), "`"))
            buffer_putc(out, ' ');
        markdown_put_code(out, str_from(utf8_printable(&article->arena, text)),
                          form == PROSE_MARKDOWN_CELL);
    }
}

static void put_spans(struct article *article, struct buffer *out, str prose, enum prose_form form,
                      int depth);

static void put_span(struct article *article, struct buffer *out, const struct article_span *span,
                     enum prose_form form, int depth)
{
    if (span->kind == SPAN_CODE) {
        put_code(article, out, str_from(span->text), form);
        return;
    }
    const char *opening = "", *closing = "";
    bool is_link = span->kind == SPAN_LINK;
    if (form == PROSE_HTML && is_link) {
        opening = arena_printf(&article->arena, "<a href=\"%s\">", span->target);
        closing = "</a>";
    } else if (form == PROSE_HTML) {
        opening = "<strong>";
        closing = "</strong>";
    } else if (form != PROSE_PLAIN && is_link) {
        opening = "[";
        closing = arena_printf(&article->arena, "](%s)", span->target);
    } else if (form != PROSE_PLAIN) {
        opening = "**";
        closing = "**";
    }
    buffer_puts(out, opening);
    put_spans(article, out, str_from(span->text), form, depth + 1);
    buffer_puts(out, closing);
}

static void put_spans(struct article *article, struct buffer *out, str prose, enum prose_form form,
                      int depth)
{
    while (prose.length) {
        str plain = str_next(&prose, SPAN_MARK);
        while (plain.length) {
            str piece;
            bool is_code = prose_next(&plain, &piece);
            if (is_code)
                put_code(article, out, piece, form);
            else
                put_text(article, out, piece, form);
        }
        str digits = str_next(&prose, SPAN_MARK);
        int64_t index = 0;
        if (depth <= MAX_SPAN_DEPTH && str_to_count(digits, &index) &&
            (size_t)index < article->spans.count)
            put_span(article, out, &article->spans.items[index], form, depth);
    }
}

static void put_prose(struct article *article, struct buffer *out, const char *prose,
                      enum prose_form form)
{
    put_spans(article, out, str_trim(str_from(prose)), form, 0);
}

// --- Blocks

static void put_inline(struct article *article, const char *prose)
{
    put_prose(article, &article->text, prose, article->is_html ? PROSE_HTML : PROSE_MARKDOWN);
}

static void put_markup(struct article *article, const char *markdown, const char *html)
{
    buffer_puts(&article->text, article->is_html ? html : markdown);
}

// Closes the open block and returns true, unless it is a list or table of this kind, which
// continues.
static bool begin_block(struct article *article, enum article_block block)
{
    static const char *const closings[] = {"", "</ul>\n", "</ol>\n", "</table></div>\n"};
    if (block != ARTICLE_NOTHING && article->open == block)
        return false;
    if (article->is_html)
        buffer_puts(&article->text, closings[article->open]);
    else if (article->text.length)
        buffer_putc(&article->text, '\n');
    article->open = block;
    return true;
}

// GitHub's rule: lower case, dashes for spaces, no punctuation, and a number after a repeat.
static const char *make_anchor(struct article *article, const char *prose)
{
    struct buffer title = {0}, anchor = {0};
    put_prose(article, &title, prose, PROSE_PLAIN);
    for (size_t i = 0; i < title.length; i++) {
        char c = title.data[i];
        if (c == ' ' || c == '-')
            buffer_putc(&anchor, '-');
        else if (char_is_word(c))
            buffer_putc(&anchor, (char)tolower(c));
        else if ((unsigned char)c >= 0x80)
            buffer_putc(&anchor, c);
    }
    uint64_t key = hash_key(buffer_str(&anchor));
    uint32_t repeats = map_get_or_put(&article->anchor_counts, key, 0);
    map_put(&article->anchor_counts, key, repeats + 1);
    if (repeats)
        buffer_printf(&anchor, "-%u", repeats);
    buffer_free(&title);
    return buffer_finish(&anchor, &article->arena);
}

void article_heading(struct article *article, int level, const void *key, const char *prose)
{
    const char *anchor = make_anchor(article, prose);
    map_put(&article->anchor_ids, (uintptr_t)key, article->anchors.count);
    ARENA_PUSH(&article->arena, &article->anchors, anchor);
    begin_block(article, ARTICLE_NOTHING);
    put_markup(article, arena_printf(&article->arena, "%.*s ", level, "######"),
               arena_printf(&article->arena, "<h%d id=\"%s\">", level, anchor));
    put_inline(article, prose);
    put_markup(article, "\n", arena_printf(&article->arena, "</h%d>\n", level));
}

void article_paragraph(struct article *article, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    begin_block(article, ARTICLE_NOTHING);
    put_markup(article, "", "<p>");
    put_inline(article, arena_vprintf(&article->arena, format, arguments));
    put_markup(article, "\n", "</p>\n");
    va_end(arguments);
}

void article_item(struct article *article, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool is_first = begin_block(article, ARTICLE_LIST);
    if (is_first)
        put_markup(article, "", "<ul>\n");
    put_markup(article, "- ", "<li>");
    put_inline(article, arena_vprintf(&article->arena, format, arguments));
    put_markup(article, "\n", "</li>\n");
    va_end(arguments);
}

void article_numbered_item(struct article *article, int number, const char *prose)
{
    bool is_first = begin_block(article, ARTICLE_NUMBERED_LIST);
    if (is_first)
        put_markup(article, "", "<ol>\n");
    if (article->is_html)
        buffer_printf(&article->text, "<li value=%d>", number);
    else
        buffer_printf(&article->text, "%d. ", number);
    put_inline(article, prose);
    put_markup(article, "\n", "</li>\n");
}

void article_inner_item(struct article *article, const char *prose)
{
    put_markup(article, article->open == ARTICLE_LIST ? "  - " : "    - ", "<li class=inner>");
    put_inline(article, prose);
    put_markup(article, "\n", "</li>\n");
}

void article_code_block(struct article *article, const char *language, const char *text)
{
    struct buffer fence = {0};
    buffer_repeat(&fence, "`", MAX(markdown_longest_fence(str_from(text)) + 1, 3));
    const char *marks = buffer_finish(&fence, &article->arena);
    begin_block(article, ARTICLE_NOTHING);
    put_markup(article, arena_printf(&article->arena, "%s%s\n", marks, language), "<pre><code>");
    for (str rest = str_from(text); rest.length;) {
        str line = str_next(&rest, '\n');
        if (article->is_html)
            html_put_text(&article->text, line);
        else
            buffer_puts(&article->text, utf8_printable(&article->arena, line));
        buffer_putc(&article->text, '\n');
    }
    put_markup(article, arena_printf(&article->arena, "%s\n", marks), "</code></pre>\n");
}

static void put_html_row(struct article *article, const char *const *cells, size_t count,
                         bool is_header)
{
    if (is_header)
        buffer_puts(&article->text, "<div class=table><table>\n");
    buffer_puts(&article->text, "<tr>");
    for (size_t i = 0; i < count; i++) {
        buffer_puts(&article->text, is_header ? "<th>" : "<td>");
        put_prose(article, &article->text, cells[i], PROSE_HTML);
    }
    buffer_putc(&article->text, '\n');
}

static void put_markdown_row(struct article *article, const char *const *cells, size_t count,
                             bool is_header)
{
    buffer_putc(&article->text, '|');
    for (size_t i = 0; i < count; i++) {
        buffer_putc(&article->text, ' ');
        put_prose(article, &article->text, cells[i], PROSE_MARKDOWN_CELL);
        if (*cells[i])
            buffer_putc(&article->text, ' ');
        buffer_putc(&article->text, '|');
    }
    buffer_putc(&article->text, '\n');
    if (is_header) {
        buffer_repeat(&article->text, "|---", count);
        buffer_puts(&article->text, "|\n");
    }
}

void article_row(struct article *article, const char *const *cells, size_t count)
{
    bool is_header = begin_block(article, ARTICLE_TABLE);
    if (article->is_html)
        put_html_row(article, cells, count, is_header);
    else
        put_markdown_row(article, cells, count, is_header);
}

void article_begin_details(struct article *article, const char *summary)
{
    begin_block(article, ARTICLE_NOTHING);
    buffer_puts(&article->text, "<details>\n<summary>");
    put_prose(article, &article->text, summary, PROSE_HTML);
    buffer_puts(&article->text, "</summary>\n");
}

void article_end_details(struct article *article)
{
    begin_block(article, ARTICLE_NOTHING);
    buffer_puts(&article->text, "</details>\n");
}

void article_restart(struct article *article)
{
    article->text.length = 0;
    article->open = ARTICLE_NOTHING;
    map_free(&article->anchor_counts);
    article->anchor_counts = (struct map){0};
}

str article_finish(struct article *article)
{
    if (article->is_html)
        begin_block(article, ARTICLE_NOTHING);
    return buffer_str(&article->text);
}

void article_free(struct article *article)
{
    buffer_free(&article->text);
    map_free(&article->anchor_ids);
    map_free(&article->anchor_counts);
    arena_free(&article->arena);
}
