// Inline PTX, in the preprocessed source of the device pass. clang would reject its constraints,
// since it compiles for an AMD GPU. Each statement becomes C++: what it means, if it is one of a
// few single instructions, and otherwise a call that stops the program and quotes it.
#pragma once

#include "common/base/buffer.h"

// Appends the new source, whose lines keep their numbers. Returns whether it had such a statement.
bool inline_ptx_replace(str source, struct arena *arena, struct buffer *out);
