// CMake's preset files, which CMake does not watch for changes.
#pragma once

#include "common/base/buffer.h"

// Appends the text of the project's preset files, and of those that they include.
void presets_append_text(const char *source, struct buffer *text, struct arena *arena);
