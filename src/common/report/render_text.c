// A document for a terminal: lines are kept within the style's width where possible.
#include "common/base/utf8.h"
#include "common/report/document.h"
#include "common/report/width.h"

enum {
    INDENT = 2,
    GAP = 2,
    // Optional columns are hidden before names get less than this.
    PREFERRED_NAME_WIDTH = 40,
    MIN_NAME_WIDTH = 16,
};

#define HEADER_ROW SIZE_MAX

#define BOLD "\x1b[1m"
#define DIM "\x1b[2m"
#define GREEN "\x1b[32m"
#define CYAN "\x1b[36m"
#define RESET "\x1b[0m"

struct text_page {
    const struct text_style *style;
    struct buffer *out;
    struct arena arena;
};

static void put_styled(struct text_page *page, const char *style, str text)
{
    bool is_styled = page->style->color && *style && text.length;
    if (is_styled)
        buffer_puts(page->out, style);
    buffer_append(page->out, text);
    if (is_styled)
        buffer_puts(page->out, RESET);
}

static void end_line(struct text_page *page)
{
    while (page->out->length && page->out->data[page->out->length - 1] == ' ')
        page->out->length--;
    buffer_putc(page->out, '\n');
}

// The first space at which a line may break. That between a number and its unit does not count.
static size_t find_break(str text)
{
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] != ' ')
            continue;
        bool follows_digit = at > 0 && char_is_digit(text.data[at - 1]);
        if (!follows_digit || !prose_unit_length(str_drop(text, at)))
            return at;
    }
    return STR_NOT_FOUND;
}

// The prose up to its first line break opportunity, which is never inside code. `width` does not
// count the backticks.
static str first_word(str prose, size_t *width)
{
    *width = 0;
    for (str rest = prose; rest.length;) {
        size_t start = prose.length - rest.length;
        str piece;
        bool is_code = prose_next(&rest, &piece);
        size_t space = STR_NOT_FOUND;
        if (!is_code)
            space = find_break(piece);
        *width += width_of(str_take(piece, space));
        if (space != STR_NOT_FOUND)
            return str_take(prose, start + space);
    }
    return prose;
}

// Continues a line that is `indent` columns in, and wraps to that column.
static void put_prose(struct text_page *page, const char *text, size_t indent, const char *style)
{
    str rest = str_from(utf8_printable(&page->arena, str_from(text)));
    size_t column = indent;
    while (rest.length) {
        size_t width = 0;
        str word = first_word(rest, &width);
        rest = str_drop(rest, word.length + 1);
        if (column > indent && column + width > page->style->width) {
            end_line(page);
            buffer_repeat(page->out, " ", indent);
            column = indent;
        }
        while (word.length) {
            str piece;
            bool is_code = prose_next(&word, &piece);
            put_styled(page, is_code ? CYAN : style, piece);
        }
        buffer_putc(page->out, ' ');
        column += width + 1;
    }
    end_line(page);
}

static void put_finding(struct text_page *page, const struct block *block)
{
    static const char *const colors[] = {"\x1b[1;31m", "\x1b[1;33m", "\x1b[1;34m"};
    const char *label = arena_printf(&page->arena, "%s:", severity_name(block->severity));
    buffer_repeat(page->out, " ", INDENT);
    put_styled(page, colors[block->severity], str_from(label));
    buffer_putc(page->out, ' ');
    put_prose(page, block->text, INDENT + strlen(label) + 1, "");
}

static void put_facts(struct text_page *page, const struct table *table, size_t indent)
{
    size_t label_width = 0;
    for (size_t i = 0; i < table->cells.count; i += 2)
        label_width = MAX(label_width, strlen(table->cells.items[i].text));
    for (size_t i = 0; i < table->cells.count; i += 2) {
        buffer_printf(page->out, "%*s%-*s", (int)indent, "", (int)(label_width + GAP),
                      table->cells.items[i].text);
        put_prose(page, table->cells.items[i + 1].text, indent + label_width + GAP, "");
    }
}

// A column as it will be drawn.
struct column_layout {
    const struct column *column;
    const char *title, **texts;
    size_t width;
    bool shown;
};

static void fit_column(struct text_page *page, const struct table *table,
                       struct column_layout *layout, size_t width)
{
    size_t index = (size_t)(layout->column - table->columns.items);
    layout->texts = table_column_texts(table, index, width, &page->arena);
    layout->width = width_of(str_from(layout->title));
    for (size_t row = 0; row < table_row_count(table); row++)
        layout->width = MAX(layout->width, width_of(str_from(layout->texts[row])));
}

static size_t total_width(const struct column_layout *layouts, size_t count)
{
    size_t used = INDENT;
    for (size_t i = 0; i < count; i++)
        if (layouts[i].shown)
            used += layouts[i].width + GAP;
    return used - GAP;
}

// The lowest keep_rank of the optional columns that are still shown, or 0 if there are none.
static int lowest_rank(const struct column_layout *layouts, size_t count)
{
    int lowest = 0;
    for (size_t i = 0; i < count; i++) {
        int rank = layouts[i].column->keep_rank;
        if (layouts[i].shown && rank && (!lowest || rank < lowest))
            lowest = rank;
    }
    return lowest;
}

