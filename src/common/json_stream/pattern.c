#include "common/json_stream/pattern.h"

#include "common/json_stream/word.h"

#define NO_VALUE SIZE_MAX

// Null unless a number that JSON allows, of at most 18 digits, begins here.
static inline const char *take_digits(const char *start, int64_t *number)
{
    uint64_t value = 0;
    const char *at = start + word_digits(word_load(start), &value);
    for (; char_is_digit(*at) && at < start + 18; at++)
        value = value * 10 + (uint64_t)(*at - '0');
    *number = (int64_t)value;
    return at == start + 1 || (at > start && *start != '0') ? at : NULL;
}

static void add_part(struct pattern *pattern, const char *start, const char *end, size_t value)
{
    buffer_append(&pattern->text, (str){start, (size_t)(end - start)});
    VEC_PUSH(&pattern->parts, (struct pattern_part){(size_t)(end - start), value});
}

void pattern_learn(struct pattern *pattern, const struct cursor *cursor, uint64_t start,
                   const uint64_t *offsets, size_t count)
{
    pattern->text.length = pattern->parts.count = 0;
    if (cursor->has_failed || start < cursor->window_offset)
        return;
    const char *first = cursor->window.data + (start - cursor->window_offset), *literal = first;
    size_t wanted = 0;
    for (size_t i = 0; i < count; i++)
        wanted += offsets[i] != 0;
    bool is_in_string = false;
    for (const char *at = first; at < cursor->at; at++) {
        is_in_string ^= *at == '"';
        at += *at == '\\';
        int64_t ignored = 0;
        const char *end = !is_in_string && at > first && (at[-1] == ':' || char_is_space(at[-1]))
                              ? take_digits(at, &ignored)
                              : NULL;
        if (!end || (*end != ',' && *end != '}' && !char_is_space(*end)))
            continue;
        size_t value = 0;
        while (value < count && offsets[value] != start + (uint64_t)(at - first))
            value++;
        wanted -= value < count;
        add_part(pattern, literal, at, value < count ? value : NO_VALUE);
        literal = end;
        at = end - 1;
    }
    add_part(pattern, literal, cursor->at, NO_VALUE);
    // A value that is no plain number would be lost.
    pattern->parts.count = wanted || *first != '{' ? 0 : pattern->parts.count;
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
        at = take_digits(at, part->value == NO_VALUE ? &ignored : &values[part->value]);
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
