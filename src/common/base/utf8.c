#include "common/base/utf8.h"

// The size of the valid sequence of two to four bytes that starts `text`, or 0.
static size_t decode_sequence(str text, uint32_t *character)
{
    static const uint32_t min_for_size[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    size_t size = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24)); // the leading ones
    if (size < 2 || size > 4 || size > text.length)
        return 0;
    *character = bytes[0] & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *character = *character << 6 | (bytes[i] & 0x3FU);
    }
    if (*character < min_for_size[size] || !utf8_is_scalar(*character))
        return 0;
    return size;
}

uint32_t utf8_next(str *text)
{
    uint32_t character = (unsigned char)text->data[0];
    size_t size = 1;
    if (character >= 0x80)
        size = decode_sequence(*text, &character);
    if (!size) {
        character = UTF8_REPLACEMENT;
        size = 1;
    }
    *text = str_drop(*text, size);
    return character;
}

static bool is_inside_a_character(str text, size_t offset)
{
    return offset && offset < text.length && ((unsigned char)text.data[offset] & 0xC0) == 0x80;
}

str utf8_take(str text, size_t size)
{
    while (is_inside_a_character(text, size))
        size--;
    return str_take(text, size);
}

str utf8_take_last(str text, size_t size)
{
    size_t offset = text.length - MIN(size, text.length);
    while (is_inside_a_character(text, offset))
        offset++;
    return str_drop(text, offset);
}

void utf8_append(struct buffer *out, uint32_t character)
{
    static const unsigned lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    static const uint32_t max_for_size[] = {0x7F, 0x7FF, 0xFFFF, UINT32_MAX};
    int following = 0; // continuation bytes
    while (character > max_for_size[following])
        following++;
    buffer_putc(out, (char)(lead[following] | character >> 6 * following));
    while (following--)
        buffer_putc(out, (char)(0x80 | (character >> 6 * following & 0x3F)));
}

static bool is_printable_ascii(char c)
{
    return c >= ' ' && c <= '~';
}

// Moves the printable ASCII at the start of `text` to `out`, and says whether more is left.
static bool append_ascii(struct buffer *out, str *text)
{
    size_t length = 0;
    while (length < text->length && is_printable_ascii(text->data[length]))
        length++;
    buffer_append(out, str_take(*text, length));
    *text = str_drop(*text, length);
    return text->length > 0;
}

void utf8_append_repaired(struct buffer *out, str text)
{
    while (append_ascii(out, &text))
        utf8_append(out, utf8_next(&text));
}

void utf8_append_json(struct buffer *out, str text)
{
    buffer_putc(out, '"');
    while (text.length) {
        uint32_t c = utf8_next(&text);
        if (c < ' ' || c == '"' || c == '\\')
            buffer_printf(out, "\\u%04x", c);
        else
            utf8_append(out, c);
    }
    buffer_putc(out, '"');
}

const char *utf8_printable(struct arena *arena, str text)
{
    struct buffer printable = {0}, *out = &printable;
    while (append_ascii(out, &text)) {
        uint32_t c = utf8_next(&text);
        bool reorders_text = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
        if (c < 0xA0)
            buffer_printf(out, "\\x%02x", c);
        else if (reorders_text)
            buffer_printf(out, "\\u%04x", c);
        else
            utf8_append(out, c);
    }
    return buffer_finish(out, arena);
}

str utf8_plain_line(str line, struct arena *arena)
{
    str_cut_suffix(&line, "\r");
    size_t restart = str_find_last(line, "\r");
    if (restart != STR_NOT_FOUND)
        line = str_drop(line, restart + 1);
    if (!str_contains(line, "\x1b["))
        return line;
    struct buffer text = {0};
    for (size_t at = 0; at < line.length; at++) {
        if (!str_starts(str_drop(line, at), "\x1b[")) {
            buffer_putc(&text, line.data[at]);
            continue;
        }
        // An escape sequence ends with its first letter.
        at += 2;
        while (at < line.length && line.data[at] < '@')
            at++;
    }
    return str_from(buffer_finish(&text, arena));
}
