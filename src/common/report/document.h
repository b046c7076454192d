// A report, independent of its output format. It holds text as given: the renderers escape and
// shorten it. Texts are not copied, and must outlive the document. A zeroed document is empty.
#pragma once

#include "common/base/buffer.h"
#include "common/report/chart.h"
#include "common/report/finding.h"
#include "common/report/prose.h"
#include "common/report/table.h"
#include "common/report/top.h"

enum block_kind {
    BLOCK_PART, // begins a group of sections, which HTML shows as a tab
    BLOCK_HEADING,
    BLOCK_REMARK, // prose that explains what follows
    BLOCK_ITEM,   // prose in a list
    BLOCK_FINDING,
    BLOCK_FACTS, // a table of labels and prose, with no titles; in HTML a CELL_CODE may be a value
    BLOCK_CARD,  // facts under a title of prose, and a badge
    BLOCK_TABLE,
    BLOCK_DIFF, // a unified diff
    // Only HTML has the rest.
    BLOCK_FIGURE, // SVG
    BLOCK_GRAPH,  // SVG, of nodes that can be selected
    BLOCK_GANTT,
    BLOCK_TREEMAP,
    BLOCK_FLAME,
};

struct block {
    enum block_kind kind;
    const char *text, *badge;
    bool is_gain; // the badge shows a saving, in green
    enum severity severity;
    const char *target; // of a finding: the id of a graph's node, or null
    struct table *table;
    struct gantt gantt;
    struct flame flame;
    struct treemap treemap;
};

// What a page is about. Any of them may be null.
struct provenance {
    const char *project, *command, *date;
};

// What a page shows when a name is clicked.
struct explanation {
    const char *name;
    struct document *document;
};

struct document {
    struct arena arena;
    const char *title;
    VEC(struct block) blocks;

    // For HTML
    struct provenance provenance;
    VEC(struct explanation) explanations;
};

void document_part(struct document *document, const char *name);
void document_heading(struct document *document, const char *text);
void document_remark(struct document *document, const char *prose); // null adds nothing
PRINTF_LIKE(2, 3) void document_item(struct document *document, const char *format, ...);
void document_finding(struct document *document, const struct finding *finding);
// In HTML the finding links to the node of a graph that has the id `target`, unless that is null.
void document_finding_at(struct document *document, const struct finding *finding,
                         const char *target);
void document_diff(struct document *document, const char *diff);

// `svg` goes into the page as it is, so any text in it must have passed through html_put_text.
void document_figure(struct document *document, const char *svg);
// Likewise, with the markup that web/launch_graph.js describes.
void document_graph(struct document *document, const char *svg);
void document_gantt(struct document *document, struct gantt gantt);
void document_flame(struct document *document, struct flame flame);
void document_treemap(struct document *document, struct treemap treemap);

// The tables belong to the document.
struct table *document_facts(struct document *document);
struct table *document_card(struct document *document, const char *title, const char *badge);
struct table *document_gain_card(struct document *document, const char *title, const char *gain);
struct table *document_table(struct document *document, const struct column *columns, size_t count);
#define DOCUMENT_TABLE(document, ...)                                                              \
    document_table(document, (struct column[]){__VA_ARGS__},                                       \
                   COUNT_OF(((struct column[]){__VA_ARGS__})))

// Returns an empty document to fill, which belongs to this one.
struct document *document_explain(struct document *document, const char *name);

// Whether the text and Markdown renderers skip a block.
static inline bool block_is_html_only(const struct block *block)
{
    return block->kind == BLOCK_PART || block->kind >= BLOCK_FIGURE;
}

// For the renderers: takes a line from the text of a BLOCK_DIFF, and makes it safe to print.
const char *document_next_diff_line(str *diff, struct arena *arena);

void document_free(struct document *document);

struct text_style {
    size_t width; // in columns
    bool color;
};

void render_text(const struct document *document, const struct text_style *style,
                 struct buffer *out);
void render_markdown(const struct document *document, struct buffer *out);
void render_html(const struct document *document, struct buffer *out);
