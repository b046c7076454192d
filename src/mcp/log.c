#include "mcp/log.h"

#include "common/base/utf8.h"

enum {
    MAX_LINE_LENGTH = 1000,
    TAIL_BYTES = 16 << 10,
    MAX_COUNTER = 1000000000,
};

static bool parse_counter(str line, int64_t *done, int64_t *total)
{
    line = str_trim(line);
    bool is_bracketed = str_cut_prefix(&line, "[");
    str counter = str_trim(str_next(&line, is_bracketed ? ']' : ' '));
    if (is_bracketed && str_cut_suffix(&counter, "%")) {
        *total = 100;
        return str_to_count(counter, done) && *done <= *total;
    }
    if (!is_bracketed && !str_starts(line, "Test "))
        return false;
    str numerator = str_next(&counter, '/');
    if (!str_to_count(numerator, done) || !str_to_count(counter, total))
        return false;
    return *done <= *total && *total <= MAX_COUNTER;
}

static void finish_line(struct command_log *log)
{
    struct arena arena = {0};
    str line = utf8_plain_line(buffer_str(&log->partial_line), &arena);
    if (str_trim(line).length) {
        log->last_line.length = 0;
        buffer_append(&log->last_line, str_trim(line));
        log->has_new_line = true;
    }
    int64_t done = 0, total = 0;
    if (parse_counter(line, &done, &total)) {
        if (log->base + done < log->done)
            log->base = log->done;
        log->done = log->base + done;
        log->total = log->base + total;
    } else if (line.length) {
        buffer_printf(&log->tail, "%.*s\n", STR_ARG(line));
    }
    if (log->tail.length > (size_t)2 * TAIL_BYTES)
        buffer_drop(&log->tail, log->tail.length - TAIL_BYTES);
    log->partial_line.length = 0;
    arena_free(&arena);
}

void log_append(struct command_log *log, str bytes)
{
    while (bytes.length) {
        size_t length = bytes.length;
        str piece = str_next(&bytes, '\n');
        buffer_append(&log->partial_line,
                      str_take(piece, MAX_LINE_LENGTH - log->partial_line.length));
        bool has_newline = piece.length < length;
        if (has_newline)
            finish_line(log);
    }
}

str log_tail(const struct command_log *log, size_t max_bytes)
{
    str text = buffer_str(&log->tail);
    while (text.length > max_bytes)
        str_next(&text, '\n');
    str_cut_suffix(&text, "\n");
    return text;
}

void log_free(struct command_log *log)
{
    buffer_free(&log->partial_line);
    buffer_free(&log->last_line);
    buffer_free(&log->tail);
}
