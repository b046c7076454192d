// A table as HTML. The rows after the first INLINE_ROWS go into the compressed data, also as HTML.
#include "common/base/quantity.h"
#include "common/report/html.h"
#include "common/report/width.h"

enum {
    TABLE_WIDTH = 152, // characters in a laptop's window
    COLUMN_GAP = 3,
    MIN_NAME_WIDTH = 70,
    SIDE_NAME_WIDTH = 32, // outside the column of names
    NOTE_WIDTH = 240,
    INLINE_ROWS = 100,
};

struct html_rows {
    struct html_page *page;
    const struct table *table;
    struct cell **shown; // by column, then row
    size_t next_note;
};

static const char *class_attribute(const struct column *column)
{
    static const char *const classes[] = {
        [COLUMN_TEXT] = "", [COLUMN_NUMBER] = " class=number", [COLUMN_NAME] = " class=wide"};
    return classes[column->kind];
}

// Whether a column derives from another measure than the table's first.
static bool is_of_other_measure(const struct table *table, const struct column *column)
{
    if (!column->measure)
        return false;
    const struct column *first = table->columns.items;
    while (!first->measure)
        first++;
    return strcmp(first->measure, column->measure) != 0;
}

// Leaves the tag open.
static void open_cell(struct buffer *out, const char *tag, const struct table *table,
                      const struct column *column)
{
    buffer_printf(out, "<%s%s", tag, class_attribute(column));
    if (is_of_other_measure(table, column))
        buffer_puts(out, " hidden");
}

static void put_titles(struct buffer *out, const struct table *table)
{
    buffer_puts(out, "<thead><tr>");
    VEC_EACH (column, &table->columns) {
        if (column->hidden)
            continue;
        open_cell(out, "th scope=col", table, column);
        if (column->is_main)
            buffer_puts(out, " data-main");
        if (column->measure)
            buffer_printf(out, " data-measure=\"%s\"", column->measure);
        buffer_putc(out, '>');
        html_put_text(out, str_from(column->title));
    }
    buffer_puts(out, "\n<tbody>");
}

static void put_cell(struct html_rows *rows, struct buffer *out, size_t row, size_t column)
{
    const struct table *table = rows->table;
    const struct cell *cell = &table->cells.items[row * table->columns.count + column];
    const char *change = cell->kind == CELL_NUMBER ? html_change_class(str_from(cell->text)) : NULL;
    open_cell(out, "td", table, &table->columns.items[column]);
    if (cell->kind == CELL_NUMBER || cell->kind == CELL_BAR)
        buffer_printf(out, " data-value=\"%.15g\"", cell->value);
    buffer_putc(out, '>');
    if (cell->kind == CELL_BAR)
        buffer_printf(out, "<span class=bar><i style=\"width:%.1f%%\"></i></span>",
                      100 * cell->value);
    else if (change)
        buffer_printf(out, "<span class=%s>%s</span>", change, cell->text);
    else if (cell_is_name(cell) && *cell->text)
        html_put_name(rows->page, out, cell->text, rows->shown[column][row]);
    else
        html_put_text(out, str_from(cell->text));
}

static void put_note(struct html_rows *rows, struct buffer *out, size_t note)
{
    const char *whole = rows->table->notes.items[note].text;
    const char *shown = table_note_text(rows->table, note, NOTE_WIDTH, &rows->page->arena);
    buffer_puts(out, "<small>");
    if (strcmp(shown, whole) == 0)
        html_put_text(out, str_from(shown));
    else
        html_put_name(rows->page, out, whole, cell_text(shown));
    buffer_puts(out, "</small>");
}

static void put_row(struct html_rows *rows, struct buffer *out, size_t row)
{
    const struct table *table = rows->table;
    if (table->ends_with_total && row + 1 == table_row_count(table))
        buffer_puts(out, "<tfoot>");
    buffer_puts(out, map_get(&table->folded, row) == MAP_ABSENT ? "<tr>" : "<tr class=folded>");
    for (size_t column = 0; column < table->columns.count; column++)
        if (!table->columns.items[column].hidden)
            put_cell(rows, out, row, column);
    while (rows->next_note < table->notes.count && table->notes.items[rows->next_note].row == row) {
        put_note(rows, out, rows->next_note);
        rows->next_note++;
    }
}

// The column of names, which is last, gets the width that the others leave.
static struct cell **shorten_columns(const struct table *table, struct arena *arena)
{
    struct cell **shown = ARENA_ARRAY(arena, struct cell *, table->columns.count);
    size_t remaining = TABLE_WIDTH;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        if (column->hidden)
            continue;
        size_t width =
            column->kind == COLUMN_NAME ? MAX(remaining, MIN_NAME_WIDTH) : SIDE_NAME_WIDTH;
        shown[i] = table_column_cells(table, i, width, arena);
        size_t widest = width_of(str_from(column->title));
        for (size_t row = 0; row < table_row_count(table); row++)
            widest = MAX(widest, width_of(str_from(shown[i][row].text)));
        if (!is_of_other_measure(table, column))
            remaining -= MIN(remaining, widest + COLUMN_GAP);
    }
    return shown;
}

void html_put_table(struct html_page *page, struct buffer *out, const struct table *table)
{
    struct arena scratch = {0};
    struct html_rows rows = {page, table, shorten_columns(table, &scratch), 0};
    json_t *data = json_object();
    html_open_widget(page, out, "table", data);
    buffer_puts(out, "<div class=scroller><table>");
    put_titles(out, table);
    struct buffer further = {0};
    size_t count = table_row_count(table);
    for (size_t row = 0; row < count; row++)
        put_row(&rows, row < INLINE_ROWS ? out : &further, row);
    buffer_puts(out, "</table></div>");
    if (count > INLINE_ROWS)
        buffer_printf(out, "<noscript><p class=remark>Enable JavaScript to see %s.</p></noscript>",
                      quantity_of(&scratch, (int64_t)count - INLINE_ROWS, "more row"));
    buffer_puts(out, "</div>\n");
    json_object_set_new(data, "further_rows", json_text(buffer_str(&further)));
    buffer_free(&further);
    arena_free(&scratch);
}
