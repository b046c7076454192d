// "Did you mean": offer each candidate to a suggestion, then read `best`.
#pragma once

#include "base/str.h"

struct suggestion {
    str typed;
    const char *best; // null while nothing is near enough
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
