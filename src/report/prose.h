// Prose is plain text in which `backticks` mark code. Renderers escape everything else.
#pragma once

#include "base/arena.h"
#include "base/vec.h"

// Any text as one piece of code, for use in prose.
const char *prose_code(struct arena *arena, str text);

const char *prose_join(struct arena *arena, const string_list *items, const char *separator);

// With commas, and `last` before the last: "a, b and c".
const char *prose_list(struct arena *arena, const string_list *items, const char *last);

// Takes the next piece from prose that is not empty, and says whether it is code.
bool prose_next(str *prose, str *piece);
