#include "common/base/buffer.h"

#include <stdio.h>

#include "common/base/vec.h"

char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    buffer->data = vec_reserve(buffer->data, &buffer->capacity, buffer->length + extra + 1, 1);
    return buffer->data + buffer->length;
}

void buffer_append(struct buffer *buffer, str text)
{
    memcpy(buffer_reserve(buffer, text.length), text.data, text.length);
    buffer->length += text.length;
}

void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, str_from(text));
}

void buffer_putc(struct buffer *buffer, char c)
{
    *buffer_reserve(buffer, 1) = c;
    buffer->length++;
}

void buffer_repeat(struct buffer *buffer, const char *text, size_t times)
{
    while (times--)
        buffer_puts(buffer, text);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        memory_exhausted();
    buffer_append(buffer, (str){text, (size_t)length});
    free(text);
}

void buffer_drop(struct buffer *buffer, size_t count)
{
    str rest = str_drop(buffer_str(buffer), count);
    if (rest.length)
        memmove(buffer->data, rest.data, rest.length);
    buffer->length = rest.length;
}

str buffer_str(const struct buffer *buffer)
{
    return buffer->data ? (str){buffer->data, buffer->length} : STR("");
}

char *buffer_finish(struct buffer *buffer, struct arena *arena)
{
    char *text = arena_copy(arena, buffer_str(buffer));
    buffer_free(buffer);
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
