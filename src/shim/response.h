// Response files: "@FILE", and nvcc's "--options-file FILE,FILE".
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

// Appends the arguments of `command`, with each such file replaced by its words. One that cannot be
// read, or is past the limits, is left to the compiler.
void response_expand(const string_list *command, struct arena *arena, string_list *words);
