// Finds the errors in the output of compilers, linkers and CMake.
#pragma once

#include "common/report/finding.h"

// Adds the first few, each once. CMake's relative paths start at `source`, even when a build runs
// CMake. Other tools' start at `build`.
void diagnostics_find(str output, const char *source, const char *build, finding_list *errors,
                      struct arena *arena);
