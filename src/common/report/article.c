#include "common/report/article_prose.h"

#include "common/base/hash.h"
#include "common/base/utf8.h"
#include "common/report/html.h"
#include "common/report/markdown.h"

static void put_prose(struct article *article, const char *prose)
{
    article_put_prose(article, &article->text, prose,
                      article->is_html ? PROSE_HTML : PROSE_MARKDOWN);
}

static void put_either(struct article *article, const char *markdown, const char *html)
{
    buffer_puts(&article->text, article->is_html ? html : markdown);
}

// Ends the open block, unless it is of this kind and may go on.
static bool begin_block(struct article *article, enum article_block block)
{
    static const char *const closings[] = {"", "</ul>\n", "</ol>\n", "</table></div>\n"};
    if (block != ARTICLE_NOTHING && article->open == block)
        return false;
    put_either(article, article->text.length ? "\n" : "", closings[article->open]);
    article->open = block;
    return true;
}

// As GitHub makes them: in lower case, with dashes for spaces, no punctuation, and repeats
// numbered.
static const char *anchor_of(struct article *article, const char *prose)
{
    struct buffer title = {0}, anchor = {0};
    article_put_prose(article, &title, prose, PROSE_BARE);
    for (size_t i = 0; i < title.length; i++) {
        char c = title.data[i];
        if (char_is_word(c) || c == '-' || c == ' ' || (unsigned char)c >= 0x80)
            buffer_putc(&anchor, (char)(c == ' ' ? '-' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c));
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
    const char *anchor = anchor_of(article, prose);
    map_put(&article->anchor_ids, (uintptr_t)key, article->anchors.count);
    ARENA_PUSH(&article->arena, &article->anchors, anchor);
    begin_block(article, ARTICLE_NOTHING);
    put_either(article, arena_printf(&article->arena, "%.*s ", level, "######"),
               arena_printf(&article->arena, "<h%d id=\"%s\">", level, anchor));
    put_prose(article, prose);
    put_either(article, "\n", arena_printf(&article->arena, "</h%d>\n", level));
}

void article_paragraph(struct article *article, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    begin_block(article, ARTICLE_NOTHING);
    put_either(article, "", "<p>");
    put_prose(article, arena_vprintf(&article->arena, format, arguments));
    put_either(article, "\n", "</p>\n");
    va_end(arguments);
}

void article_item(struct article *article, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_either(article, "", begin_block(article, ARTICLE_LIST) ? "<ul>\n" : "");
    put_either(article, "- ", "<li>");
    put_prose(article, arena_vprintf(&article->arena, format, arguments));
    put_either(article, "\n", "</li>\n");
    va_end(arguments);
}

void article_numbered_item(struct article *article, int number, const char *prose)
{
    put_either(article, "", begin_block(article, ARTICLE_NUMBERED_LIST) ? "<ol>\n" : "");
    buffer_printf(&article->text, article->is_html ? "<li value=%d>" : "%d. ", number);
    put_prose(article, prose);
    put_either(article, "\n", "</li>\n");
}

void article_inner_item(struct article *article, const char *prose)
{
    put_either(article, article->open == ARTICLE_LIST ? "  - " : "    - ", "<li class=inner>");
    put_prose(article, prose);
    put_either(article, "\n", "</li>\n");
}

void article_code_block(struct article *article, const char *language, const char *text)
{
    struct buffer fence = {0};
    buffer_repeat(&fence, "`", MAX(markdown_longest_fence(str_from(text)) + 1, 3));
    const char *marks = buffer_finish(&fence, &article->arena);
    begin_block(article, ARTICLE_NOTHING);
    put_either(article, arena_printf(&article->arena, "%s%s\n", marks, language), "<pre><code>");
    for (str rest = str_from(text); rest.length; buffer_putc(&article->text, '\n')) {
        str line = str_next(&rest, '\n');
        if (article->is_html)
            html_put_text(&article->text, line);
        else
            buffer_puts(&article->text, utf8_printable(&article->arena, line));
    }
    put_either(article, arena_printf(&article->arena, "%s\n", marks), "</code></pre>\n");
}

void article_row(struct article *article, const char *const *cells, size_t count)
{
    bool has_titles = begin_block(article, ARTICLE_TABLE);
    put_either(article, "|", has_titles ? "<div class=table><table>\n<tr>" : "<tr>");
    for (size_t i = 0; i < count; i++) {
        put_either(article, " ", has_titles ? "<th>" : "<td>");
        article_put_prose(article, &article->text, cells[i],
                          article->is_html ? PROSE_HTML : PROSE_MARKDOWN_CELL);
        put_either(article, *cells[i] ? " |" : "|", "");
    }
    buffer_putc(&article->text, '\n');
    if (has_titles && !article->is_html) {
        buffer_repeat(&article->text, "|---", count);
        buffer_puts(&article->text, "|\n");
    }
}

void article_fold(struct article *article, const char *summary)
{
    begin_block(article, ARTICLE_NOTHING);
    buffer_puts(&article->text, "<details>\n<summary>");
    article_put_prose(article, &article->text, summary, PROSE_HTML);
    buffer_puts(&article->text, "</summary>\n");
}

void article_end_fold(struct article *article)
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
