// Splits CSV into lines and fields.
#include "common/formats/csv.h"

#include "common/base/buffer.h"

enum {
    SEARCH_CHUNK_SIZE = 1024
};

str csv_next_line(str *text)
{
    // Searching in chunks keeps a text with only one kind of line end from being scanned to its end
    // for the other kind, on every line.
    size_t length = 0;
    while (length < text->length) {
        str chunk = str_take(str_drop(*text, length), SEARCH_CHUNK_SIZE);
        str rest = chunk;
        str before_newline = str_next(&rest, '\n');
        str part = str_next(&before_newline, '\r');
        length += part.length;
        if (part.length < chunk.length)
            break;
    }
    str line = str_take(*text, length);
    str end = str_drop(*text, length);
    *text = str_drop(end, str_starts(end, "\r\n") ? 2 : 1);
    return line;
}

char csv_detect_separator(str line)
{
    char best = ',';
    size_t best_count = 0;
    for (const char *candidate = ",;\t|"; *candidate; candidate++) {
        size_t count = 0;
        for (size_t i = 0; i < line.length; i++)
            if (line.data[i] == *candidate)
                count++;
        if (count > best_count) {
            best = *candidate;
            best_count = count;
        }
    }
    return best;
}

// `rest` starts after the opening quote.
static str read_quoted(str *rest, struct arena *arena)
{
    str start = str_next(rest, '"');
    if (!rest->length || rest->data[0] != '"')
        return start;
    struct buffer field = {0};
    buffer_append(&field, start);
    while (str_cut_prefix(rest, "\"")) { // a doubled quote
        buffer_putc(&field, '"');
        buffer_append(&field, str_next(rest, '"'));
    }
    size_t length = field.length;
    return (str){buffer_finish(&field, arena), length};
}

void csv_split(str line, char separator, struct arena *arena, csv_row *row)
{
    row->count = 0;
    while (line.length) {
        while (line.length && line.data[0] == ' ')
            line = str_drop(line, 1);
        str field;
        if (line.length && line.data[0] == '"') {
            line = str_drop(line, 1);
            field = read_quoted(&line, arena);
            str_next(&line, separator);
        } else {
            field = str_next(&line, separator);
        }
        VEC_PUSH(row, str_trim(field));
    }
    while (row->count && !VEC_LAST(row)->length)
        row->count--;
}

void csv_split_padded(str line, csv_row *row)
{
    row->count = 0;
    for (;;) {
        size_t end = str_find(line, " ,");
        VEC_PUSH(row, str_trim(str_take(line, end)));
        if (end == STR_NOT_FOUND)
            return;
        line = str_drop(line, end + 2);
    }
}

bool csv_is_blank(const csv_row *row)
{
    return !row->count || (row->count == 1 && str_starts(row->items[0], "#"));
}

str csv_normalize_header(str title, struct arena *arena)
{
    char *copy = arena_copy(arena, title);
    for (size_t i = 0; i < title.length; i++) {
        if (copy[i] >= 'A' && copy[i] <= 'Z')
            copy[i] = (char)(copy[i] - 'A' + 'a');
        else if (copy[i] == '_')
            copy[i] = ' ';
    }
    return (str){copy, title.length};
}

bool csv_number(str field, char separator, int decimals, int64_t *value)
{
    char text[64];
    if (field.length > sizeof text)
        return false;
    memcpy(text, field.data, field.length);
    char *comma = memchr(text, ',', field.length);
    if (comma && separator != ',')
        *comma = '.';
    return str_to_scaled((str){text, field.length}, decimals, value);
}
