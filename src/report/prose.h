// Prose is plain text in which `backticks` mark code. Renderers escape everything else.
#pragma once

#include "base/arena.h"

// Any text as one piece of code, for use in prose.
const char *prose_code(struct arena *arena, str text);

// Takes the next piece from prose that is not empty, and says whether it is code.
bool prose_next(str *prose, str *piece);
