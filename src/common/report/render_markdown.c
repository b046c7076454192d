// A document as GitHub-flavoured Markdown.
#include "common/base/utf8.h"
#include "common/report/document.h"
#include "common/report/markdown.h"

enum {
    NAME_WIDTH = 110
};

static void put_escaped(struct buffer *out, str text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (strchr("\\`*_[]<>|&~#$", text.data[i]))
            buffer_putc(out, '\\');
        buffer_putc(out, text.data[i]);
    }
}

static void put_prose(struct buffer *out, const char *text, struct arena *arena)
{
    str rest = str_from(utf8_printable(arena, str_from(text)));
    while (rest.length) {
        str piece;
        bool is_code = prose_next(&rest, &piece);
        if (is_code)
            markdown_put_code(out, piece, false);
        else
            put_escaped(out, piece);
    }
    buffer_putc(out, '\n');
}

static void put_titles(struct buffer *out, const struct table *table, struct arena *arena)
{
    VEC_EACH (column, &table->columns) {
        if (!column->hidden) {
            buffer_puts(out, "| ");
            put_escaped(out, str_from(utf8_printable(arena, str_from(column->title))));
            buffer_putc(out, ' ');
        }
    }
    buffer_puts(out, "|\n");
    VEC_EACH (column, &table->columns)
        if (!column->hidden)
            buffer_puts(out, column->kind == COLUMN_NUMBER ? "|--:" : "|---");
    buffer_puts(out, "|\n");
}

static void put_table(struct buffer *out, const struct table *table, struct arena *arena)
{
    size_t count = table->columns.count;
    size_t note = 0;
    const char ***texts = ARENA_ARRAY(arena, const char **, count);
    for (size_t i = 0; i < count; i++)
        texts[i] = table_column_texts(table, i, NAME_WIDTH, arena);
    put_titles(out, table, arena);
    for (size_t row = 0; row < table_row_count(table); row++) {
        for (size_t i = 0; i < count; i++) {
            if (table->columns.items[i].hidden)
                continue;
            if (!str_ends(buffer_str(out), "\n"))
                buffer_putc(out, ' ');
            buffer_puts(out, "| ");
            if (!cell_is_name(&table->cells.items[row * count + i]))
                put_escaped(out, str_from(texts[i][row]));
            else
                markdown_put_code(out, str_from(texts[i][row]), true);
        }
        for (; note < table->notes.count && table->notes.items[note].row == row; note++) {
            buffer_puts(out, "<br>");
            put_escaped(out, str_from(table_note_text(table, note, NAME_WIDTH, arena)));
        }
        buffer_puts(out, " |\n");
    }
}

static void put_facts(struct buffer *out, const struct table *table, struct arena *arena)
{
    for (size_t i = 0; i < table->cells.count; i += 2) {
        buffer_printf(out, "- **%s:** ", table->cells.items[i].text);
        put_prose(out, table->cells.items[i + 1].text, arena);
    }
}

static void put_diff(struct buffer *out, str diff, struct arena *arena)
{
    size_t fence = MAX(markdown_longest_fence(diff) + 1, 3);
    buffer_repeat(out, "`", fence);
    buffer_puts(out, "diff\n");
    while (diff.length)
        buffer_printf(out, "%s\n", document_next_diff_line(&diff, arena));
    buffer_repeat(out, "`", fence);
    buffer_putc(out, '\n');
}

static void put_block(struct buffer *out, const struct block *block, struct arena *arena)
{
    switch (block->kind) {
    case BLOCK_HEADING:
        buffer_puts(out, "## ");
        break;
    case BLOCK_REMARK:
        break;
    case BLOCK_ITEM:
        buffer_puts(out, "- ");
        break;
    case BLOCK_FINDING:
        buffer_printf(out, "- **%s:** ", severity_name(block->severity));
        break;
    case BLOCK_CARD:
        buffer_puts(out, "### ");
        put_prose(out, arena_printf(arena, "%s: %s", block->text, block->badge), arena);
        buffer_putc(out, '\n');
        put_facts(out, block->table, arena);
        return;
    case BLOCK_FACTS:
        put_facts(out, block->table, arena);
        return;
    case BLOCK_PART:
    case BLOCK_FIGURE:
    case BLOCK_GRAPH:
    case BLOCK_GANTT:
    case BLOCK_TREEMAP:
    case BLOCK_FLAME:
        return;
    case BLOCK_DIFF:
        put_diff(out, str_from(block->text), arena);
        return;
    case BLOCK_TABLE:
        put_table(out, block->table, arena);
        return;
    }
    put_prose(out, block->text, arena);
}

void render_markdown(const struct document *document, struct buffer *out)
{
    buffer_printf(out, "# %s\n", document->title);
    VEC_EACH (block, &document->blocks) {
        if (block_is_html_only(block))
            continue;
        struct arena arena = {0};
        bool in_list = block->kind == BLOCK_ITEM || block->kind == BLOCK_FINDING;
        if (!in_list || block == document->blocks.items || block[-1].kind != block->kind)
            buffer_putc(out, '\n');
        put_block(out, block, &arena);
        arena_free(&arena);
    }
}
