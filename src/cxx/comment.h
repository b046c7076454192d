// The comments that describe code.
#pragma once

#include "base/arena.h"

// The comment that ends on the line before `line` and shares no line with code, without its
// markers. Null if there is none, or if it is a licence, a banner, or code that was commented out.
const char *cxx_comment_above(str text, uint32_t line, struct arena *arena);
