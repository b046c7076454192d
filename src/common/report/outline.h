// Shortens one C++ name along its structure.
#pragma once

#include "common/base/arena.h"

// The name in at most `width` columns, with "…" for the arguments that are left out. The arguments
// at the sorted byte offsets in `differences` are dropped last. Inline namespaces are always
// dropped.
const char *outline_fit(str name, const size_t *differences, size_t count, size_t width,
                        struct arena *arena);
