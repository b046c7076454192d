// Reads the rows of a plain SQLite table straight from the file's pages, which is several times as
// fast as a query. It gives up at anything unusual or damaged, and the caller then asks SQLite.
#pragma once

#include "common/base/buffer.h"

enum {
    MAX_SELECTED_COLUMNS = 11,
    MAX_STORED_COLUMNS = 100, // up to the last one that is selected
    MAX_TREE_DEPTH = 10,
};

enum column_type {
    COLUMN_IS_NULL,
    COLUMN_IS_INTEGER,
    COLUMN_IS_TEXT,
};

struct column_value {
    enum column_type type;
    int64_t integer; // 0 for a null
    str text;        // set only for a text
};

struct stored_table {
    int fd;
    uint32_t page_size, root_page;
    size_t column_count;
    int positions[MAX_SELECTED_COLUMNS]; // of each selected column in a row; -1 gives a null
    int text_position;                   // the only one that may hold a text, or -1
};

// A zeroed one is ready. Each thread has its own.
struct page_reader {
    struct buffer levels[MAX_TREE_DEPTH];
};

struct row_range {
    int64_t first_key, last_key;
    void (*visit)(void *context, const struct column_value *values);
    void *context;
};

// Visits the rows in order. If it fails, it may have visited some.
bool table_pages_read(struct page_reader *reader, const struct stored_table *table,
                      const struct row_range *range);
void page_reader_free(struct page_reader *reader);
