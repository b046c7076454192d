// A table of a document. Add all columns first, then the cells row by row.
#pragma once

#include "common/base/arena.h"
#include "common/base/map.h"
#include "common/base/vec.h"
#include "common/report/shorten.h"

enum column_kind {
    COLUMN_TEXT,
    COLUMN_NUMBER, // aligned right
    COLUMN_NAME,   // gets the width that the others leave; at most one, and last
};

struct column {
    const char *title;
    enum column_kind kind;
    int keep_rank; // 0: always shown. Otherwise the lowest is hidden first when the table is too
                   // wide.
    bool hidden;   // its cells are given, but never shown

    // For HTML
    bool is_main; // a narrow window shows it beside the name; by default, the first number
    // The title of the column that this one derives from, as a share does. It is shown while the
    // table is sorted by that one. The first measure that a table names is its default.
    const char *measure;
};

enum cell_kind {
    CELL_TEXT,
    CELL_CODE, // a C++ name
    CELL_PATH,
    CELL_NUMBER,
    CELL_BAR, // its value is from 0 to 1
};

struct cell {
    const char *text;
    enum cell_kind kind;
    double value;               // of a number or a bar, to sort by
    const char *path, *variant; // of CELL_PATH, as in struct path_label
};

// A line under a row's name.
struct table_note {
    size_t row;
    const char *text;
};

struct table {
    struct arena *arena;
    VEC(struct column) columns;
    VEC(struct cell) cells;
    VEC(struct table_note) notes;

    // For HTML
    bool ends_with_total; // the last row stays last
    struct map folded;    // the rows that only a search or a sort shows
};

static inline struct column column_text(const char *title)
{
    return (struct column){.title = title, .kind = COLUMN_TEXT};
}

static inline struct column column_number(const char *title)
{
    return (struct column){.title = title, .kind = COLUMN_NUMBER};
}

static inline struct column column_name(const char *title)
{
    return (struct column){.title = title, .kind = COLUMN_NAME};
}

static inline struct column column_optional(struct column column, int keep_rank)
{
    column.keep_rank = keep_rank;
    return column;
}

static inline struct column column_main(const char *title)
{
    return (struct column){.title = title, .kind = COLUMN_NUMBER, .is_main = true};
}

static inline struct column column_of_measure(struct column column, const char *measure)
{
    column.measure = measure;
    return column;
}

static inline struct cell cell_text(const char *text)
{
    return (struct cell){.text = text, .kind = CELL_TEXT};
}

static inline struct cell cell_code(const char *text)
{
    return (struct cell){.text = text, .kind = CELL_CODE};
}

static inline struct cell cell_label(struct path_label label)
{
    return (struct cell){
        .text = label.text, .kind = CELL_PATH, .path = label.path, .variant = label.variant};
}

static inline struct cell cell_path(const char *text)
{
    return cell_label(path_label_plain(text));
}

static inline struct cell cell_number(const char *text, double value)
{
    return (struct cell){.text = text, .kind = CELL_NUMBER, .value = value};
}

static inline bool cell_is_name(const struct cell *cell)
{
    return cell->kind == CELL_CODE || cell->kind == CELL_PATH;
}

// A duration or a size of 0 shows as a dash.
struct cell cell_duration(const struct table *table, int64_t duration_ns);
struct cell cell_count(const struct table *table, int64_t count);
struct cell cell_bytes(const struct table *table, int64_t bytes);
struct cell cell_share(const struct table *table, int64_t part, int64_t whole);
struct cell cell_bar(const struct table *table, int64_t part, int64_t whole);

void table_add_column(struct table *table, struct column column);
void table_add_cell(struct table *table, struct cell cell);

#define TABLE_ROW(table, ...)                                                                      \
    do {                                                                                           \
        const struct cell row_cells[] = {__VA_ARGS__};                                             \
        table_add_cells(table, row_cells, COUNT_OF(row_cells));                                    \
    } while (0)
void table_add_cells(struct table *table, const struct cell *cells, size_t count);

// A row of a table of facts.
PRINTF_LIKE(3, 4) void table_fact(struct table *table, const char *label, const char *format, ...);

// Adds a note to the last row.
void table_add_note(struct table *table, const char *text);

void table_fold_last_row(struct table *table);

size_t table_row_count(const struct table *table);

// The cells of one column, safe to print, with names shortened to `width`. They live in `arena`.
struct cell *table_column_cells(const struct table *table, size_t column, size_t width,
                                struct arena *arena);

// Only their texts.
const char **table_column_texts(const struct table *table, size_t column, size_t width,
                                struct arena *arena);

// Likewise for one note.
const char *table_note_text(const struct table *table, size_t note, size_t width,
                            struct arena *arena);

void table_free(struct table *table);
