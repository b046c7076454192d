// "Did you mean": offer each candidate to a suggestion, then read `best`.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

struct suggestion {
    str typed;
    const char *best; // null while nothing is near enough
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

// "; did you mean `BEST`?" for the end of a message, or "".
const char *suggestion_hint(const struct suggestion *suggestion, struct arena *arena);

// Up to five of the names that are near `typed` or have it in them, nearest first, with commas.
const char *suggest_nearest(const char *typed, const string_list *names, struct arena *arena);
