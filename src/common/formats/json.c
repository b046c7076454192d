// Conversions between kernkit's types and jansson's values.
#include "common/formats/json.h"

#include <math.h>

#include "common/base/quantity.h"
#include "common/base/utf8.h"

void json_setup(void)
{
    json_set_alloc_funcs(memory_alloc, free);
}

json_t *json_text(str text)
{
    struct buffer valid = {0};
    utf8_append_repaired(&valid, text);
    json_t *string = json_stringn_nocheck(buffer_str(&valid).data, valid.length);
    buffer_free(&valid);
    return string;
}

json_t *json_text_or_null(const char *text)
{
    if (!text)
        return json_null();
    return json_text(str_from(text));
}

json_t *json_texts(const string_list *texts)
{
    json_t *array = json_array();
    VEC_EACH (text, texts)
        json_array_append_new(array, json_text_or_null(*text));
    return array;
}

json_t *json_split(const char *text, char separator)
{
    json_t *pieces = json_array();
    for (str rest = str_from(text_or(text, "")); rest.length;)
        json_array_append_new(pieces, json_text(str_next(&rest, separator)));
    return pieces;
}

json_t *json_us(int64_t duration_ns)
{
    return json_integer(quantity_us(duration_ns));
}

json_t *json_count_or_null(int64_t count)
{
    if (!count)
        return json_null();
    return json_integer(count);
}

json_t *json_decimal(double value)
{
    return json_real(round(value * 1000) / 1000);
}

static int append_bytes(const char *bytes, size_t length, void *out)
{
    buffer_append(out, (str){bytes, length});
    return 0;
}

void json_append(struct buffer *out, const json_t *value, size_t flags)
{
    json_dump_callback(value, append_bytes, out, flags | JSON_REAL_PRECISION(15));
}

const char *json_member_text(const json_t *object, const char *key, struct arena *arena)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text)
        return "";
    return arena_copy(arena, str_from(text));
}

int64_t json_member_count(const json_t *object, const char *key)
{
    double value = json_number_value(json_object_get(object, key));
    if (value <= 0 || value >= 0x1p53)
        return 0;
    return (int64_t)value;
}

int64_t json_member_us_as_ns(const json_t *object, const char *key)
{
    int64_t duration_us = json_member_count(object, key);
    if (duration_us > MAX_DURATION_NS / NS_PER_US)
        return 0;
    return duration_us * NS_PER_US;
}

void json_member_texts(const json_t *object, const char *key, struct arena *arena,
                       string_list *texts)
{
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (text)
            VEC_PUSH(texts, arena_copy(arena, str_from(text)));
    }
}
