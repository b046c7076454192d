// A span stands in prose as its number between two control characters. A text that imitates that
// can at most repeat a span that the article made itself.
#include "common/report/article_prose.h"

#include "common/base/utf8.h"
#include "common/report/html.h"
#include "common/report/markdown.h"

#define SPAN_MARK '\x1f'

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

// Only letters, digits and `kept` stay as they are.
static void put_percent_encoded(struct buffer *out, const char *text, const char *kept)
{
    for (; *text; text++)
        buffer_printf(out, char_is_word(*text) || strchr(kept, *text) ? "%c" : "%%%02X",
                      (unsigned char)*text);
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
    return add_span(article, (struct article_span){SPAN_LINK, prose ? prose : label.data,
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

static bool is_letter_at(str text, size_t index)
{
    return index < text.length && char_is_word(text.data[index]) && text.data[index] != '_';
}

// Whether the line so far has no more than a list's marker.
static bool is_at_block_start(str text)
{
    while (text.length && strchr(" -.0123456789", text.data[text.length - 1]))
        text.length--;
    return !text.length || str_ends(text, "\n");
}

// Escapes no more than it must, for people read the file too.
static void put_markdown_text(struct buffer *out, str text)
{
    bool begins_block = is_at_block_start(buffer_str(out));
    size_t digits = begins_block ? strspn(text.data, "0123456789") : 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        bool is_inside_word = is_letter_at(text, i - 1) && is_letter_at(text, i + 1);
        bool could_open_block = begins_block && i == digits && strchr(digits ? ".)" : "#>+-=", c);
        if (c == '<' || (c == '&' && text.data[i + 1] != ' ')) {
            buffer_puts(out, c == '<' ? "&lt;" : "&amp;");
            continue;
        }
        // Before a link, "!" would make it an image.
        if (strchr("\\`*[]|~$", c) || (c == '_' && !is_inside_word) || could_open_block ||
            (c == '!' && i + 1 == text.length))
            buffer_putc(out, '\\');
        buffer_putc(out, c);
    }
}

static void put_text(struct article *article, struct buffer *out, str text, enum prose_form form)
{
    if (form == PROSE_HTML)
        html_put_text(out, text);
    else if (form == PROSE_BARE)
        buffer_append(out, text);
    else
        put_markdown_text(out, str_from(utf8_printable(&article->arena, text)));
}

static void put_code(struct article *article, struct buffer *out, str text, enum prose_form form)
{
    if (form == PROSE_MARKDOWN || form == PROSE_MARKDOWN_CELL) {
        // Two spans with nothing between them would merge their fences.
        buffer_puts(out, str_ends(buffer_str(out), "`") ? " " : "");
        markdown_put_code(out, str_from(utf8_printable(&article->arena, text)),
                          form == PROSE_MARKDOWN_CELL);
        return;
    }
    buffer_puts(out, form == PROSE_HTML ? "<code>" : "");
    put_text(article, out, text, form);
    buffer_puts(out, form == PROSE_HTML ? "</code>" : "");
}

static void put_prose(struct article *article, struct buffer *out, str prose, enum prose_form form,
                      int depth);

static void put_span(struct article *article, struct buffer *out, const struct article_span *span,
                     enum prose_form form, int depth)
{
    if (span->kind == SPAN_CODE) {
        put_code(article, out, str_from(span->text), form);
        return;
    }
    bool is_link = span->kind == SPAN_LINK;
    if (form == PROSE_HTML)
        buffer_puts(out, is_link ? arena_printf(&article->arena, "<a href=\"%s\">", span->target)
                                 : "<strong>");
    else if (form != PROSE_BARE)
        buffer_puts(out, is_link ? "[" : "**");
    put_prose(article, out, str_from(span->text), form, depth + 1);
    if (form == PROSE_HTML)
        buffer_puts(out, is_link ? "</a>" : "</strong>");
    else if (form != PROSE_BARE)
        buffer_puts(out, is_link ? arena_printf(&article->arena, "](%s)", span->target) : "**");
}

static void put_prose(struct article *article, struct buffer *out, str prose, enum prose_form form,
                      int depth)
{
    enum {
        DEEPEST = 2 // code in a link in bold
    };
    while (prose.length) {
        for (str plain = str_next(&prose, SPAN_MARK), piece; plain.length;)
            (prose_next(&plain, &piece) ? put_code : put_text)(article, out, piece, form);
        int64_t id = 0;
        if (str_to_count(str_next(&prose, SPAN_MARK), &id) && (size_t)id < article->spans.count &&
            depth <= DEEPEST)
            put_span(article, out, &article->spans.items[id], form, depth);
    }
}

void article_put_prose(struct article *article, struct buffer *out, const char *prose,
                       enum prose_form form)
{
    put_prose(article, out, str_trim(str_from(prose)), form, 0);
}
