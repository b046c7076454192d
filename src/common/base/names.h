// Interned text: each distinct name is stored once and known by a number.
// All functions but names_destroy are safe across threads. The numbers depend on which thread
// came first, so output is never ordered by them.
#pragma once

#include "common/base/str.h"

typedef uint32_t name_id;

// The empty name.
#define NAME_NONE ((name_id)0)

struct names *names_create(void);
void names_destroy(struct names *names);

// Names with equal 128-bit hashes are taken to be equal.
name_id names_intern(struct names *names, str text);

// Followed by a NUL, and valid until names_destroy.
str names_text(const struct names *names, name_id id);

// Orders by text.
int names_compare(const struct names *names, name_id a, name_id b);
