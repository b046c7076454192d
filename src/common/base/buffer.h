// Text under construction. A zeroed buffer is empty.
#pragma once

#include "common/base/arena.h"

struct buffer {
    char *data;
    size_t length, capacity;
};

// Makes room for `extra` more bytes and a NUL, and returns where they go.
__attribute__((returns_nonnull)) char *buffer_reserve(struct buffer *buffer, size_t extra);

void buffer_append(struct buffer *buffer, str text);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_putc(struct buffer *buffer, char c);
void buffer_repeat(struct buffer *buffer, const char *text, size_t times);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);

// Removes the first `count` bytes, or all if there are fewer.
void buffer_drop(struct buffer *buffer, size_t count);

// Valid until the buffer next changes.
str buffer_str(const struct buffer *buffer);

// Moves the text into `arena` and frees the buffer.
char *buffer_finish(struct buffer *buffer, struct arena *arena);

void buffer_free(struct buffer *buffer);
