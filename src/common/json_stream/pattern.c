// Learns and matches the patterns that pattern.h describes.
#include "common/json_stream/pattern.h"

#include "common/json_stream/word.h"

#define NO_VALUE SIZE_MAX

// Null unless a number that JSON allows, of at most 18 digits, begins here.
static inline const char *read_digits(const char *start, int64_t *number)
{
    uint64_t value = 0;
    const char *at = start + word_digits(word_load(start), &value);
    for (; char_is_digit(*at) && at < start + 18; at++)
        value = value * 10 + (uint64_t)(*at - '0');
    *number = (int64_t)value;
    if (at == start + 1 || (at > start && *start != '0'))
        return at;
    return NULL;
}

static void add_part(struct pattern *pattern, const char *start, const char *end, size_t value)
{
    buffer_append(&pattern->text, (str){start, (size_t)(end - start)});
    VEC_PUSH(&pattern->parts, (struct pattern_part){(size_t)(end - start), value});
}

// The end of the whole number that is a member's value at `at`, or null if there is none.
static const char *end_of_number(const char *at)
{
    if (at[-1] != ':' && !char_is_space(at[-1]))
        return NULL;
    int64_t ignored = 0;
    const char *end = read_digits(at, &ignored);
    if (end && (*end == ',' || *end == '}' || char_is_space(*end)))
        return end;
    return NULL;
}

static size_t value_at(uint64_t offset, const uint64_t *offsets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (offsets[i] == offset)
            return i;
    return NO_VALUE;
}

void pattern_learn(struct pattern *pattern, const struct cursor *cursor, uint64_t start,
                   const uint64_t *offsets, size_t count)
{
    pattern->text.length = pattern->parts.count = 0;
    if (cursor->has_failed || start < cursor->window_offset)
        return;
    const char *first = cursor->window.data + (start - cursor->window_offset);
    if (*first != '{')
        return;
    size_t missing = 0;
    for (size_t i = 0; i < count; i++)
        if (offsets[i])
            missing++;
    const char *literal = first;
    bool is_in_string = false;
    for (const char *at = first + 1; at < cursor->at; at++) {
        if (*at == '"')
            is_in_string = !is_in_string;
        else if (*at == '\\')
            at++;
        if (is_in_string)
            continue;
        const char *end = end_of_number(at);
        if (!end)
            continue;
        size_t value = value_at(start + (uint64_t)(at - first), offsets, count);
        if (value != NO_VALUE)
            missing--;
        add_part(pattern, literal, at, value);
        literal = end;
        at = end - 1;
    }
    add_part(pattern, literal, cursor->at, NO_VALUE);
    // The pattern would lose a value that is not a plain whole number.
    if (missing)
        pattern->parts.count = 0;
}

bool pattern_match(const struct pattern *pattern, struct cursor *cursor, int64_t *values)
{
    const char *at = cursor->at, *literal = pattern->text.data;
    VEC_EACH (part, &pattern->parts) {
        if ((size_t)(cursor->end - at) < part->length || memcmp(at, literal, part->length) != 0)
            return false;
        at += part->length;
        literal += part->length;
        if (part == VEC_LAST(&pattern->parts)) {
            cursor->at = at;
            return true;
        }
        int64_t ignored = 0;
        at = read_digits(at, part->value == NO_VALUE ? &ignored : &values[part->value]);
        if (!at)
            return false;
    }
    return false;
}

void pattern_free(struct pattern *pattern)
{
    buffer_free(&pattern->text);
    VEC_FREE(&pattern->parts);
}
