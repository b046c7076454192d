// JSON pointers, as RFC 6901 has them: "" is the whole, and "/a/0" the first item of its member a.
#pragma once

#include "common/formats/json.h"

// Appends the step to a member.
void json_pointer_append(struct buffer *pointer, const char *key);

// Borrowed from `whole`, which may be null. Null if there is nothing there.
json_t *json_pointer_get(json_t *whole, const char *pointer);
