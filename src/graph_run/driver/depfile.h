// The file that a compiler writes for -MD: "TARGET: INPUT INPUT", with make's escapes.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

// Appends the inputs, which live in the arena.
bool depfile_read(const char *path, struct arena *arena, string_list *inputs, struct error *error);
