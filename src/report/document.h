// A report before it has a format. It holds any text as given: renderers do the escaping and the
// shortening. Texts are not copied, and must outlive the document. A zeroed document is empty.
#pragma once

#include "base/buffer.h"
#include "report/finding.h"
#include "report/prose.h"
#include "report/table.h"

enum block_kind {
    BLOCK_HEADING,
    BLOCK_REMARK, // prose that explains what follows
    BLOCK_ITEM,   // prose in a list
    BLOCK_FINDING,
    BLOCK_FACTS, // a table of labels and prose, with no titles
    BLOCK_TABLE,
};

struct block {
    enum block_kind kind;
    const char *text;
    enum severity severity;
    struct table *table;
};

struct document {
    struct arena arena;
    const char *title;
    VEC(struct block) blocks;
};

void document_heading(struct document *document, const char *text);
void document_remark(struct document *document, const char *prose); // null adds nothing
PRINTF_LIKE(2, 3) void document_item(struct document *document, const char *format, ...);
void document_finding(struct document *document, const struct finding *finding);

// The tables belong to the document.
struct table *document_facts(struct document *document);
struct table *document_table(struct document *document, const struct column *columns, size_t count);
#define DOCUMENT_TABLE(document, ...)                                                              \
    document_table(document, (struct column[]){__VA_ARGS__},                                       \
                   COUNT_OF(((struct column[]){__VA_ARGS__})))

void document_free(struct document *document);

struct text_style {
    size_t width; // in columns
    bool color;
};

void render_text(const struct document *document, const struct text_style *style,
                 struct buffer *out);
void render_markdown(const struct document *document, struct buffer *out);
