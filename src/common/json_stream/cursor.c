#include "common/json_stream/cursor.h"

#include "common/json_stream/position.h"
#include "common/json_stream/stream.h"

enum {
    CHUNK_SIZE = 256 << 10
};

static void stop(struct cursor *cursor)
{
    static const char nothing[SCAN_PADDING + 1];
    cursor->has_failed = cursor->is_drained = true;
    cursor->at = cursor->end = nothing;
}

static void fail(struct cursor *cursor, const char *at, const char *fault)
{
    if (cursor->has_failed)
        return;
    struct arena arena = {0};
    uint64_t offset = cursor->window_offset + (uint64_t)(at - cursor->window.data);
    error_set(&cursor->error, "%s, at %s", fault, trace_position(cursor->file, offset, &arena));
    arena_free(&arena);
    stop(cursor);
}

static void fail_at_token(struct cursor *cursor, const char *at, const char *fault)
{
    fail(cursor, MIN(at, cursor->end),
         at < cursor->end ? fault : "the file ends before the trace does");
}

// Keeps what is not yet taken, and at least doubles it. False if there is no more.
static bool refill(struct cursor *cursor)
{
    size_t kept = (size_t)(cursor->end - cursor->at), wanted = MAX(kept, CHUNK_SIZE);
    if (kept > TRACE_ITEM_LIMIT)
        fail(cursor, cursor->at, "one value is larger than 64 MiB");
    if (cursor->is_drained)
        return false;
    struct buffer *window = &cursor->window;
    struct error error;
    cursor->window_offset += window->length - kept;
    memmove(window->data, cursor->at, kept);
    window->length = kept;
    arena_free(&cursor->lexer.decoded);
    bool ok = input_read(cursor->input, window, wanted, &error);
    memset(buffer_reserve(window, SCAN_PADDING), 0, SCAN_PADDING + 1);
    cursor->at = window->data;
    cursor->end = window->data + window->length;
    cursor->is_drained = window->length < kept + wanted;
    if (!ok)
        fail(cursor, cursor->end, error.message);
    return ok;
}

// The first byte of the next token, or NUL at the end.
static inline char peek(struct cursor *cursor)
{
    do
        cursor->at = lexer_skip_space(cursor->at);
    while (cursor->at == cursor->end && refill(cursor));
    return *cursor->at;
}

// Whether the lexer must try again, because its token may go on past the window.
static inline bool must_retry(struct cursor *cursor, const char *after)
{
    if (after && (after < cursor->end || cursor->is_drained)) {
        cursor->at = after;
        return false;
    }
    if ((after || cursor->lexer.fault_at >= cursor->end) && !cursor->is_drained)
        return refill(cursor);
    fail_at_token(cursor, cursor->lexer.fault_at, cursor->lexer.fault);
    return false;
}

void cursor_open(struct cursor *cursor, const struct walk_file *file)
{
    *cursor = (struct cursor){.file = file, .lexer.scan = scan_choose()};
    char *start = buffer_reserve(&cursor->window, 0);
    *start = 0;
    cursor->at = cursor->end = start;
    cursor->input = input_open(file->path, &cursor->error);
    if (!cursor->input)
        stop(cursor);
}

bool cursor_close(struct cursor *cursor, struct error *error)
{
    peek(cursor);
    if (cursor->at != cursor->end)
        fail(cursor, cursor->at, "something follows the end of the trace");
    input_close(cursor->input);
    buffer_free(&cursor->window);
    arena_free(&cursor->lexer.decoded);
    return !cursor->has_failed || error_set(error, "%s", cursor->error.message);
}

uint64_t cursor_offset(struct cursor *cursor)
{
    peek(cursor);
    return cursor->has_failed
               ? 0
               : cursor->window_offset + (uint64_t)(cursor->at - cursor->window.data);
}

bool cursor_enter(struct cursor *cursor, char bracket)
{
    if (peek(cursor) != bracket) {
        cursor_skip(cursor);
        return false;
    }
    cursor->at++;
    cursor->has_entered = true;
    if (++cursor->depth > LEXER_DEPTH_LIMIT)
        fail(cursor, cursor->at, "values are nested more than 512 deep");
    return !cursor->has_failed;
}

static inline bool step(struct cursor *cursor, char closing, const char *fault)
{
    bool is_first = cursor->has_entered;
    char mark = peek(cursor);
    cursor->has_entered = false;
    if (mark == closing) {
        cursor->at++;
        cursor->depth--;
        return false;
    }
    if (!is_first && mark == ',')
        cursor->at++;
    else if (!is_first)
        fail_at_token(cursor, cursor->at, fault);
    return !cursor->has_failed;
}

bool cursor_next_member(struct cursor *cursor, str *key)
{
    if (!step(cursor, '}', "expected ',' or '}'"))
        return false;
    peek(cursor);
    while (must_retry(cursor, lexer_key(&cursor->lexer, cursor->at, key)))
        continue;
    return !cursor->has_failed;
}

bool cursor_next_element(struct cursor *cursor)
{
    return step(cursor, ']', "expected ',' or ']'");
}

str cursor_text(struct cursor *cursor)
{
    str text = STR("");
    if (peek(cursor) != '"')
        cursor_skip(cursor);
    else
        while (must_retry(cursor, lexer_string(&cursor->lexer, cursor->at, &text)))
            continue;
    return cursor->has_failed ? STR("") : text;
}

static str take_scalar(struct cursor *cursor)
{
    const char *start = cursor->at;
    while (must_retry(cursor, lexer_skip_value(&cursor->lexer, start)))
        start = cursor->at;
    return cursor->has_failed ? STR("") : (str){start, (size_t)(cursor->at - start)};
}

void cursor_integer(struct cursor *cursor, int64_t *value)
{
    str number = char_is_digit(peek(cursor)) ? take_scalar(cursor) : cursor_text(cursor);
    int64_t found = 0;
    if (str_to_scaled(number, 0, &found) && found >= 0)
        *value = found;
}

void cursor_skip(struct cursor *cursor)
{
    char first = peek(cursor);
    str key;
    if (first != '{' && first != '[')
        take_scalar(cursor);
    else if (cursor_enter(cursor, first))
        while (first == '{' ? cursor_next_member(cursor, &key) : cursor_next_element(cursor))
            cursor_skip(cursor);
}
