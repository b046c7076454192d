#include "mcp/log.h"

#include "common/base/utf8.h"

enum {
    MAX_LINE_LENGTH = 1000,
    KEPT_BYTES = 16 << 10,
    HIGHEST_COUNT = 1000000000,
};

static bool read_count(str line, int64_t *done, int64_t *total)
{
    line = str_trim(line);
    bool is_bracketed = str_cut_prefix(&line, "[");
    str count = str_trim(str_next(&line, is_bracketed ? ']' : ' '));
    *total = 100;
    if (is_bracketed && str_cut_suffix(&count, "%"))
        return str_to_count(count, done) && *done <= *total;
    return (is_bracketed || str_starts(line, "Test ")) &&
           str_to_count(str_next(&count, '/'), done) && str_to_count(count, total) &&
           *done <= *total && *total <= HIGHEST_COUNT;
}

static void take_line(struct log *log)
{
    struct arena arena = {0};
    str line = utf8_plain_line(buffer_str(&log->line), &arena);
    int64_t done = 0, total = 0;
    if (str_trim(line).length) {
        log->latest.length = 0;
        buffer_append(&log->latest, str_trim(line));
        log->has_news = true;
    }
    if (read_count(line, &done, &total)) {
        log->earlier = log->earlier + done < log->done ? log->done : log->earlier;
        log->done = log->earlier + done;
        log->total = log->earlier + total;
    } else if (line.length) {
        buffer_printf(&log->end, "%.*s\n", STR_ARG(line));
    }
    if (log->end.length > (size_t)2 * KEPT_BYTES)
        buffer_drop(&log->end, log->end.length - KEPT_BYTES);
    log->line.length = 0;
    arena_free(&arena);
}

void log_take(struct log *log, str bytes)
{
    while (bytes.length) {
        size_t length = bytes.length;
        str piece = str_next(&bytes, '\n');
        buffer_append(&log->line, str_take(piece, MAX_LINE_LENGTH - log->line.length));
        if (piece.length < length)
            take_line(log);
    }
}

str log_end(const struct log *log, size_t most_bytes)
{
    str text = buffer_str(&log->end);
    while (text.length > most_bytes)
        str_next(&text, '\n');
    str_cut_suffix(&text, "\n");
    return text;
}

void log_free(struct log *log)
{
    buffer_free(&log->line);
    buffer_free(&log->latest);
    buffer_free(&log->end);
}
