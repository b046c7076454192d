#include "common/report/table.h"

#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "common/report/shorten.h"

struct cell cell_duration(const struct table *table, int64_t duration_ns)
{
    return cell_number(duration_ns ? quantity_duration(table->arena, duration_ns) : "-",
                       (double)duration_ns);
}

struct cell cell_count(const struct table *table, int64_t count)
{
    return cell_number(quantity_count(table->arena, count), (double)count);
}

struct cell cell_bytes(const struct table *table, int64_t bytes)
{
    return cell_number(bytes ? quantity_bytes(table->arena, bytes) : "-", (double)bytes);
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
    return (struct cell){buffer_finish(&bar, table->arena), CELL_BAR, share};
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

size_t table_row_count(const struct table *table)
{
    return table->cells.count / table->columns.count;
}

static void shorten_kind(const struct table *table, size_t column, enum cell_kind kind,
                         const char **texts, size_t width, struct arena *arena)
{
    string_list chosen = {0};
    size_t rows = table_row_count(table), stride = table->columns.count;
    for (size_t row = 0; row < rows; row++)
        if (table->cells.items[row * stride + column].kind == kind)
            VEC_PUSH(&chosen, texts[row]);
    if (!chosen.count)
        return;
    (kind == CELL_CODE ? shorten_code : shorten_paths)(chosen.items, chosen.count, width, arena);
    for (size_t row = 0, next = 0; row < rows && next < chosen.count; row++)
        if (table->cells.items[row * stride + column].kind == kind)
            texts[row] = chosen.items[next++];
    VEC_FREE(&chosen);
}

const char **table_column_texts(const struct table *table, size_t column, size_t width,
                                struct arena *arena)
{
    size_t rows = table_row_count(table);
    const char **texts = ARENA_ARRAY(arena, const char *, rows);
    for (size_t row = 0; row < rows; row++)
        texts[row] = utf8_printable(
            arena, str_from(table->cells.items[row * table->columns.count + column].text));
    shorten_kind(table, column, CELL_CODE, texts, width, arena);
    shorten_kind(table, column, CELL_PATH, texts, width, arena);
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
}
