// Checks the files that a command is asked to write, before it starts its work.
#pragma once

#include "common/base/arena.h"
#include "common/options/arguments.h"

// Fails if an output cannot be written, is named twice, or would replace an input or a file of
// another kind.
bool output_check_all(const struct arguments *arguments, struct arena *arena, struct error *error);

// Whether the file is one of the command's operands.
bool output_is_operand(const char *path, const struct arguments *arguments);
