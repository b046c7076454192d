// Helpers for small JSON documents, on top of jansson.
#pragma once

#include <jansson.h>

#include "common/base/buffer.h"
#include "common/base/vec.h"

// Makes jansson use memory_alloc, which never fails. Call it once, before any other use.
void json_setup(void);

// Any bytes as a JSON string: those that are not UTF-8 are replaced.
json_t *json_text(str text);

// As json_text, and JSON's null for null.
json_t *json_text_or_null(const char *text);
json_t *json_texts(const string_list *texts);

// Splits a text, which may be null, into an array of strings.
json_t *json_split(const char *text, char separator);

// A duration as whole microseconds.
json_t *json_us(int64_t duration_ns);

// JSON's null for 0, which stands for "unknown".
json_t *json_count_or_null(int64_t count);

// A ratio, to three decimals.
json_t *json_decimal(double value);

// Appends the value as text. `flags` are jansson's.
void json_append(struct buffer *out, const json_t *value, size_t flags);

// Members of an object, or "" and 0 where they are absent, of another type or out of range.
const char *json_member_text(const json_t *object, const char *key, struct arena *arena);
int64_t json_member_count(const json_t *object, const char *key);
int64_t json_member_us_as_ns(const json_t *object, const char *key);
void json_member_texts(const json_t *object, const char *key, struct arena *arena,
                       string_list *texts);
