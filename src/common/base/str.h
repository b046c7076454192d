// Borrowed text: a pointer and a length, not always followed by a NUL. `data` is never null.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t length;
} str;

#define STR(literal) ((str){"" literal, sizeof(literal) - 1})
// For "%.*s".
#define STR_ARG(text) (int)(text).length, (text).data
#define STR_NOT_FOUND SIZE_MAX

static inline str str_from(const char *text)
{
    return (str){text, strlen(text)};
}

// `text`, or `fallback` if that is null.
static inline const char *text_or(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

// The first `length` bytes, or all if there are fewer.
static inline str str_take(str text, size_t length)
{
    return (str){text.data, length < text.length ? length : text.length};
}

// What follows the first `length` bytes.
static inline str str_drop(str text, size_t length)
{
    size_t dropped = str_take(text, length).length;
    return (str){text.data + dropped, text.length - dropped};
}

static inline bool str_equal(str a, str b)
{
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

static inline bool str_is(str text, const char *other)
{
    return str_equal(text, str_from(other));
}

static inline bool str_starts(str text, const char *prefix)
{
    return str_is(str_take(text, strlen(prefix)), prefix);
}

static inline bool str_ends(str text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text.length >= length && str_is(str_drop(text, text.length - length), suffix);
}

// Character classes that do not depend on the locale.
static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool char_is_word(char c)
{
    return char_is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static inline bool char_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

int str_compare(str a, str b);
size_t str_find(str text, const char *needle);
size_t str_find_last(str text, const char *needle);
bool str_contains(str text, const char *needle);
str str_trim(str text);

// Whether `text` equals one of `candidates`, a list that ends with null.
bool str_is_any(str text, const char *const *candidates);
#define STR_IS_ANY(text, ...) str_is_any(text, (const char *const[]){__VA_ARGS__, NULL})

// Each removes the affix from `text` if it is there, and says whether it was.
bool str_cut_prefix(str *text, const char *prefix);
bool str_cut_suffix(str *text, const char *suffix);

// Takes the text before the first `separator` out of `rest`, and the separator with it.
str str_next(str *rest, char separator);

// Takes the characters at the start of `rest` that pass the test out of it.
static inline str str_take_while(str *rest, bool (*passes)(char c))
{
    size_t length = 0;
    while (length < rest->length && passes(rest->data[length]))
        length++;
    str taken = str_take(*rest, length);
    *rest = str_drop(*rest, length);
    return taken;
}

// Reads a whole text as an unsigned decimal number.
bool str_to_count(str text, int64_t *value);

// Reads a whole text as a JSON-style number times 10^`decimals`, rounded, with no floating point.
bool str_to_scaled(str text, int decimals, int64_t *value);

// FNV-1a, for code that may link nothing but libc. `sum` is STR_CHECKSUM, or that of earlier texts.
#define STR_CHECKSUM UINT64_C(0xcbf29ce484222325)
uint64_t str_checksum(uint64_t sum, const char *text);

// For sorting a string_list.
int string_pointer_compare(const void *a, const void *b);
