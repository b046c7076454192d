// Reads CSV with one row per line, as tools write it and as spreadsheets save it.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

typedef VEC(str) csv_row;

// Removes the first line from `text` and returns it. Lines may end with LF, CRLF or CR.
str csv_next_line(str *text);

// The most frequent of comma, semicolon, tab and '|' in a header line.
char csv_detect_separator(str line);

// Replaces `row` with the line's fields, trimmed and unquoted. Empty ones at the end are dropped.
void csv_split(str line, char separator, struct arena *arena, csv_row *row);

// The same for a line that has no quoting, where the separator is " ,".
void csv_split_padded(str line, csv_row *row);

// Empty past the end of the row.
static inline str csv_field(const csv_row *row, size_t index)
{
    return row->items && index < row->count ? row->items[index] : STR("");
}

// Whether a row holds nothing, or a comment.
bool csv_is_blank(const csv_row *row);

// A column's header in lower case, with spaces for underscores.
str csv_normalize_header(str title, struct arena *arena);

// As str_to_scaled. If the separator is not a comma, a comma may be the decimal mark.
bool csv_number(str field, char separator, int decimals, int64_t *value);
