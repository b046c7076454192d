// Tables with one row to a line, as tools write them and as spreadsheets save them again.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

typedef VEC(str) csv_row;

// Takes one line from `text`, whichever way lines end.
str csv_next_line(str *text);

// The commonest of comma, semicolon, tab and bar in a line of titles.
char csv_separator(str line);

// Replaces `row` with the line's fields, trimmed and unquoted. Empty ones at the end are dropped.
void csv_split(str line, char separator, struct arena *arena, csv_row *row);

// The same for a line that has no quoting, where only a comma beside a space separates.
void csv_split_padded(str line, csv_row *row);

// Empty past the end of the row.
static inline str csv_field(const csv_row *row, size_t index)
{
    return row->items && index < row->count ? row->items[index] : STR("");
}

// Whether a row holds nothing, or a comment.
bool csv_is_blank(const csv_row *row);

// A title in lower case, with spaces for underscores.
str csv_title(str title, struct arena *arena);

// As str_to_scaled. Where commas do not separate the fields, one may be the decimal mark.
bool csv_number(str field, char separator, int decimals, int64_t *value);
