// The comments that describe code.
#pragma once

#include "common/base/arena.h"

// The comment that some whole lines end with, or that precedes the #if that they end with, without
// its markers. Null if it shares a line with code, or is a licence, a banner, or code that was
// commented out.
const char *cxx_comment_at_end(str lines, struct arena *arena);
