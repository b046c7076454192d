// Prose is plain text in which `backticks` mark code. Renderers escape everything else.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

// Any text as one piece of code, for use in prose.
const char *prose_code(struct arena *arena, str text);

// "+14.4%", "-2.0%" or "0.0%"
const char *prose_change(struct arena *arena, int64_t change, int64_t whole);

const char *prose_join(struct arena *arena, const string_list *items, const char *separator);

// With commas, and `last` before the last: "a, b and c".
const char *prose_list(struct arena *arena, const string_list *items, const char *last);

// The length of the unit that `text` starts with, such as " ms" or "%", or 0.
size_t prose_unit_length(str text);

// Takes the next piece from prose that is not empty, and returns whether it is code.
bool prose_next(str *prose, str *piece);
