// Writes a documentation page, as Markdown or as HTML with no script. Unlike a report (document.h),
// it has links, nested headings, code blocks and collapsible sections, and it shortens nothing.
// Each call appends its output at once.
//
// Its texts are prose, as prose.h defines it, and may contain what article_code, article_link and
// article_strong return. Everything else is escaped.
#pragma once

#include "common/base/buffer.h"
#include "common/base/map.h"
#include "common/base/vec.h"

enum article_block {
    ARTICLE_NOTHING,
    ARTICLE_LIST,
    ARTICLE_NUMBERED_LIST,
    ARTICLE_TABLE,
};

struct article_span {
    enum {
        SPAN_CODE,
        SPAN_LINK,
        SPAN_STRONG,
    } kind;
    const char *text, *target;
};

// A zeroed one is ready to be written as Markdown.
struct article {
    bool is_html;
    struct arena arena;
    struct buffer text;
    enum article_block open;
    VEC(struct article_span) spans;
    string_list anchors;
    struct map anchor_ids, anchor_counts;
};

// Each returns a piece of prose, which lives as long as the article.
const char *article_code(struct article *article, const char *text);
const char *article_strong(struct article *article, const char *prose);
const char *article_link(struct article *article, const char *prose, const char *path,
                         uint32_t line);
// If `prose` is null, the label is the address. A URL that is not http or https is shown as code.
const char *article_web_link(struct article *article, const char *prose, const char *url);

// A link to the heading that has `key`. It is plain text until the article has that heading, so
// write the whole article twice, with article_restart in between.
const char *article_link_to_heading(struct article *article, const char *prose, const void *key);
void article_restart(struct article *article);

// `key` may be null.
void article_heading(struct article *article, int level, const void *key, const char *prose);
PRINTF_LIKE(2, 3) void article_paragraph(struct article *article, const char *format, ...);
PRINTF_LIKE(2, 3) void article_item(struct article *article, const char *format, ...);
void article_numbered_item(struct article *article, int number, const char *prose);
void article_inner_item(struct article *article, const char *prose); // nested in the last item
void article_code_block(struct article *article, const char *language, const char *text);

// The first row of a table is its header.
void article_row(struct article *article, const char *const *cells, size_t count);
#define ARTICLE_ROW(article, ...)                                                                  \
    article_row(article, (const char *const[]){__VA_ARGS__},                                       \
                COUNT_OF(((const char *const[]){__VA_ARGS__})))

// What comes between these is a collapsed <details> element.
void article_begin_details(struct article *article, const char *summary);
void article_end_details(struct article *article);

// Ends any list or table, and returns the text so far.
str article_finish(struct article *article);
void article_free(struct article *article);
