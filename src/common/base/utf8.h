// UTF-8 that may be damaged, as names from other programs can be.
#pragma once

#include "common/base/buffer.h"

#define UTF8_REPLACEMENT 0xFFFDU

// Takes one character from a text that is not empty. A bad byte gives UTF8_REPLACEMENT.
uint32_t utf8_next(str *text);

void utf8_append(struct buffer *out, uint32_t character);

// Whether UTF-8 may encode it: it is in Unicode's range, and is no surrogate.
static inline bool utf8_is_scalar(uint32_t character)
{
    return character <= 0x10FFFF && (character < 0xD800 || character > 0xDFFF);
}

static inline uint32_t utf8_join_surrogates(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

// Appends `text` with each bad byte replaced.
void utf8_append_repaired(struct buffer *out, str text);

// The same as a JSON string, with its quotes, for code that may link nothing but libc.
void utf8_append_json(struct buffer *out, str text);

// A copy of `text` that is safe to print on a terminal: control characters become \xNN or \uNNNN.
const char *utf8_printable(struct arena *arena, str text);

// A line without colour codes, and without the text before its last carriage return.
str utf8_plain_line(str line, struct arena *arena);

// The longest start, or end, of `text` that has whole characters and at most `size` bytes.
str utf8_take(str text, size_t size);
str utf8_take_last(str text, size_t size);
// For "%.*s".
#define UTF8_ARG(text, size) STR_ARG(utf8_take(str_from(text), size))
