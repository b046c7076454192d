#include "common/report/table.h"

#include "common/base/quantity.h"
#include "common/base/utf8.h"

struct cell cell_duration(const struct table *table, int64_t duration_ns)
{
    if (!duration_ns)
        return cell_number("-", 0);
    return cell_number(quantity_duration(table->arena, duration_ns), (double)duration_ns);
}

struct cell cell_count(const struct table *table, int64_t count)
{
    return cell_number(quantity_count(table->arena, count), (double)count);
}

struct cell cell_bytes(const struct table *table, int64_t bytes)
{
    if (!bytes)
        return cell_number("-", 0);
    return cell_number(quantity_bytes(table->arena, bytes), (double)bytes);
}

struct cell cell_share(const struct table *table, int64_t part, int64_t whole)
{
    return cell_number(quantity_share(table->arena, part, whole),
                       (double)part / (double)MAX(whole, 1));
}

struct cell cell_bar(const struct table *table, int64_t part, int64_t whole)
{
    enum {
        FULL_WIDTH = 20
    };
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    double share = (double)MIN(MAX(part, 0), whole) / (double)MAX(whole, 1);
    size_t length = (size_t)(share * (double)(FULL_WIDTH * 8) + 0.5);
    struct buffer bar = {0};
    buffer_repeat(&bar, "█", length / 8);
    buffer_puts(&bar, eighths[length % 8]);
    return (struct cell){
        .text = buffer_finish(&bar, table->arena), .kind = CELL_BAR, .value = share};
}

void table_add_column(struct table *table, struct column column)
{
    VEC_PUSH(&table->columns, column);
}

void table_add_cell(struct table *table, struct cell cell)
{
    VEC_PUSH(&table->cells, cell);
}

void table_add_cells(struct table *table, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_add_cell(table, cells[i]);
}

void table_fact(struct table *table, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    TABLE_ROW(table, cell_text(label), cell_text(arena_vprintf(table->arena, format, arguments)));
    va_end(arguments);
}

void table_add_note(struct table *table, const char *text)
{
    VEC_PUSH(&table->notes, (struct table_note){table_row_count(table) - 1, text});
}

void table_fold_last_row(struct table *table)
{
    map_put(&table->folded, table_row_count(table) - 1, 0);
}

size_t table_row_count(const struct table *table)
{
    return table->cells.count / table->columns.count;
}

static void shorten_code_cells(struct cell *cells, size_t count, size_t width, struct arena *arena)
{
    const char **names = ARENA_ARRAY(arena, const char *, count);
    size_t name_count = 0;
    for (size_t i = 0; i < count; i++)
        if (cells[i].kind == CELL_CODE)
            names[name_count++] = cells[i].text;
    shorten_code(names, name_count, width, arena);
    for (size_t i = 0, next = 0; i < count; i++)
        if (cells[i].kind == CELL_CODE)
            cells[i].text = names[next++];
}

static void shorten_path_cells(struct cell *cells, size_t count, size_t width, struct arena *arena)
{
    struct path_label *labels = ARENA_ARRAY(arena, struct path_label, count);
    size_t label_count = 0;
    for (size_t i = 0; i < count; i++)
        if (cells[i].kind == CELL_PATH)
            labels[label_count++] =
                (struct path_label){cells[i].text, cells[i].path, cells[i].variant};
    shorten_labels(labels, label_count, width, arena);
    for (size_t i = 0, next = 0; i < count; i++)
        if (cells[i].kind == CELL_PATH)
            cells[i] = cell_label(labels[next++]);
}

struct cell *table_column_cells(const struct table *table, size_t column, size_t width,
                                struct arena *arena)
{
    size_t rows = table_row_count(table);
    struct cell *cells = ARENA_ARRAY(arena, struct cell, rows);
    for (size_t row = 0; row < rows; row++) {
        struct cell cell = table->cells.items[row * table->columns.count + column];
        cell.text = utf8_printable(arena, str_from(cell.text));
        if (cell.variant) {
            cell.path = utf8_printable(arena, str_from(cell.path));
            cell.variant = utf8_printable(arena, str_from(cell.variant));
        }
        cells[row] = cell;
    }
    shorten_code_cells(cells, rows, width, arena);
    shorten_path_cells(cells, rows, width, arena);
    return cells;
}

const char **table_column_texts(const struct table *table, size_t column, size_t width,
                                struct arena *arena)
{
    size_t rows = table_row_count(table);
    const struct cell *cells = table_column_cells(table, column, width, arena);
    const char **texts = ARENA_ARRAY(arena, const char *, rows);
    for (size_t row = 0; row < rows; row++)
        texts[row] = cells[row].text;
    return texts;
}

const char *table_note_text(const struct table *table, size_t note, size_t width,
                            struct arena *arena)
{
    const char *text = utf8_printable(arena, str_from(table->notes.items[note].text));
    return shorten_middle(str_from(text), width, arena);
}

void table_free(struct table *table)
{
    VEC_FREE(&table->columns);
    VEC_FREE(&table->cells);
    VEC_FREE(&table->notes);
    map_free(&table->folded);
}
