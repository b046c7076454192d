// Composable Kernel's scripts, as other names for kernkit.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

// If `program` is ck-docker, ck-exec or ck-build-analysis, turns its arguments into kernkit's,
// takes over its variables, and returns true.
bool ck_translate(const char *program, string_list *words, struct arena *arena);
