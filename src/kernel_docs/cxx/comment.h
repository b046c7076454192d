// Extracts the comment that documents a line of C++.
#pragma once

#include "common/base/arena.h"

// Returns the comment at the end of `lines` without its markers, looking past one trailing #if.
// Null if there is none, or if it shares a line with code, or is a licence, a banner or
// commented-out code.
const char *cxx_comment_at_end(str lines, struct arena *arena);
