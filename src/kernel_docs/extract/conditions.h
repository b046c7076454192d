// The conditions of #if, as text, once the preprocessor has joined them into "a && b && c".
#pragma once

#include "common/base/arena.h"

// Drops each term that the later ones imply, as they do after an #elif: a build has only one
// backend.
const char *condition_simplify(const char *condition, struct arena *arena);

// Whether one has a term that the other negates. Null always holds.
bool conditions_exclude(const char *a, const char *b);
