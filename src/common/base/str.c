#include "common/base/str.h"

#include "common/base/memory.h"

int str_compare(str a, str b)
{
    int order = memcmp(a.data, b.data, MIN(a.length, b.length));
    return order ? order : COMPARE(a.length, b.length);
}

size_t str_find(str text, const char *needle)
{
    const char *found = memmem(text.data, text.length, needle, strlen(needle));
    return found ? (size_t)(found - text.data) : STR_NOT_FOUND;
}

size_t str_find_last(str text, const char *needle)
{
    for (const char *found = memrchr(text.data, needle[0], text.length); found;
         found = memrchr(text.data, needle[0], (size_t)(found - text.data)))
        if (str_starts(str_drop(text, (size_t)(found - text.data)), needle))
            return (size_t)(found - text.data);
    return STR_NOT_FOUND;
}

bool str_contains(str text, const char *needle)
{
    return str_find(text, needle) != STR_NOT_FOUND;
}

str str_trim(str text)
{
    while (text.length && char_is_space(text.data[0]))
        text = str_drop(text, 1);
    while (text.length && char_is_space(text.data[text.length - 1]))
        text.length--;
    return text;
}

bool str_is_any(str text, const char *const *candidates)
{
    // The candidates are short, and most differ at once, so this beats strlen and memcmp.
    for (; *candidates; candidates++) {
        const char *candidate = *candidates;
        size_t i = 0;
        while (i < text.length && candidate[i] && text.data[i] == candidate[i])
            i++;
        if (i == text.length && !candidate[i])
            return true;
    }
    return false;
}

bool str_cut_prefix(str *text, const char *prefix)
{
    if (!str_starts(*text, prefix))
        return false;
    *text = str_drop(*text, strlen(prefix));
    return true;
}

bool str_cut_suffix(str *text, const char *suffix)
{
    if (!str_ends(*text, suffix))
        return false;
    text->length -= strlen(suffix);
    return true;
}

str str_next(str *rest, char separator)
{
    const char *found = memchr(rest->data, separator, rest->length);
    str field = found ? str_take(*rest, (size_t)(found - rest->data)) : *rest;
    *rest = str_drop(*rest, field.length + 1);
    return field;
}

static bool append_digit(int64_t *value, int digit)
{
    return !__builtin_mul_overflow(*value, 10, value) &&
           !__builtin_add_overflow(*value, digit, value);
}

bool str_to_count(str text, int64_t *value)
{
    str digits = str_take_while(&text, char_is_digit);
    *value = 0;
    for (size_t i = 0; i < digits.length; i++)
        if (!append_digit(value, digits.data[i] - '0'))
            return false;
    return digits.length > 0 && text.length == 0;
}

static bool read_exponent(str text, int64_t *exponent)
{
    *exponent = 0;
    if (!text.length)
        return true;
    if (!str_cut_prefix(&text, "e") && !str_cut_prefix(&text, "E"))
        return false;
    bool negative = str_cut_prefix(&text, "-");
    if (!negative)
        str_cut_prefix(&text, "+");
    if (!str_to_count(text, exponent) || *exponent > 1000)
        return false;
    if (negative)
        *exponent = -*exponent;
    return true;
}

static int digit_at(str whole, str fraction, size_t index)
{
    if (index < whole.length)
        return whole.data[index] - '0';
    index -= whole.length;
    return index < fraction.length ? fraction.data[index] - '0' : 0;
}

bool str_to_scaled(str text, int decimals, int64_t *value)
{
    bool negative = str_cut_prefix(&text, "-");
    str whole = str_take_while(&text, char_is_digit);
    str fraction = STR("");
    if (str_cut_prefix(&text, "."))
        fraction = str_take_while(&text, char_is_digit);
    int64_t exponent = 0;
    if (!whole.length || !read_exponent(text, &exponent))
        return false;

    int64_t kept = (int64_t)whole.length + exponent + decimals;
    *value = 0;
    for (int64_t i = 0; i < kept; i++)
        if (!append_digit(value, digit_at(whole, fraction, (size_t)i)))
            return false;
    bool round_up = kept >= 0 && digit_at(whole, fraction, (size_t)kept) >= 5;
    if (round_up && __builtin_add_overflow(*value, 1, value))
        return false;
    if (negative)
        *value = -*value;
    return true;
}

int string_pointer_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

uint64_t str_checksum(uint64_t sum, const char *text)
{
    do
        sum = (sum ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return sum;
}
