// Shortens one C++ name along its structure.
#pragma once

#include "common/base/arena.h"

// The name in at most `width` columns, with "…" for the arguments that are left out. Those at the
// byte offsets in `differences`, which are in order, are the last to go. Inline namespaces always
// go.
const char *outline_fit(str name, const size_t *differences, size_t count, size_t width,
                        struct arena *arena);
