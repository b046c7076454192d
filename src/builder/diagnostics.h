// The errors in the output of compilers, linkers and CMake.
#pragma once

#include "report/finding.h"

// Adds the first few, each once. A relative file is taken to be in `folder`.
void diagnostics_find(str output, const char *folder, finding_list *errors, struct arena *arena);

// A line without the terminal's colours, and without what a carriage return wrote over.
str diagnostics_plain_line(str line, struct arena *arena);
