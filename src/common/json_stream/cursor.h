// Walks any JSON file a token at a time, in constant memory, for formats other than Chrome's.
//
// After a fault every function acts as if the document had ended, so a caller checks only once.
// A value of another type than the one asked for is passed over.
#pragma once

#include "common/base/walk.h"
#include "common/formats/input.h"
#include "common/json_stream/lexer.h"

struct cursor {
    const struct walk_file *file;
    struct input *input;
    struct lexer lexer;
    struct buffer window;
    const char *at, *end;
    uint64_t window_offset;
    int depth;
    bool has_entered; // nothing has been taken since the last opening bracket
    bool is_drained, has_failed;
    struct error error;
};

void cursor_open(struct cursor *cursor, const struct walk_file *file);

// False, with the cause and its position, unless the file was one whole value.
bool cursor_close(struct cursor *cursor, struct error *error);

// Where in the content the next token begins.
uint64_t cursor_offset(struct cursor *cursor);

// Steps into an object or an array, by its opening bracket.
bool cursor_enter(struct cursor *cursor, char bracket);

// Each steps to the next value, which the caller must then take, or out of the container.
bool cursor_next_member(struct cursor *cursor, str *key);
bool cursor_next_element(struct cursor *cursor);

// A text, like a key, is valid until the cursor next moves.
str cursor_text(struct cursor *cursor);

// A number that is not negative, or one in quotes. Anything else leaves `value` as it is.
void cursor_integer(struct cursor *cursor, int64_t *value);

void cursor_skip(struct cursor *cursor);
