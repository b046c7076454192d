#include "common/base/escape.h"

#include "common/base/utf8.h"

// Decodes a numeric escape of up to `max_digits` digits, which follow `skipped` letters.
static bool take_character(str *text, size_t skipped, uint32_t base, size_t max_digits,
                           struct buffer *out)
{
    static const char digits[] = "0123456789abcdef";
    uint32_t character = 0;
    size_t length = skipped;
    for (; length < MIN(text->length, skipped + max_digits); length++) {
        char c = text->data[length];
        const char *digit = memchr(digits, char_is_word(c) ? c | 0x20 : c, base);
        if (!digit)
            break;
        character = character * base + (uint32_t)(digit - digits);
    }
    if (length == skipped)
        return false;
    bool is_valid = character && utf8_is_scalar(character);
    utf8_append(out, is_valid ? character : UTF8_REPLACEMENT);
    *text = str_drop(*text, length);
    return true;
}

static bool take_escape(str *text, struct buffer *out)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    char letter = text->data[0];
    const char *simple = memchr(letters, letter, sizeof letters - 1);
    if (simple)
        buffer_putc(out, meanings[simple - letters]);
    if (simple || letter == '\n') {
        *text = str_drop(*text, 1);
        return true;
    }
    switch (letter) {
    case 'x':
        return take_character(text, 1, 16, 2, out);
    case 'u':
        return take_character(text, 1, 16, 4, out);
    case 'U':
        return take_character(text, 1, 16, 8, out);
    default:
        return take_character(text, 0, 8, 3, out);
    }
}

void escape_decode(str inside, struct buffer *out)
{
    while (inside.length) {
        buffer_append(out, str_next(&inside, '\\'));
        if (inside.length && !take_escape(&inside, out))
            buffer_putc(out, '\\');
    }
}
