// Operations on the text of #if conditions, which the preprocessor has joined into "a && b && c".
#pragma once

#include "common/base/arena.h"

// Drops each term that the later terms imply, given that a build has exactly one backend. Such
// terms are common after an #elif.
const char *condition_simplify(const char *condition, struct arena *arena);

// Whether one condition has a term that the other negates. Null is always true.
bool conditions_exclude(const char *a, const char *b);
