// The errors in the output of compilers, linkers and CMake.
#pragma once

#include "common/report/finding.h"

// Adds the first few, each once. CMake's relative paths are from `source`, even when a build runs
// it, and the others' from `build`.
void diagnostics_find(str output, const char *source, const char *build, finding_list *errors,
                      struct arena *arena);