static struct column_layout *lay_out(struct text_page *page, const struct table *table)
{
    size_t count = table->columns.count;
    struct column_layout *layouts = ARENA_ARRAY(&page->arena, struct column_layout, count);
    struct column_layout *last = &layouts[count - 1];
    for (size_t i = 0; i < count; i++) {
        const struct column *column = &table->columns.items[i];
        layouts[i] =
            (struct column_layout){column, utf8_printable(&page->arena, str_from(column->title)),
                                   .shown = !column->hidden};
        if (column->kind != COLUMN_NAME) {
            fit_column(page, table, &layouts[i], page->style->width);
            continue;
        }
        for (size_t cell = i; cell < table->cells.count; cell += count)
            layouts[i].width =
                MAX(layouts[i].width, strnlen(table->cells.items[cell].text, PREFERRED_NAME_WIDTH));
    }
    while (total_width(layouts, count) > page->style->width) {
        int rank = lowest_rank(layouts, count);
        if (!rank)
            break;
        for (size_t i = 0; i < count; i++)
            if (layouts[i].column->keep_rank == rank)
                layouts[i].shown = false;
    }
    if (last->column->kind == COLUMN_NAME) {
        size_t others = total_width(layouts, count) - last->width;
        size_t room = MAX(page->style->width, others + MIN_NAME_WIDTH) - others;
        fit_column(page, table, last, room);
        last->width = room;
    }
    return layouts;
}

static void put_cell(struct text_page *page, const struct column_layout *layout, size_t row)
{
    str text = str_from(layout->title);
    const char *style = DIM;
    if (row != HEADER_ROW) {
        text = str_from(layout->texts[row]);
        style = layout->column->kind == COLUMN_NAME ? CYAN : "";
    }
    size_t padding = layout->width - MIN(layout->width, width_of(text));
    if (layout->column->kind == COLUMN_NUMBER) {
        buffer_repeat(page->out, " ", padding);
        padding = 0;
    }
    put_styled(page, style, text);
    buffer_repeat(page->out, " ", padding + GAP);
}

static void put_row(struct text_page *page, const struct column_layout *layouts, size_t count,
                    size_t row)
{
    buffer_repeat(page->out, " ", INDENT);
    for (size_t i = 0; i < count; i++)
        if (layouts[i].shown)
            put_cell(page, &layouts[i], row);
    end_line(page);
}

static void put_table(struct text_page *page, const struct table *table)
{
    size_t count = table->columns.count;
    size_t note = 0;
    const struct column_layout *layouts = lay_out(page, table);
    size_t name_width = layouts[count - 1].width;
    put_row(page, layouts, count, HEADER_ROW);
    for (size_t row = 0; row < table_row_count(table); row++) {
        put_row(page, layouts, count, row);
        for (; note < table->notes.count && table->notes.items[note].row == row; note++) {
            buffer_repeat(page->out, " ", total_width(layouts, count) - name_width + INDENT);
            put_styled(page, DIM,
                       str_from(table_note_text(table, note, name_width - INDENT, &page->arena)));
            end_line(page);
        }
    }
}

static void put_block(struct text_page *page, const struct block *block)
{
    switch (block->kind) {
    case BLOCK_HEADING:
        put_prose(page, block->text, 0, BOLD);
        break;
    case BLOCK_REMARK:
        buffer_repeat(page->out, " ", INDENT);
        put_prose(page, block->text, INDENT, DIM);
        break;
    case BLOCK_ITEM:
        buffer_printf(page->out, "%*s- ", INDENT, "");
        put_prose(page, block->text, INDENT + 2, "");
        break;
    case BLOCK_FINDING:
        put_finding(page, block);
        break;
    case BLOCK_FACTS:
        put_facts(page, block->table, INDENT);
        break;
    case BLOCK_CARD:
        buffer_repeat(page->out, " ", INDENT);
        put_prose(page, block->text, INDENT, BOLD);
        buffer_repeat(page->out, " ", INDENT + INDENT);
        put_prose(page, block->badge, INDENT + INDENT, block->is_gain ? GREEN : DIM);
        put_facts(page, block->table, INDENT + INDENT);
        break;
    case BLOCK_DIFF:
        for (str rest = str_from(block->text); rest.length;)
            buffer_printf(page->out, "%s\n", document_next_diff_line(&rest, &page->arena));
        break;
    case BLOCK_TABLE:
        put_table(page, block->table);
        break;
    case BLOCK_PART:
    case BLOCK_FIGURE:
    case BLOCK_GRAPH:
    case BLOCK_GANTT:
    case BLOCK_TREEMAP:
    case BLOCK_FLAME:
        break;
    }
}

void render_text(const struct document *document, const struct text_style *style,
                 struct buffer *out)
{
    struct text_page page = {.style = style, .out = out};
    const struct block *last = NULL;
    VEC_EACH (block, &document->blocks) {
        if (block_is_html_only(block))
            continue;
        if (last && (block->kind == BLOCK_HEADING || last->table))
            end_line(&page);
        last = block;
        put_block(&page, block);
        arena_free(&page.arena);
    }
}
