#include "common/report/document.h"

#include "common/base/utf8.h"

void document_part(struct document *document, const char *name)
{
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_PART, .text = name});
}

void document_heading(struct document *document, const char *text)
{
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_HEADING, .text = text});
}

void document_remark(struct document *document, const char *prose)
{
    if (prose)
        VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_REMARK, .text = prose});
}

void document_item(struct document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *prose = arena_vprintf(&document->arena, format, arguments);
    va_end(arguments);
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_ITEM, .text = prose});
}

void document_finding(struct document *document, const struct finding *finding)
{
    document_finding_at(document, finding, NULL);
}

void document_finding_at(struct document *document, const struct finding *finding,
                         const char *target)
{
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_FINDING,
                                               .text = finding->message,
                                               .severity = finding->severity,
                                               .target = target});
}

void document_diff(struct document *document, const char *diff)
{
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_DIFF, .text = diff});
}

const char *document_next_diff_line(str *diff, struct arena *arena)
{
    str line = str_next(diff, '\n');
    str_cut_suffix(&line, "\r");
    struct buffer shown = {0};
    while (line.length) {
        bool has_tab = str_contains(line, "\t");
        buffer_puts(&shown, utf8_printable(arena, str_next(&line, '\t')));
        if (has_tab)
            buffer_putc(&shown, '\t');
    }
    return buffer_finish(&shown, arena);
}

void document_figure(struct document *document, const char *svg)
{
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_FIGURE, .text = svg});
}

void document_graph(struct document *document, const char *svg)
{
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_GRAPH, .text = svg});
}

void document_gantt(struct document *document, struct gantt gantt)
{
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_GANTT, .gantt = gantt});
}

void document_treemap(struct document *document, struct treemap treemap)
{
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_TREEMAP, .treemap = treemap});
}

void document_flame(struct document *document, struct flame flame)
{
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_FLAME, .flame = flame});
}

struct table *document_table(struct document *document, const struct column *columns, size_t count)
{
    struct table *table = ARENA_NEW(&document->arena, struct table);
    table->arena = &document->arena;
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i]);
    VEC_PUSH(&document->blocks, (struct block){.kind = BLOCK_TABLE, .table = table});
    return table;
}

struct table *document_facts(struct document *document)
{
    struct table *table = DOCUMENT_TABLE(document, column_text(""), column_text(""));
    VEC_LAST(&document->blocks)->kind = BLOCK_FACTS;
    return table;
}

struct table *document_card(struct document *document, const char *title, const char *badge)
{
    struct table *table = document_facts(document);
    *VEC_LAST(&document->blocks) =
        (struct block){.kind = BLOCK_CARD, .text = title, .badge = badge, .table = table};
    return table;
}

struct table *document_gain_card(struct document *document, const char *title, const char *gain)
{
    struct table *table = document_card(document, title, gain);
    VEC_LAST(&document->blocks)->is_gain = true;
    return table;
}

struct document *document_explain(struct document *document, const char *name)
{
    struct document *content = ARENA_NEW(&document->arena, struct document);
    VEC_PUSH(&document->explanations, (struct explanation){name, content});
    return content;
}

void document_free(struct document *document)
{
    VEC_EACH (explanation, &document->explanations)
        document_free(explanation->document);
    VEC_FREE(&document->explanations);
    VEC_EACH (block, &document->blocks)
        if (block->table)
            table_free(block->table);
    VEC_FREE(&document->blocks);
    arena_free(&document->arena);
}
